// An object is kept or refused as it would be alone, whatever was read before it.
import assert from "node:assert/strict";
import { checkObject, sharingCheck } from "#src/cluster/cluster.js";
import { disruptionBudget, node, nodeAffinity, nodePool, pod, requirement, spread } from "../support/objects.js";

const asJson = (value) => JSON.parse(JSON.stringify(value));

function replica(name) {
  const options = { ...nodeAffinity([requirement("disk", "In", "ssd", "nvme")]), ...spread({ app: "web" }, "zone") };
  const made = asJson(pod("web", options));
  const annotations = { "karpenter.sh/do-not-disrupt": "true", other: "dropped" };
  Object.assign(made.metadata, { name, labels: { app: "web", tier: "front" }, annotations });
  made.spec.priority = 0;
  made.spec.containers.push({
    name: "proxy",
    resources: { requests: { cpu: 1 } },
    env: [{ name: "POD", value: name }],
  });
  made.spec.volumes = [
    { name: `token-${name}`, projected: {} },
    { name: "data", persistentVolumeClaim: { claimName: "data" } },
  ];
  const conditions = ["Initialized", "Ready", "PodScheduled"].map((type) => ({ type, status: "True" }));
  return { ...made, status: { phase: "Running", startTime: "2026-01-15 12:00:00Z", conditions } };
}

function pathsIn(value, path = []) {
  return Object.entries(typeof value === "object" && value ? value : {}).flatMap(([key, member]) => [
    [...path, key],
    ...pathsIn(member, [...path, key]),
  ]);
}

/** Each differs from the object in one place. */
function* variantsOf(object) {
  for (const path of pathsIn(object).filter(([top]) => top !== "kind")) {
    const value = path.reduce((parent, key) => parent[key], object);
    const entries = typeof value === "object" && value ? Object.entries(value) : [];
    const rebuilt = (some) => (Array.isArray(value) ? some.map(([, item]) => item) : Object.fromEntries(some));
    const near = [entries.slice(0, -1), entries.toReversed(), [...entries, ["more", entries[0]?.[1]]]].map(rebuilt);
    for (const other of [undefined, null, "", "7", "Ready", 7, -1.5, true, [], {}, [value], { 0: value }, ...near]) {
      const variant = asJson(object);
      path.slice(0, -1).reduce((parent, key) => parent[key], variant)[path.at(-1)] = other;
      yield asJson(variant);
    }
  }
}

describe("objects that are checked in a row", () => {
  it("share what is kept of their equal parts", () => {
    const check = sharingCheck();
    const [first, second] = ["a", "b"].map((name) => check(replica(name)).object);
    assert.deepEqual([first.metadata.name, second.metadata.name], ["a", "b"]);
    assert.equal(second.metadata.labels, first.metadata.labels);
    assert.equal(second.metadata.ownerReferences, first.metadata.ownerReferences);
    assert.equal(second.spec.containers[0], first.spec.containers[0]);
    assert.equal(second.spec.affinity, first.spec.affinity);
    assert.equal(second.spec.volumes, first.spec.volumes);
    assert.equal(second.status.conditions, first.status.conditions);
  });

  const replicaSet = {
    apiVersion: "apps/v1",
    kind: "ReplicaSet",
    metadata: { name: "web" },
    spec: { replicas: 2, template: { spec: { containers: [{ name: "main" }] } } },
  };
  for (const object of asJson([
    replica("a"),
    replicaSet,
    nodePool(),
    disruptionBudget("b", { a: "b" }),
    ...node("a"),
  ])) {
    it(`come out as they do alone, where one ${object.kind} differs from the next in any field`, () => {
      const check = sharingCheck();
      for (const variant of variantsOf(object)) {
        const row = [object, variant, variant, object];
        const together = row.map((each) => check(asJson(each)));
        // As text, so that the order of keys counts too.
        assert.equal(JSON.stringify(together), JSON.stringify(row.map((each) => checkObject(asJson(each)))));
      }
    });
  }
});
