// Small clusters with mixed constraints, the same for the same seed.
import {
  ARCH,
  DO_NOT_DISRUPT,
  daemonSet,
  disruptionBudget,
  HOSTNAME,
  instanceType,
  minutesAgo,
  node,
  nodePool,
  pendingPod,
  pod,
  requirement,
  standardTypes,
  ZONE,
} from "./objects.js";

const ZONES = ["a", "b", "c"];
const NAMESPACES = ["default", "default", "default", "shop"];
const APPS = ["web", "db", "cache", "queue"];
const CPUS = { small: 2, medium: 4, large: 8, arm: 4 };
const TEAM_TAINT = { key: "team", value: "data", effect: "NoSchedule" };
const SOFT_TAINT = { key: "soft", effect: "PreferNoSchedule" };
const REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution";
const PREFERRED = "preferredDuringSchedulingIgnoredDuringExecution";

export const RANDOM_TYPES = [
  ...standardTypes({ zones: ZONES }).slice(0, 3),
  instanceType("bargain", 6, (zone) => (zone === "c" ? 0.29 : 0.27), { zones: ZONES }),
  instanceType("arm", 4, 0.17, { zones: ["a", "b"], arch: "arm64" }),
];

export class Dice {
  constructor(seed) {
    this.state = Math.imul(seed, 0x9e3779b9) || 1;
  }

  /** Marsaglia's xorshift. */
  next() {
    this.state ^= this.state << 13;
    this.state ^= this.state >>> 17;
    this.state ^= this.state << 5;
    return (this.state >>> 0) / 2 ** 32;
  }

  between = (least, most) => least + Math.floor(this.next() * (most - least + 1));
  pick = (...choices) => choices[this.between(0, choices.length - 1)];
  maybe = (chance, value = true) => (this.next() < chance ? value : undefined);
  some = (least, most, make) => Array.from({ length: this.between(least, most) }, (_, index) => make(index));
  shuffled = (items) =>
    items
      .map((item) => [this.next(), item])
      .sort(([a], [b]) => a - b)
      .map(([, item]) => item);
}

/** More seeds than the usual can be tried with DROVER_TEST_SEEDS. A failure names its seed. */
export function forSeeds(usual, check) {
  for (let seed = 1; seed <= Number(process.env.DROVER_TEST_SEEDS ?? usual); seed++) {
    try {
      check(seed);
    } catch (error) {
      throw new Error(`Seed ${seed}: ${error.message}`, { cause: error });
    }
  }
}

function randomAffinity({ pick, maybe, some, between }, app) {
  const nodeRequirement = () =>
    pick(
      requirement(ZONE, pick("In", "NotIn"), pick(...ZONES)),
      requirement(ZONE, "In", "a", "b"),
      requirement("disk", pick("Exists", "DoesNotExist")),
      requirement("generation", pick("Gt", "Lt"), "2"),
    );
  const nodeTerm = () => ({ matchExpressions: some(1, 2, nodeRequirement) });
  const podTerm = () => ({
    topologyKey: pick(HOSTNAME, ZONE, ZONE, "generation"),
    labelSelector: pick(
      { matchLabels: { app } },
      { matchLabels: { app: pick(...APPS) } },
      { matchExpressions: [requirement("app", "In", pick(...APPS), pick(...APPS))] },
    ),
    ...maybe(
      0.3,
      pick(
        { namespaces: ["shop"] },
        { namespaceSelector: {} },
        { namespaceSelector: { matchLabels: { open: "true" } } },
      ),
    ),
  });
  const podRules = (chance) => ({
    [REQUIRED]: maybe(chance, some(1, pick(1, 1, 2), podTerm)),
    [PREFERRED]: maybe(
      0.08,
      some(1, 2, (n) => ({ weight: 10 * between(1, 9) + n, podAffinityTerm: podTerm() })),
    ),
  });
  const nodeAffinity = {
    [REQUIRED]: maybe(0.2, { nodeSelectorTerms: some(1, 2, nodeTerm) }),
    [PREFERRED]: maybe(
      0.1,
      some(1, 2, (n) => ({ weight: 10 * between(1, 9) + n, preference: nodeTerm() })),
    ),
  };
  return { nodeAffinity, podAffinity: podRules(0.12), podAntiAffinity: podRules(0.12) };
}

