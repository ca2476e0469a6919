import assert from "node:assert/strict";
import { Redis } from "ioredis";
import { KINDS } from "#src/kube/kinds.js";
import { ApiProxy } from "../chaos/api-proxy.js";
import { examples, useCluster } from "../support/cluster.js";
import { eventually } from "../support/eventually.js";
import { node, nodePool } from "../support/objects.js";
import { useRedis } from "../support/redis.js";
import { linesSaying, startReplica, stopReplicas } from "../support/replicas.js";
import { markedClaims, planAt, scraped } from "../support/running.js";

const soon = (check) => eventually(check, { timeout: 90_000, interval: 150 });

describe("one replica", function () {
  this.timeout(180_000);
  const cluster = useCluster({ standIns: false });
  const redis = useRedis();
  let proxy, writes;
  beforeEach(() => {
    writes = [];
    proxy = new ApiProxy(cluster.controlPlane, { onWrite: (write) => writes.push(write) });
  });
  afterEach(() => stopReplicas().finally(() => proxy.close()));
  const start = async (...args) =>
    startReplica({ kubeconfig: await proxy.kubeconfigFor("replica"), redisUrl: redis.url, args });

  it("ends consolidateAfter by a delayed job, also after Redis has been flushed", async () => {
    const metadata = { annotations: { "drover.sh/consolidation": "observe" } };
    await cluster.load(nodePool("default", { metadata, consolidateAfter: "4s" }));
    const replica = await start("--pools=watcher,marking", "--lock-duration=4s");
    const since = new Date();
    await cluster.load(node("a", [], { claim: { status: { lastPodEventTime: since.toISOString() } } }));
    const runs = () => scraped([replica], "drover_queue_runs_total", 'queue="marking"');
    await soon(async () => (await runs()) > 0);
    const client = new Redis(redis.url);
    await client.flushall().finally(() => client.disconnect());

    await soon(() => linesSaying([replica], "marking consolidatable").length > 0);
    const [{ time }] = linesSaying([replica], "marking consolidatable");
    assert.ok(new Date(time) - since >= 4000);
    assert.ok((await runs()) <= 4, "it does not poll");
    assert.equal(writes.length, 1);
  });

  it("plans, and writes nothing at all, in a dry run", async () => {
    await cluster.load(examples.cluster, examples.machineConfigs);
    const quickly = ["--validation-delay=0s", "--render-delay=0s"];
    const replica = await start("--dry-run", `--instance-types=${examples.instanceTypes}`, ...quickly);
    await soon(async () => (await planAt(replica)).commands.length > 0);
    const runs = (queue, outcome) => scraped([replica], "drover_queue_runs_total", `queue="${queue}"`, outcome);
    for (const [queue, least] of Object.entries({ marking: 6, rendering: 1, consolidation: 3, disruption: 3 })) {
      await soon(async () => (await runs(queue, "completed")) >= least);
      assert.equal(await runs(queue, "failed"), 0, queue);
    }
    assert.deepEqual(writes, []);
  });

  it("runs without a CRD, says so once, and takes it up when it appears", async () => {
    const CRDS = { apiVersion: "apiextensions.k8s.io/v1", kind: "CustomResourceDefinition" };
    const isKarpenters = ({ spec }) => spec.group === "karpenter.sh";
    const installed = async () => (await cluster.objects.list(CRDS)).filter(isKarpenters);
    try {
      for (const crd of await installed()) await cluster.objects.delete(crd);
      await soon(async () => (await installed()).length === 0);
      await cluster.load(examples.machineConfigs);
      const replica = await start("--render-delay=0s", "--pools=watcher,marking,rendering,consolidation");
      const pool = { kind: KINDS.MachineConfigPool, name: "worker" };
      await soon(async () => assert.match((await cluster.kube.get(pool)).spec.configuration.name, /^rendered-worker-/));

      await cluster.installCrds();
      await cluster.load(examples.cluster);
      await soon(async () => (await markedClaims(cluster.kube)).length === 6);
      await soon(async () => (await planAt(replica)).nodes.length === 6);
      const said = linesSaying([replica], "the cluster lacks a CRD; what needs it waits until it appears");
      assert.deepEqual(
        said.map(({ kind }) => kind),
        ["NodePool"],
      );
    } finally {
      await cluster.installCrds();
    }
  });
});
