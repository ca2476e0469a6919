// The measures of planning: how fresh a plan is, what it costs to hold, and how passes scale and time out.
import { setTimeout as sleep } from "node:timers/promises";
import { validateCommands } from "#src/consolidation/commands/validate.js";
import { KINDS } from "#src/kube/kinds.js";
import { readRoundBlobs } from "#src/pass/input/round-input.js";
import { readFigures, readLatestPlan } from "#src/pass/output/latest-plan.js";
import { readCheckpoint, writeCheckpoint } from "#src/pass/evaluate/checkpoint.js";
import { restEnd } from "#src/pass/evaluate/rest.js";
import { planInputOf } from "#src/pass/evaluate/round-thread.js";
import { BlobReader } from "#src/snapshot/blobs.js";
import { readSnapshot } from "#src/snapshot/snapshot.js";
import { scraped } from "../../test/support/running.js";
import { percent } from "../spread.js";
import { mebibytes, median, progress, seconds, until } from "./rig.js";

const PLANNING = "consolidation,single-node,multi-node";
const CHANGES = 5;
const IDLE_MS = 20_000;
const CHURN_MS = 60_000;

const cpuSecondsOf = (replicas) =>
  Promise.all(replicas.map((replica) => scraped([replica], "process_cpu_seconds_total")));

/** Loads the cluster and starts a replica that only watches, so that its memory is the watcher's. */
async function watch(rig, nodes, profile) {
  const objects = await rig.generate(nodes, profile);
  await rig.etcd.put(objects);
  const pods = objects.filter(({ kind }) => kind === "Pod");
  progress(`loaded ${objects.length} objects`);
  const watcher = await rig.start("watcher");
  await until(async () => (await readSnapshot(rig.store))?.objects >= objects.length);
  progress("the first snapshot is published");
  const names = objects.filter(({ kind }) => kind === "Node").map(({ metadata }) => metadata.name);
  return { watcher, pods, size: `${names.length} nodes and ${pods.length} pods` };
}

async function reportFootprint(rig, { watcher, size }, report) {
  report(`Snapshot, ${size}`, mebibytes((await readSnapshot(rig.store)).bytes));
  report(`Redis, ${size}`, mebibytes(await rig.redisBytes()));
  const [resident, heap] = await Promise.all(
    ["process_resident_memory_bytes", "nodejs_heap_size_used_bytes"].map((name) => scraped([watcher], name)),
  );
  report(`Watcher, ${size}`, `${mebibytes(resident)} resident, ${mebibytes(heap)} of heap`);
}

/** The first plan made after `earlier`, read whole only once there is one. */
async function nextPlan({ store }, earlier) {
  await until(async () => (await readFigures(store))?.plannedAt !== earlier?.plannedAt, 20);
  return readLatestPlan(store);
}

/** Annotates a node that nothing blocks, and times how long it is until a whole plan says so. */
async function timeChange(rig, plan) {
  const { name } = plan.nodes.find(({ message }) => message.startsWith("single: "));
  const began = performance.now();
  const metadata = { annotations: { "karpenter.sh/do-not-disrupt": "true" } };
  await rig.kube.patch({ kind: KINDS.Node, name }, { metadata });
  const knows = ({ nodes }) => nodes.find((node) => node.name === name).reason === "NodeDoNotDisrupt";
  do plan = await nextPlan(rig, plan);
  while (!knows(plan));
  const cutShort = plan.skipped.find(({ reason }) => reason === "Timeout" || reason === "NoWorkers");
  if (cutShort) throw new Error(cutShort.message);
  return { ms: performance.now() - began, plan };
}

async function timeChanges(rig, count) {
  const times = [];
  let plan = await readLatestPlan(rig.store);
  while (times.length < count) {
    const change = await timeChange(rig, plan);
    times.push(change.ms);
    plan = change.plan;
  }
  return times;
}

export async function freshness(rig, report) {
  const cluster = await watch(rig, 1000);
  const replicas = [cluster.watcher, await rig.start(PLANNING)];
  await nextPlan(rig);
  const times = await timeChanges(rig, CHANGES);
  const slowest = Math.max(...times);
  const figure = `median ${seconds(median(times))}, slowest of ${CHANGES} ${seconds(slowest)}`;
  report(`Change to plan, ${cluster.size}`, figure, { target: "under 5 s", met: slowest < 5000 });

  // The collector's last sweep after the passes is not the cost of standing still.
  await sleep(IDLE_MS / 2);
  const cpuSeconds = () => scraped(replicas, "process_cpu_seconds_total");
  const [before, began] = [await cpuSeconds(), performance.now()];
  await sleep(IDLE_MS);
  const share = (((await cpuSeconds()) - before) * 1000) / (performance.now() - began);
  const almostNone = { target: "under 5%", met: share < 0.05 };
  report("CPU on an unchanged cluster, two replicas", `${percent(share)} of a core`, almostNone);
  await reportFootprint(rig, cluster, report);
}