function randomSpread({ pick, maybe }, app, topologyKey) {
  const whenUnsatisfiable = pick("DoNotSchedule", "DoNotSchedule", "ScheduleAnyway");
  return {
    topologyKey,
    whenUnsatisfiable,
    maxSkew: pick(1, 1, 2),
    labelSelector: { matchLabels: { app: pick(app, app, app, APPS[0]) } },
    matchLabelKeys: maybe(0.2, ["hash"]),
    minDomains: whenUnsatisfiable === "DoNotSchedule" ? maybe(0.2, pick(2, 3, 4)) : undefined,
    nodeAffinityPolicy: maybe(0.3, pick("Honor", "Ignore")),
    nodeTaintsPolicy: maybe(0.3, pick("Honor", "Ignore")),
  };
}

function randomWorkload(dice, name) {
  const { pick, maybe, some, between, shuffled } = dice;
  const app = pick(...APPS);
  const initContainer = (n) => ({
    name: `init-${n}`,
    image: "pause",
    restartPolicy: maybe(0.5, "Always"),
    resources: { requests: { cpu: pick("100m", "700m") } },
  });
  const spreadKeys = shuffled([ZONE, pick(HOSTNAME, HOSTNAME, "generation")]).slice(0, pick(1, 1, 2));
  return {
    owner: `ReplicaSet/${name}`,
    namespace: pick(...NAMESPACES),
    labels: { app, hash: pick("old", "new") },
    cpu: `${pick(100, 250, 500, 1000, 1500)}m`,
    memory: `${pick(128, 512, 2048, 5120)}Mi`,
    initContainers: maybe(0.15, some(1, 3, initContainer)),
    ports: maybe(0.15, [
      {
        containerPort: 80,
        hostPort: between(80, 81),
        protocol: pick("TCP", "TCP", "UDP"),
        hostIP: maybe(0.4, pick("10.0.0.1", "10.0.0.2")),
      },
    ]),
    nodeSelector: maybe(0.12, pick({ disk: "ssd" }, { [ARCH]: "amd64" }, { [ZONE]: pick(...ZONES) })),
    tolerations: maybe(0.5, [
      pick(TEAM_TAINT, { key: "team", operator: "Exists" }, { key: "soft", operator: "Exists" }),
    ]),
    affinity: randomAffinity(dice, app),
    topologySpreadConstraints: maybe(
      0.3,
      spreadKeys.map((key) => randomSpread(dice, app, key)),
    ),
  };
}

function volumeFor(name, namespace, zone) {
  const nodeAffinity = zone && {
    required: { nodeSelectorTerms: [{ matchExpressions: [requirement(ZONE, "In", zone)] }] },
  };
  return [
    { apiVersion: "v1", kind: "PersistentVolumeClaim", metadata: { name, namespace }, spec: { volumeName: name } },
    {
      apiVersion: "v1",
      kind: "PersistentVolume",
      metadata: { name },
      spec: { csi: { driver: "disks.test" }, nodeAffinity },
    },
  ];
}

function randomPools({ pick, maybe, between }) {
  const common = () => ({
    consolidateAfter: "5m",
    budgets: [{ nodes: pick("100%", "100%", "50%", "1", "2") }],
    limits: maybe(0.3, pick({ cpu: `${between(8, 30)}` }, { nodes: `${between(2, 6)}` })),
    capacityTypes: maybe(0.2, ["spot", "on-demand"]),
    requirements: maybe(0.3, [requirement(ZONE, "NotIn", pick(...ZONES))]),
  });
  const taints = pick([TEAM_TAINT], [TEAM_TAINT], [SOFT_TAINT], []);
  return [
    nodePool("default", { ...common(), labels: { generation: "3" } }),
    nodePool("data", { ...common(), taints, labels: { disk: "ssd" }, weight: maybe(0.3, 10) }),
  ];
}

