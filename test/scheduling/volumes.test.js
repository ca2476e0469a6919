import assert from "node:assert/strict";
import { HOSTNAME, node, nodePool, pod, requirement, ZONE } from "../support/objects.js";
import { fits } from "../support/placement.js";
import { planOf, UNGUARDED, verdictOn } from "../support/planning.js";
import { boundClaim, claim, inZones, mounting } from "../support/volumes.js";

const using = (name, ...claims) => pod(name, mounting(...claims));

describe("volumes", () => {
  const zonesFor = (mover, objects) =>
    ["a", "b", "c"].filter((zone) => fits(mover, [objects, node("b", [], { zone })]));

  it("keeps a pod to any term of its volume's node affinity", () => {
    assert.deepEqual(zonesFor(using("db", "data"), boundClaim("data", inZones("a", "c"))), ["a", "c"]);
  });

  it("keeps it to where all its volumes reach", () => {
    const claims = [boundClaim("data", inZones("a", "b")), boundClaim("logs", inZones("b", "c"))];
    assert.deepEqual(zonesFor(using("db", "data", "logs"), claims), ["b"]);
  });

  it("tells apart volumes whose terms begin alike", () => {
    const claims = [boundClaim("data", inZones("a", "b")), boundClaim("logs", inZones("a", "c"))];
    assert.deepEqual(zonesFor(using("db", "data", "logs"), claims), ["a"]);
  });

  it("follows the StorageClass only while the claim is unbound", () => {
    const allowedTopologies = [{ matchLabelExpressions: [{ key: ZONE, values: ["b", "c"] }] }];
    const storageClass = {
      apiVersion: "storage.k8s.io/v1",
      kind: "StorageClass",
      metadata: { name: "fast" },
      allowedTopologies,
    };
    const [, volume] = boundClaim("data");
    const zonesWith = (volumeName) =>
      zonesFor(using("db", "data"), [storageClass, volume, claim("data", { storageClassName: "fast", volumeName })]);
    assert.deepEqual(
      [zonesWith(undefined), zonesWith("pv-data")],
      [
        ["b", "c"],
        ["a", "b", "c"],
      ],
    );
  });

  it("launches a replacement in the volume's zone", () => {
    const [command] = planOf(
      [nodePool(), boundClaim("data", inZones("b")), node("a", [using("db", "data")], { zone: "b" })],
      { settings: UNGUARDED },
    ).commands;
    assert.equal(command.replacements[0].zone, "b");
  });

  it("counts distinct claims of each driver against the CSINode's limit", () => {
    const drivers = [{ name: "disks.test", allocatable: { count: 2 } }];
    const limited = [
      { apiVersion: "storage.k8s.io/v1", kind: "CSINode", metadata: { name: "b" }, spec: { drivers } },
      node("b", [using("one", "held"), using("two", "held")]),
      ["held", "x", "y"].map((name) => boundClaim(name)),
      boundClaim("share", { driver: "files.test" }),
    ];
    assert.equal(fits(using("db", "x", "held", "share"), limited), true);
    assert.equal(fits(using("db", "x", "y"), limited), false);
    assert.equal(fits([using("db", "x"), using("cache", "y")], limited), false);
  });

  it("pins a pod to the host of its local or hostPath volume", () => {
    for (const source of [{ local: { path: "/data" } }, { hostPath: { path: "/data" } }]) {
      const local = boundClaim("data", { terms: [requirement(HOSTNAME, "In", "a")], csi: undefined, ...source });
      const { reason, message } = verdictOn("a", [nodePool(), local, node("a", [using("db", "data")]), node("b")], {
        settings: UNGUARDED,
      });
      assert.equal(reason, "PodsUnschedulable");
      assert.match(message, /default\/db => .*volume default\/data/);
    }
  });

  it("keeps the node, and says why, where a claim or its volume is missing", () => {
    for (const objects of [[], [claim("data", { volumeName: "lost" })]]) {
      const { reason, message } = verdictOn("a", [nodePool(), objects, node("a", [using("db", "data")]), node("b")], {
        settings: UNGUARDED,
      });
      assert.equal(reason, "PodsUnschedulable");
      assert.match(message, /not found/);
    }
  });
});
