import { setTimeout as sleep } from "node:timers/promises";
import { eventually } from "../support/eventually.js";
import { isDeleting, poolOf } from "./observer/view.js";

const NAMESPACE = "shop";
const ROLE = { "machineconfiguration.openshift.io/role": "worker" };
const MACHINE_CONFIGURATION = "machineconfiguration.openshift.io/v1";
const DO_NOT_DISRUPT = "karpenter.sh/do-not-disrupt";
const MOST_NODES = 14;

const machine = (...requirements) => ({
  nodeClassRef: { group: "karpenter.kwok.sh", kind: "KWOKNodeClass", name: "default" },
  requirements: [{ key: "karpenter.sh/capacity-type", operator: "In", values: ["on-demand"] }, ...requirements],
});

function nodePool(name, consent, budget, consolidateAfter) {
  const budgets = [{ nodes: `${budget}` }, { nodes: "0", reasons: ["Empty", "Underutilized"] }];
  const ready = { type: "Ready", status: "True", reason: "Ready", lastTransitionTime: "2025-01-01T00:00:00Z" };
  const hash = { "karpenter.sh/nodepool-hash": "1", "karpenter.sh/nodepool-hash-version": "v3" };
  return {
    apiVersion: "karpenter.sh/v1",
    kind: "NodePool",
    metadata: { name, annotations: { "drover.sh/consolidation": consent, ...hash } },
    spec: { disruption: { consolidateAfter, budgets }, template: { spec: machine() } },
    status: { conditions: [ready] },
  };
}

const nodeClaim = (name, pool, type) => ({
  apiVersion: "karpenter.sh/v1",
  kind: "NodeClaim",
  metadata: { name, labels: { "karpenter.sh/nodepool": pool } },
  spec: machine({ key: "node.kubernetes.io/instance-type", operator: "In", values: [type] }),
});

function deployment(name, pool, cpu, replicas, annotations) {
  const labels = { app: name };
  const containers = [{ name, image: name, resources: { requests: { cpu, memory: "512Mi" } } }];
  const template = {
    metadata: { labels, annotations },
    spec: { containers, nodeSelector: { "karpenter.sh/nodepool": pool } },
  };
  return {
    apiVersion: "apps/v1",
    kind: "Deployment",
    metadata: { name, namespace: NAMESPACE },
    spec: { replicas, selector: { matchLabels: labels }, template },
  };
}

export const machineConfig = (name, ...kernelArguments) => ({
  apiVersion: MACHINE_CONFIGURATION,
  kind: "MachineConfig",
  metadata: { name, labels: ROLE },
  spec: { kernelArguments, config: { ignition: { version: "3.5.0" } } },
});

/** drover only observes this pool, whose one node is there to be asked about. */
export const PROBE_POOL = nodePool("probe", "observe", 1, "0s");
export const PROBE_CLAIM = nodeClaim("probe", "probe", "small");
export const EDITION_CONFIG = machineConfig("10-edition", "edition=0");
export const CONFIG_POOL = {
  apiVersion: MACHINE_CONFIGURATION,
  kind: "MachineConfigPool",
  metadata: { name: "worker", annotations: { "drover.sh/rendering": "enabled" } },
  spec: { machineConfigSelector: { matchLabels: ROLE } },
};

const scaled = [
  deployment("web", "general", "500m", 6),
  deployment("api", "general", "1200m", 3),
  deployment("worker", "batch", "900m", 3),
];

/** These take turns in a pool of their own, which leaves the narrow one on a machine that has to be replaced. */
const wide = deployment("wide", "solo", "5", 0);
const narrow = deployment("narrow", "solo", "500m", 1);

/** Machines first, so that the pods find them. There is more of them than the pods need, and than budgets let go. */
export const FIRST_MACHINES = [
  nodePool("general", "enabled", 2, "5s"),
  nodePool("batch", "enabled", 1, "5s"),
  nodePool("unused", "enabled", 1, "0s"),
  nodeClaim("unused-0", "unused", "small"),
  nodePool("solo", "enabled", 1, "0s"),
  nodeClaim("solo-0", "solo", "large"),
  PROBE_POOL,
  PROBE_CLAIM,
  ...["large", "large", "medium", "medium", "medium"].map((type, at) => nodeClaim(`general-${at}`, "general", type)),
  ...["large", "large"].map((type, at) => nodeClaim(`batch-${at}`, "batch", type)),
];

export const FIRST_WORK = [
  ...scaled,
  wide,
  narrow,
  deployment("guarded", "general", "600m", 4),
  deployment("pinned", "general", "300m", 1, { [DO_NOT_DISRUPT]: "true" }),
  {
    apiVersion: "policy/v1",
    kind: "PodDisruptionBudget",
    metadata: { name: "guarded", namespace: NAMESPACE },
    spec: { minAvailable: 3, selector: { matchLabels: { app: "guarded" } } },
  },
  CONFIG_POOL,
  EDITION_CONFIG,
];

/** Keeps changing the cluster, as its users would, until the signal fires. */
export async function churn({ objects, observer: { cluster } }, random, signal) {
  let machines = 0;
  let shielded;

  const scale = () => objects.patch(random.pick(scaled), { spec: { replicas: random.between(1, 9) } });

  /** As a provisioner does that buys too much. */
  async function addMachine() {
    const claim = nodeClaim(`extra-${machines++}`, random.pick(["general", "batch"]), random.pick(["medium", "large"]));
    if (cluster.claims.size < MOST_NODES) await objects.create(claim);
  }

  async function takeTurns() {
    const claims = [...cluster.claims.values()].filter((claim) => poolOf(claim) === "solo" && !isDeleting(claim));
    if (claims.length !== 1) return;
    const onLarge = claims[0].metadata.labels["node.kubernetes.io/instance-type"] === "large";
    await objects.patch(wide, { spec: { replicas: onLarge ? 0 : 1 } });
    await objects.patch(narrow, { spec: { replicas: onLarge ? 1 : 0 } });
  }

  /** Moves a do-not-disrupt annotation, by preference to a pod that is about to be evicted. */
  async function shieldPod() {
    const annotate = (pod, value) => objects.patch(pod, { metadata: { annotations: { [DO_NOT_DISRUPT]: value } } });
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

  const changes = [scale, scale, scale, addMachine, addMachine, takeTurns, takeTurns, shieldPod, changeConfig];
  for (const change of random.deal(changes)) {
    await sleep(random.between(2000, 5000), undefined, { signal }).catch(() => {});
    if (signal.aborted) return;
    await eventually(change, { timeout: 180_000, interval: 500 });
  }
}
