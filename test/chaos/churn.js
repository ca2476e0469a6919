// What the cluster's users do to it, whatever else goes on.
import { on } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { isDeleting, poolOf } from "./observer/view.js";
import { workloadOf } from "./observer/workloads.js";
import { persist } from "./stage.js";
import { CHANGING, DO_NOT_DISRUPT, machineConfig, NARROW, nodeClaim, WIDE } from "./workload.js";

const MOST_NODES = 18;
const BACK_OFF = ["drover.sh/back-off-until", "drover.sh/back-offs"];

const rollOut = (objects, workload, random) =>
  objects.patch(workload, { spec: { template: { metadata: { annotations: { release: `${random.fraction()}` } } } } });

async function changeAtRandom({ objects, standIns, observer: { cluster } }, random, signal) {
  let machines = 0;
  let shielded;

  function scale() {
    const { workload, least, most } = random.pick(CHANGING.filter(({ least, most }) => least < most));
    return objects.patch(workload, { spec: { replicas: random.between(least, most) } });
  }

  /** As a provisioner does that buys too much. A rollout then spreads pods over the machine. */
  async function addMachine() {
    const { workload } = random.pick(CHANGING);
    const pool = workload.spec.template.spec.nodeSelector["karpenter.sh/nodepool"];
    const claim = nodeClaim(`extra-${machines++}`, pool, random.pick(["medium", "large"]));
    if (cluster.claims.size < MOST_NODES) await objects.create(claim);
    await sleep(standIns.cloud.launchDelayMs);
    await persist(() => rollOut(objects, workload, random));
  }

  async function takeTurns() {
    const claims = [...cluster.claims.values()].filter((claim) => poolOf(claim) === "solo" && !isDeleting(claim));
    if (claims.length !== 1) return;
    const onLarge = claims[0].metadata.labels["node.kubernetes.io/instance-type"] === "large";
    await objects.patch(WIDE, { spec: { replicas: onLarge ? 0 : 1 } });
    await objects.patch(NARROW, { spec: { replicas: onLarge ? 1 : 0 } });
  }

  const annotate = (pod, value) => objects.patch(pod, { metadata: { annotations: { [DO_NOT_DISRUPT]: value } } });

  /** Moves a do-not-disrupt annotation, by preference to a pod that is about to be evicted. */
  async function shieldPod() {
    if (shielded) await annotate(shielded, null);
    const pods = [...cluster.pods.values()].filter(({ metadata }) => metadata.labels.app !== "pinned");
    const threatened = pods.filter(({ spec }) => cluster.nodes.get(spec.nodeName)?.spec.taints?.length > 0);
    shielded = random.pick(threatened.length > 0 && random.fraction() < 0.3 ? threatened : pods);
    if (shielded) await annotate(shielded, "true");
  }

  async function changeConfig() {
    const config = machineConfig(`50-tuning-${random.between(1, 3)}`, `tuning=${random.between(1, 3)}`);
    if (!(await objects.create(config))) await objects.delete(config);
  }

  /** Otherwise the faults' aborts would soon put every node off for the rest of the run. */
  async function endBackOffs() {
    const annotations = Object.fromEntries(BACK_OFF.map((key) => [key, null]));
    const putOff = [...cluster.nodes.values()].filter(({ metadata }) => metadata.annotations?.[BACK_OFF[0]]);
    await Promise.all(putOff.map((node) => objects.patch(node, { metadata: { annotations } })));
  }

  const changes = [scale, scale, addMachine, addMachine, takeTurns, shieldPod, changeConfig, endBackOffs];
  for (const change of random.deal(changes)) {
    await sleep(random.between(1500, 3000), undefined, { signal }).catch(() => {});
    if (signal.aborted) break;
    await persist(change);
  }
  // A detached pod rightly stays for as long as it is protected.
  if (shielded) await persist(() => annotate(shielded, null));
}

/** Changes a workload just after one of its pods has been detached or evicted. */
async function changeInMidMove({ objects, observer }, random, signal) {
  const changes = random.deal([
    (workload) => rollOut(objects, workload, random),
    async (workload) => {
      await rollOut(objects, workload, random);
      await sleep(random.between(0, 500));
      await rollOut(objects, workload, random);
    },
    async (workload, replicas) => {
      await objects.patch(workload, { spec: { replicas: random.pick([0, replicas - 1]) } });
      await sleep(random.between(0, 5000));
      await objects.patch(workload, { spec: { replicas } });
    },
    async (workload) => {
      await objects.delete(workload);
      await sleep(random.between(0, 3000));
      await objects.create(workload);
    },
    () => {},
    () => {},
  ]);
  try {
    for await (const [{ before: pod }] of on(observer, "pod disturbed", { signal })) {
      const { metadata, spec } = workloadOf(pod, observer.cluster) ?? {};
      const { workload } = CHANGING.find((each) => each.workload.metadata.name === metadata?.name) ?? {};
      if (!workload || spec.replicas === 0) continue;
      const change = changes.next().value;
      await sleep(random.between(0, 1000));
      await persist(() => change(workload, spec.replicas));
    }
  } catch (error) {
    if (error.name !== "AbortError") throw error;
  }
}

/** Goes on until the signal fires. */
export const churn = (stage, random, signal) =>
  Promise.all([changeAtRandom(stage, random.fork(), signal), changeInMidMove(stage, random.fork(), signal)]);
