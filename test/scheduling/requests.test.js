import assert from "node:assert/strict";
import { daemonSet, minutesAgo, node, pod } from "../support/objects.js";
import { fits } from "../support/placement.js";

const container = (cpu, more) => ({ name: `uses-${cpu}`, resources: { requests: { cpu } }, ...more });
const sidecar = (cpu) => container(cpu, { restartPolicy: "Always" });
const withRoom = (millis, pods, options) => node("b", pods, { allocatable: { cpu: `${millis}m` }, ...options });

function assertNeeds(millis, mover, residents = [], others = []) {
  assert.equal(fits(mover, [withRoom(millis, residents), others]), true, `${millis}m should do`);
  assert.equal(fits(mover, [withRoom(millis - 1, residents), others]), false, `${millis - 1}m should not do`);
}

describe("what a pod requests", () => {
  const resized = (cpu) => ({ containerStatuses: [{ name: "main", resources: { requests: { cpu } } }] });
  for (const [what, millis, options] of [
    ["the sum of its containers", 300, { containers: [container("100m"), container("0.2")] }],
    [
      "its largest init container, where that is more",
      1500,
      { initContainers: [container("1500m"), container("1200m")] },
    ],
    ["its sidecars as well", 1300, { initContainers: [sidecar("100m"), sidecar("200m")] }],
    [
      "an init container with the sidecars before it only",
      2100,
      { initContainers: [sidecar("100m"), container("2"), sidecar("200m")] },
    ],
    ["its pod-level request in place of its containers'", 400, { resources: { requests: { cpu: "400m" } } }],
    [
      "its containers' where the pod level names another resource",
      1000,
      { resources: { requests: { memory: "1Gi" } } },
    ],
    ["its overhead on top", 650, { resources: { requests: { cpu: "400m" } }, overhead: { cpu: "250m" } }],
    ["its status while it shrinks", 1800, { status: resized("1800m") }],
    ["its spec while it grows", 1000, { status: resized("200m") }],
    [
      "its request and not its limit",
      100,
      { containers: [{ resources: { requests: { cpu: "100m" }, limits: { cpu: "3" } } }] },
    ],
  ]) {
    it(`is ${what}`, () => assertNeeds(millis, pod("web", options)));
  }

  it("differs between replicas of one owner", () => {
    const replica = (name, options) => pod(name, { owner: "ReplicaSet/web", ...options });
    assertNeeds(3500, [
      replica("one"),
      replica("two", { cpu: 0.5 }),
      replica("three", { cpu: 0.5, status: resized("2") }),
    ]);
  });

  it("is compared to the byte", () => {
    const outcomes = ["1073741824", "1073741823", "1G"].map((memory) =>
      fits(pod("web"), [node("b", [], { allocatable: { memory } })]),
    );
    assert.deepEqual(outcomes, [true, false, false]);
  });

  it("includes a pod slot", () => {
    const outcomes = ["2", "1"].map((pods) => fits(pod("web"), [node("b", [pod("other")], { allocatable: { pods } })]));
    assert.deepEqual(outcomes, [true, false]);
  });

  it("includes any other resource", () => {
    for (const resource of ["nvidia.com/gpu", "ephemeral-storage", "hugepages-2Mi"]) {
      const mover = pod("web", { requests: { [resource]: "2" } });
      const outcomes = [{ [resource]: "2" }, { [resource]: "1" }, {}].map((allocatable) =>
        fits(mover, [node("b", [], { allocatable })]),
      );
      assert.deepEqual(outcomes, [true, false, false]);
    }
  });
});

describe("the room on a node", () => {
  const agent = daemonSet("agent", { cpu: 0.3 });

  it("is held by terminating pods, and not by finished ones", () => {
    assertNeeds(1500, pod("web"), [
      pod("leaving", { cpu: 0.5, metadata: { deletionTimestamp: minutesAgo(1) } }),
      pod("done", { status: { phase: "Succeeded" } }),
      pod("crashed", { status: { phase: "Failed" } }),
    ]);
  });

  it("is held for a DaemonSet whose pod has not come yet", () => assertNeeds(1300, pod("web"), [], agent));

  it("is held once for a DaemonSet whose pod is there", () => {
    assertNeeds(1300, pod("web"), [pod("agent-b", { cpu: 0.3, owner: "DaemonSet/agent" })], agent);
  });

  it("is held by the newest pod of a DaemonSet rather than by its template", () => {
    const daemon = (name, cpu, age) =>
      pod(name, { cpu, owner: "DaemonSet/agent", metadata: { creationTimestamp: minutesAgo(age) } });
    assertNeeds(1500, [pod("web"), daemon("newer", 0.5, 1), daemon("older", 0.9, 2)], [], agent);
  });

  it("is not held for a DaemonSet that does not run there", () => {
    assertNeeds(1000, pod("web"), [], daemonSet("agent", { nodeSelector: { gpu: "true" } }));
  });

  it("is not needed by DaemonSet, mirror, finished or terminating pods, but is by a StatefulSet's successor", () => {
    const terminating = { metadata: { deletionTimestamp: minutesAgo(1) }, cpu: 0.25 };
    assertNeeds(1250, [
      pod("bare", { owner: null, cpu: 0.5 }),
      pod("job", { owner: "Job/report", cpu: 0.5 }),
      pod("db-0", { owner: "StatefulSet/db", ...terminating }),
      pod("old", terminating),
      pod("agent", { owner: "DaemonSet/agent" }),
      pod("mirror", { owner: "Node/home" }),
      pod("done", { status: { phase: "Succeeded" } }),
    ]);
  });
});