function randomMachine({ pick, maybe }, name, pools, displaced) {
  const type = pick(...Object.keys(CPUS));
  const { metadata, spec } = pick(pools[0], pools[0], pools[0], pools[1]);
  const options = {
    type,
    cpus: CPUS[type],
    pool: metadata.name,
    zone: pick(...ZONES.slice(0, type === "arm" ? 2 : 3)),
    capacityType: type !== "arm" ? maybe(0.1, "spot") : undefined,
    labels: {
      generation: pick("1", "3", "3", null),
      ...(spec.template.metadata.labels?.disk && { disk: "ssd" }),
      [ARCH]: type === "arm" ? "arm64" : "amd64",
    },
    taints: maybe(0.05, [SOFT_TAINT]) ?? spec.template.spec.taints,
    allocatable: maybe(0.1, { pods: "4" }),
    ready: !maybe(0.04),
    claim:
      (displaced && maybe(0.1, { metadata: { deletionTimestamp: minutesAgo(1) } })) ||
      maybe(0.05, { status: { lastPodEventTime: minutesAgo(1) } }),
  };
  return { name, options, pods: [], millis: CPUS[type] * 1000 - 300 };
}

/** Pods run wherever there was room, as if their constraints had held then. `displaced` adds pending pods and deleting nodes. */
export function randomCluster(seed, { displaced = false } = {}) {
  const dice = new Dice(seed);
  const { pick, maybe, some, between } = dice;
  const pools = randomPools(dice);
  const machines = some(4, 8, (n) => randomMachine(dice, `node-${n}`, pools, displaced));
  const others = ["default", "shop"].map((name) => ({
    apiVersion: "v1",
    kind: "Namespace",
    metadata: { name, labels: maybe(0.5, { open: "true" }) },
  }));

  if (maybe(0.5)) {
    const agent = {
      cpu: "200m",
      memory: "128Mi",
      labels: { app: "agent" },
      tolerations: maybe(0.7, [{ operator: "Exists" }]),
    };
    others.push(daemonSet("agent", agent));
    for (const { name, pods } of machines)
      if (maybe(0.8)) pods.push(pod(`agent-${name}`, { ...agent, owner: "DaemonSet/agent" }));
  }
  for (const { name } of machines.filter(() => maybe(0.3))) {
    const drivers = [{ name: "disks.test", nodeID: name, allocatable: { count: 1 } }];
    others.push({ apiVersion: "storage.k8s.io/v1", kind: "CSINode", metadata: { name }, spec: { drivers } });
  }
  if (maybe(0.15)) others.push(disruptionBudget("guard", { app: pick(...APPS) }, { allowed: between(0, 1) }));

  for (const workload of some(3, 7, (n) => `job${n}`)) {
    const options = randomWorkload(dice, workload);
    const stateful = maybe(0.2);
    for (const name of some(1, 4, (n) => `${workload}-${n}`)) {
      const machine = pick(...machines);
      const state = maybe(
        0.08,
        pick(
          { status: { phase: "Succeeded" } },
          { metadata: { deletionTimestamp: minutesAgo(1) } },
          { annotations: { [DO_NOT_DISRUPT]: "true" } },
        ),
      );
      const volumes = stateful && [{ name: "data", persistentVolumeClaim: { claimName: name } }];
      if (stateful) others.push(volumeFor(name, options.namespace, maybe(0.6, machine.options.zone)));
      const millis = parseInt(options.cpu) + 700 * (options.initContainers?.length ?? 0);
      if (displaced && maybe(0.04)) others.push(pendingPod(name, { ...options, volumes }));
      else if (millis <= machine.millis) {
        machine.pods.push(pod(name, { ...options, volumes, ...state }));
        machine.millis -= millis;
      }
    }
  }
  const objects = [pools, machines.map(({ name, pods, options }) => node(name, pods, options)), others];
  return JSON.parse(JSON.stringify(objects.flat(Infinity)));
}
