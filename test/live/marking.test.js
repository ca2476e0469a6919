import assert from "node:assert/strict";
import { pino } from "pino";
import { KINDS } from "#src/kube/kinds.js";
import { mark } from "#src/marking/mark.js";
import { useCluster } from "../support/cluster.js";
import { node, nodePool } from "../support/objects.js";
import { markedClaims } from "../support/running.js";

const CLAIM = { kind: KINDS.NodeClaim, name: "a-claim" };
const observed = { annotations: { "drover.sh/consolidation": "observe" } };

describe("marking one NodeClaim", () => {
  const cluster = useCluster({ standIns: false });
  let logs;
  beforeEach(() => (logs = []));

  const run = (overrides) => {
    const log = pino({}, { write: (line) => logs.push(JSON.parse(line)) });
    return mark(CLAIM.name, { kube: cluster.kube, log, dryRun: false, onWrite() {}, ...overrides });
  };
  const given = (pool, options) =>
    cluster.load(nodePool("default", { metadata: observed, ...pool }), node("a", [], options));
  const patchStatus = (status) => cluster.kube.patch({ ...CLAIM, subresource: "status" }, { status });
  const version = async () => (await cluster.kube.get(CLAIM)).metadata.resourceVersion;

  it("logs once however many workers race, and leaves other conditions whole", async () => {
    const drifted = { type: "Drifted", status: "True", observedGeneration: 1 };
    await given({}, { claim: { conditions: [drifted] } });
    await Promise.all(Array.from({ length: 8 }, () => run()));
    assert.deepEqual(
      logs.map(({ msg }) => msg),
      ["marking consolidatable"],
    );
    const { conditions } = (await cluster.kube.get(CLAIM)).status;
    assert.deepEqual(
      conditions.map(({ type }) => type),
      ["Initialized", "Drifted", "drover.sh/Consolidatable"],
    );
    assert.deepEqual(conditions[1], drifted);
  });

  it("decides again when the NodeClaim changes between its read and its write", async () => {
    await given({ consolidateAfter: "1h" });
    const kube = {
      get: (ref) => cluster.kube.get(ref),
      async patch(ref, body) {
        await patchStatus({ lastPodEventTime: new Date().toISOString() });
        return cluster.kube.patch(ref, body);
      },
    };
    assert.ok((await run({ kube })).wakeAt);
    assert.deepEqual([await markedClaims(cluster.kube), logs], [[], []]);
  });

  it("removes the condition after a pod event, and asks to be woken when consolidateAfter ends", async () => {
    await given({ consolidateAfter: "1h" });
    await run();
    const event = new Date();
    await patchStatus({ lastPodEventTime: event.toISOString() });
    assert.equal((await run()).wakeAt - event, 3_600_000);
    assert.deepEqual(await markedClaims(cluster.kube), []);
    assert.equal(logs.at(-1).reason, "consolidateAfter window not yet elapsed");
  });

  const untouched = {
    "whose NodePool has not consented": [{ metadata: {} }, {}, /not been handed/],
    "of a static NodePool": [{ replicas: 1 }, {}, /static/],
    "whose NodePool cannot be read": [{ consolidateAfter: "soon" }, {}, /NodePool default cannot be read/],
    "in a dry run": [{}, { dryRun: true }, /would set/],
  };
  for (const [which, [pool, marker, summary]] of Object.entries(untouched)) {
    it(`writes nothing to a NodeClaim ${which}`, async () => {
      await given(pool);
      const before = await version();
      assert.match((await run(marker)).summary, summary);
      assert.equal(await version(), before);
    });
  }
});