/** Pods change four times a second on a cluster whose pools are not handed over, so no pass leads to a command. */
export async function rest(rig, report) {
  const { watcher, size, pods } = await watch(rig, 100, "tight");
  const replicas = [watcher, await rig.start(PLANNING)];
  await nextPlan(rig);
  let changes = 0;
  const churn = setInterval(() => {
    const { namespace, name } = pods[changes++ % pods.length].metadata;
    void rig.kube.patch({ kind: KINDS.Pod, namespace, name }, { metadata: { labels: { change: `${changes}` } } });
  }, 250);
  try {
    // The first seconds of work need no rest. The measure is of a cluster that never stops changing.
    await until(async () => restEnd((await readCheckpoint(rig.store, "all")).restedAt, Date.now()) > Date.now());
    const [before, began] = [await cpuSecondsOf(replicas), performance.now()];
    const times = [];
    while (performance.now() - began < CHURN_MS) times.push(...(await timeChanges(rig, 1)));
    const ms = performance.now() - began;
    const [watching, planning] = (await cpuSecondsOf(replicas)).map((after, at) => ((after - before[at]) * 1000) / ms);
    const share = watching + planning;
    const underATenth = { target: "under 10%", met: share < 0.1 };
    report(`CPU while ${size} change, two replicas`, `${percent(share)} of a core`, underATenth);
    report("Of that", `${percent(watching)} for the watcher, ${percent(planning)} for the passes`);
    const slowest = `slowest of ${times.length} ${seconds(Math.max(...times))}`;
    report("Change to plan meanwhile", `median ${seconds(median(times))}, ${slowest}`);
  } finally {
    clearInterval(churn);
  }
}

export async function sharing(rig, report, { sharingNodes, sharingProfile }) {
  const { size } = await watch(rig, sharingNodes, sharingProfile);
  const replicas = [];

  /** With no rest before each, so that the time is the pass's own. */
  async function timePasses(count) {
    const times = [];
    while (times.length < count) {
      await sleep(1000);
      await writeCheckpoint(rig.store, "all", { ...(await readCheckpoint(rig.store, "all")), restedAt: 0 });
      times.push(...(await timeChanges(rig, 1)));
    }
    return times;
  }

  async function timeWithOneMore() {
    replicas.push(await rig.start(PLANNING, ["--threads=1"]));
    await nextPlan(rig);
    // These let the new replica's code warm up.
    await timePasses(2);
    const before = await cpuSecondsOf(replicas);
    const ms = median(await timePasses(CHANGES));
    const used = (await cpuSecondsOf(replicas)).map((after, at) => seconds(((after - before[at]) * 1000) / CHANGES));
    report(`Pass by ${replicas.length}, ${size}`, `median ${seconds(ms)}, using ${used.join(" + ")} of CPU`);
    return ms;
  }

  const gain = (await timeWithOneMore()) / (await timeWithOneMore());
  report("Two replicas against one", `${gain.toFixed(2)} times`, { target: "1.5 times", met: gain >= 1.5 });
}

export async function timeouts(rig, report, { timeoutNodes }) {
  const cluster = await watch(rig, timeoutNodes);
  await rig.start(PLANNING, ["--consolidation-timeout=200ms"]);
  const unjudged = ({ nodes }) => nodes.filter(({ reason }) => reason === "NotEvaluated").length;
  const plans = [await nextPlan(rig)];
  const blobs = new BlobReader(rig.store);
  const inputs = [await readRoundBlobs(blobs, plans[0].brief)];
  const began = performance.now();
  while (unjudged(plans.at(-1)) > 0) {
    progress(`pass ${plans.length} left ${unjudged(plans.at(-1))} nodes unjudged`);
    plans.push(await nextPlan(rig, plans.at(-1)));
    inputs.push(await readRoundBlobs(blobs, plans.at(-1).brief));
  }
  const covered = `${plans.length} passes, ${seconds(performance.now() - began)} after the first`;
  report(`200 ms timeout, ${cluster.size}: every node judged`, covered);
  await reportFootprint(rig, cluster, report);

  // Each validation compiles the cluster, so it is done for the two plans that differ most.
  const validations = [0, plans.length - 1].map((at) => validateCommands(planInputOf(inputs[at]), plans[at].commands));
  const counts = validations.map((of) => `${of.filter(({ valid }) => valid).length} of ${of.length}`);
  const met = validations.every((of) => of.length > 0 && of.every(({ valid }) => valid));
  report("200 ms timeout: valid commands, first and last pass", counts.join(", "), {
    target: "some, and all valid",
    met,
  });
}
