import assert from "node:assert/strict";
import { KINDS } from "#src/kube/kinds.js";
import { startRedis } from "#src/sandbox/redis.js";
import { ApiProxy } from "../chaos/api-proxy.js";
import { examples, useCluster } from "../support/cluster.js";
import { eventually } from "../support/eventually.js";
import { linesSaying, startReplica, stopReplicas } from "../support/replicas.js";
import { droverEvents, markedClaims, planAt, scraped } from "../support/running.js";

const CLAIMS = [1, 2, 3, 4, 5, 6].map((number) => `general-${number}`);
const GENERAL = { kind: KINDS.NodePool, name: "general" };
const LOCK = { nodes: "0", reasons: ["Empty", "Underutilized"] };
const SKIP = "multi-node consolidation skipped, budget filtering reduced candidates below minimum of 2";

// Each test goes on from where the one before it left the cluster.
describe("three replicas on the example cluster", function () {
  this.timeout(180_000);
  const cluster = useCluster({ keep: true });
  const writes = [];
  let redis, proxy, replicas, living;
  const soon = (check) => eventually(check, { timeout: 90_000, interval: 150 });
  const passes = () => scraped(living, "drover_passes_total");

  /** Waits until nothing is queued, and each mailbox has been woken by two more resyncs. */
  async function settle() {
    const runs = () => scraped(living, "drover_queue_runs_total", 'queue="consolidation"');
    const busy = async (state) => scraped(living.slice(0, 1), "drover_queue_depth", `state="${state}"`);
    const before = await runs();
    await soon(async () => (await runs()) >= before + 2 && (await busy("waiting")) + (await busy("active")) === 0);
  }

  before(async () => {
    redis = await startRedis();
    await cluster.load(examples.cluster, examples.machineConfigs);
    const metadata = { annotations: { "drover.sh/consolidation": "observe" } };
    await cluster.kube.patch(GENERAL, { metadata, spec: { disruption: { consolidateAfter: "0s" } } });
    proxy = new ApiProxy(cluster.controlPlane, { onWrite: (write) => writes.push(write) });
    const kubeconfig = await proxy.kubeconfigFor("replicas");
    const args = [
      `--instance-types=${examples.instanceTypes}`,
      "--render-delay=1500ms",
      "--lock-duration=4s",
      "--resync-interval=2s",
    ];
    living = replicas = await Promise.all([1, 2, 3].map(() => startReplica({ kubeconfig, redisUrl: redis.url, args })));
  });
  after(async () => {
    await stopReplicas();
    proxy?.close();
    await redis?.close();
  });

  it("marks each NodeClaim with one write and one log line", async () => {
    await soon(async () => assert.deepEqual(await markedClaims(cluster.kube), CLAIMS));
    await settle();
    const logged = linesSaying(replicas, "marking consolidatable").map(({ nodeClaim }) => nodeClaim);
    assert.deepEqual(logged.sort(), CLAIMS);
    assert.equal(writes.filter(({ path }) => path.includes("/nodeclaims/")).length, CLAIMS.length);
  });

  it("serves one plan from every replica, and shows it in metrics", async () => {
    const plans = await soon(() => Promise.all(replicas.map(planAt)));
    assert.deepEqual(plans[1].commands, plans[0].commands);
    assert.deepEqual(plans[2].commands, plans[0].commands);
    const { cost, commands, nodes } = plans[0];
    assert.ok(cost.after < cost.before);
    assert.deepEqual(commands.find(({ method }) => method === "empty").nodes, ["node-4"]);
    assert.equal(nodes.find(({ name }) => name === "node-5").reason, "PodDoNotDisrupt");

    const one = replicas.slice(0, 1);
    assert.equal(await scraped(one, "drover_plan_savings_dollars_per_hour"), cost.before - cost.after);
    assert.equal(await scraped(one, "drover_nodepools_allowed_disruptions", 'reason="Underutilized"'), 3);
    assert.equal(await scraped(one, "drover_voluntary_disruption_eligible_nodes", 'reason="empty"'), 1);
  });

  it("publishes events on Node and NodeClaim, tagged with the evaluator that simulated", async () => {
    const { commands } = await planAt(replicas[0]);
    const { method, nodes } = commands.find((command) => command.method !== "empty");
    await soon(async () => {
      const events = await droverEvents(cluster.kube);
      const said = (on, reason) => events.find((event) => event.on === on && event.reason === reason)?.message;
      for (const on of [`Node/${nodes[0]}`, `NodeClaim/${nodes[0].replace("node", "general")}`]) {
        assert.match(said(on, "ConsolidationCandidate"), new RegExp(`^${method}: Consolidation candidate: .*\\$\\d`));
      }
      assert.match(said("Node/node-5", "DisruptionBlocked"), /do-not-disrupt.*shop\/report-1/);
    });
  });

  it("says once, with the arithmetic, that a budget of 1 skips multi-node consolidation", async () => {
    assert.deepEqual(linesSaying(replicas, SKIP), []);
    await cluster.kube.patch(GENERAL, { spec: { disruption: { budgets: [{ nodes: "5%" }, LOCK] } } });
    const skipEvents = async () => (await droverEvents(cluster.kube)).filter(({ message }) => message.includes(SKIP));
    await soon(async () => (await skipEvents()).length > 0);

    const before = await passes();
    await cluster.kube.patch({ kind: KINDS.Node, name: "node-1" }, { metadata: { labels: { rack: "7" } } });
    await soon(async () => (await passes()) > before);
    await settle();

    const [line, ...repeats] = linesSaying(replicas, SKIP);
    assert.deepEqual(repeats, []);
    const { nodePool, total, nodes, allowed } = line.budgets[0];
    assert.deepEqual({ nodePool, total, nodes, allowed }, { nodePool: "general", total: 6, nodes: "5%", allowed: 1 });
    const [event, ...others] = await skipEvents();
    assert.deepEqual([event.on, others], ["NodePool/general", []]);
    assert.match(event.message, /general: 5% of 6 nodes allows 1/);
    const { skipped } = await planAt(replicas[0]);
    assert.deepEqual(
      skipped.map(({ reason, message }) => [reason, message]),
      [["BudgetBelowMinimum", SKIP]],
    );
  });

  it("renders a burst of MachineConfigs once", async () => {
    const target = async () =>
      (await cluster.kube.get({ kind: KINDS.MachineConfigPool, name: "worker" })).spec.configuration;
    const created = () => writes.filter(({ method, path }) => method === "POST" && path.endsWith("/machineconfigs"));
    await soon(async () => assert.equal((await target())?.source.length, 3));
    const before = created().length;

    const labels = { "machineconfiguration.openshift.io/role": "worker" };
    const { apiVersion, kind } = KINDS.MachineConfig;
    const configs = [1, 2, 3, 4, 5].map((number) => ({
      apiVersion,
      kind,
      metadata: { name: `70-burst-${number}`, labels },
      spec: { kernelArguments: [`burst=${number}`] },
    }));
    // Frozen, so that a slow test machine cannot stretch the burst beyond the quiet time.
    for (const { server } of replicas) server.freeze();
    await Promise.all(configs.map((config) => cluster.objects.create(config)));
    for (const { server } of replicas) server.thaw();

    await soon(async () => assert.equal((await target()).source.length, 8));
    assert.equal(created().length, before + 1);
  });

  it("neither writes nor plans on a settled cluster, through resyncs and changes that it does not read", async () => {
    await settle();
    const [written, planned] = [writes.length, await passes()];
    const dropped = () => scraped(living, "drover_watcher_events_total", 'kind="Pod"', "dropped");
    const before = await dropped();
    const metadata = { annotations: { "example.com/seen": "yes" } };
    await cluster.kube.patch({ kind: KINDS.Pod, namespace: "shop", name: "web-1" }, { metadata });
    await soon(async () => (await dropped()) > before);
    await settle();
    assert.deepEqual(writes.slice(written), []);
    assert.equal(await passes(), planned);
  });

  it("goes on after kill -9 of the watching replica, repeating no write", async () => {
    const leading = await Promise.all(replicas.map((replica) => scraped([replica], "drover_watcher_leading")));
    assert.deepEqual(leading.toSorted(), [0, 0, 1]);
    const written = writes.length;
    await replicas[leading.indexOf(1)].server.stop("SIGKILL");
    living = replicas.filter((_replica, at) => leading[at] === 0);
    await soon(async () => (await scraped(living, "drover_snapshot_objects")) > 0);
    await settle();
    assert.deepEqual(writes.slice(written), []);

    await cluster.kube.patch(GENERAL, { spec: { disruption: { consolidateAfter: "Never" } } });
    await soon(async () => {
      assert.deepEqual(await markedClaims(cluster.kube), []);
      const removals = linesSaying(living, "removing consolidatable status condition");
      assert.deepEqual(removals.map(({ nodeClaim }) => nodeClaim).sort(), CLAIMS);
      assert.deepEqual((await planAt(living[0])).commands, []);
    });
  });
});
