import * as formats from "./formats.js";

const { boolean, decimal, duration, file, integer, listOf, matching, oneOf, secret, text, timeout } = formats;

export const POOL_NAMES = [
  "watcher",
  "marking",
  "rendering",
  "consolidation",
  "single-node",
  "multi-node",
  "disruption",
] as const;
export type PoolName = (typeof POOL_NAMES)[number];

/** One setting. Its key is its name in a JSON file, and gives its flag: `httpPort` is `--http-port`. */
interface SettingSpec<Value = unknown> {
  doc: string;
  format: formats.Format<Value>;
  /** As a user would write it. A setting without one may be undefined. */
  default?: string;
  /** Only where it is not derived from the key, as `DROVER_HTTP_PORT` is. */
  env?: string;
  /** Replicas of one cluster should agree on it, and say so when they do not. */
  shared?: true;
}

type Group = Record<string, SettingSpec>;

const replica = {
  pools: {
    doc: "worker pools that this replica runs",
    format: listOf(oneOf(...POOL_NAMES)),
    default: POOL_NAMES.join(),
  },
  dryRun: { doc: "write nothing at all to the cluster", format: boolean, default: "false", shared: true },
  logLevel: {
    doc: "least level that is logged: trace, debug, info, warn, error, fatal or silent",
    format: oneOf("trace", "debug", "info", "warn", "error", "fatal", "silent"),
    default: "info",
    env: "LOG_LEVEL",
  },
  shutdownGrace: {
    doc: "how long running jobs may go on after SIGTERM before they are handed back",
    format: duration(),
    default: "5s",
  },
  maxClockSkew: {
    doc: "a replica whose clock is further than this from most others takes no work",
    format: duration("100ms"),
    default: "5s",
  },
} satisfies Group;

const kubernetes = {
  kubeconfig: { doc: "kubeconfig; when unset, the usual file, else in-cluster", format: file, env: "KUBECONFIG" },
  context: { doc: "context of the kubeconfig; when unset, its current one", format: text("<name>") },
  kubeRequestTimeout: {
    doc: "time for one request to the API server",
    format: duration("100ms", "1h"),
    default: "15s",
  },
  kubeRequestsPerSecond: {
    doc: "most requests a second to the API server, after a burst of twice as many",
    format: integer(1, 100_000),
    default: "200",
  },
} satisfies Group;

const redis = {
  redisUrl: {
    doc: "Redis 7 or later, or Valkey; rediss:// for TLS",
    format: formats.redisUrl,
    default: "redis://127.0.0.1:6379",
    env: "REDIS_URL",
  },
  redisUsername: { doc: "ACL user, in place of the URL's", format: text("<name>"), env: "REDIS_USERNAME" },
  redisPassword: { doc: "password, in place of the URL's", format: secret, env: "REDIS_PASSWORD" },
  redisCaFile: { doc: "certificate authority to trust for rediss://", format: file },
  redisCertFile: { doc: "client certificate for rediss://", format: file },
  redisKeyFile: { doc: "key of the client certificate", format: file },
  redisSentinels: {
    doc: "host:port of each Sentinel; the URL then gives only credentials, database and TLS",
    format: listOf(formats.hostAndPort),
  },
  redisSentinelMaster: {
    doc: "name of the master that the Sentinels watch",
    format: text("<name>"),
    default: "mymaster",
  },
  redisSentinelPassword: { doc: "password of the Sentinels themselves", format: secret },
  redisCluster: { doc: "the URL names a node of a Redis Cluster", format: boolean, default: "false" },
  keyPrefix: {
    doc: "start of every Redis key; when unset, drover: and the UID of the namespace kube-system",
    format: matching("<prefix>", /^[\w.:-]{1,128}$/, "at most 128 letters, digits and . _ : -"),
  },
} satisfies Group;

const http = {
  httpHost: {
    doc: "address to listen on; beyond loopback it needs httpPassword or httpAllowAnonymous",
    format: matching("<address>", /^[\w.:-]+$/, "an IP address or a host name"),
    default: "127.0.0.1",
  },
  httpPort: { doc: "port to listen on; 0 takes a free one", format: integer(0, 65535), default: "8080" },
  httpUsername: {
    doc: "user for basic auth",
    format: matching("<name>", /^[^:]+$/, "a name without a colon"),
    default: "drover",
  },
  httpPassword: { doc: "turns on basic auth for all but /healthz and /readyz", format: secret },
  httpAllowAnonymous: { doc: "listen beyond loopback without a password", format: boolean, default: "false" },
  boardWritable: {
    doc: "let Bull Board pause queues and retry or remove jobs; a retried job may run beside its successor",
    format: boolean,
    default: "false",
  },
} satisfies Group;

const planner = {
  instanceTypes: {
    doc: "prices: a file, URL or service:NAMESPACE/NAME with a KWOK catalogue or the metrics of Karpenter's AWS provider; when unset, Karpenter's Service is looked for",
    format: formats.location,
  },
  singleNodeConsolidationTimeout: {
    doc: "time for single-node evaluation in one pass",
    format: timeout,
    default: "3m",
    env: "SINGLE_NODE_CONSOLIDATION_TIMEOUT",
    shared: true,
  },
  multiNodeConsolidationTimeout: {
    doc: "time for multi-node search in one pass",
    format: timeout,
    default: "1m",
    env: "MULTI_NODE_CONSOLIDATION_TIMEOUT",
    shared: true,
  },
  consolidationTimeout: {
    doc: "stands for whichever of the single-node and multi-node timeouts is not given",
    format: timeout,
    env: "CONSOLIDATION_TIMEOUT",
  },
  featureGates: {
    doc: "Karpenter's feature gates; only SpotToSpotConsolidation has an effect",
    format: formats.featureGates,
    default: "SpotToSpotConsolidation=false",
    env: "FEATURE_GATES",
    shared: true,
  },
  preferencePolicy: {
    doc: "Respect or Ignore preferred affinities and ScheduleAnyway spreads",
    format: oneOf("Respect", "Ignore"),
    default: "Respect",
    env: "PREFERENCE_POLICY",
    shared: true,
  },
  minSavings: {
    doc: "dollars an hour that a command which moves pods must save",
    format: decimal(0, 1_000_000),
    default: "0",
    shared: true,
  },
  minSavingsPercent: {
    doc: "percentage of its nodes' price that such a command must save",
    format: decimal(0, 100),
    default: "0",
    shared: true,
  },
  minNodeAge: { doc: "younger nodes are kept", format: duration("0s", "8760h"), default: "0s", shared: true },
  spareOnlyReplicas: {
    doc: "keep a node that holds the only replica of a workload",
    format: boolean,
    default: "false",
    shared: true,
  },
} satisfies Group;

const marking = {
  markingTimeout: { doc: "time for one run of marking", format: timeout, default: "30s" },
  markingConcurrency: { doc: "NodeClaims that a replica marks at once", format: integer(1, 1000), default: "10" },
  markingCoolDown: {
    doc: "least time between two runs for a NodeClaim",
    format: duration(),
    default: "1s",
    shared: true,
  },
} satisfies Group;

const rendering = {
  renderingTimeout: { doc: "time for one run of rendering", format: timeout, default: "1m" },
  renderingConcurrency: { doc: "pools that a replica renders at once", format: integer(1, 100), default: "2" },
  renderDelay: {
    doc: "quiet time after a change before a pool renders",
    format: duration(),
    default: "5s",
    shared: true,
  },
  renderMaxWait: {
    doc: "longest that further changes put a render off",
    format: duration(),
    default: "30s",
    shared: true,
  },
  renderCleanUp: {
    doc: "delete rendered configs that drover made and nothing uses: off, dry-run or on",
    format: oneOf("off", "dry-run", "on"),
    default: "off",
    shared: true,
  },
  renderCleanUpGrace: {
    doc: "how long a rendered config must have been unused before it is deleted",
    format: duration("1s", "8760h"),
    default: "24h",
    shared: true,
  },
  renderCleanUpKeep: {
    doc: "newest rendered configs of each pool that are never deleted",
    format: integer(0, 1000),
    default: "3",
    shared: true,
  },
} satisfies Group;

const passes = {
  priceRefresh: { doc: "how often a replica reads prices again", format: duration("100ms"), default: "5m" },
  snapshotInterval: {
    doc: "least time between two snapshots of a changing cluster, and so between two passes",
    format: duration("100ms", "5s"),
    default: "1s",
  },
  singleNodeConcurrency: {
    doc: "single-node shards that a replica takes at once",
    format: integer(1, 64),
    default: "1",
  },
  multiNodeConcurrency: {
    doc: "multi-node searches that a replica takes at once",
    format: integer(1, 64),
    default: "1",
  },
  threads: { doc: "most threads that a replica uses for planning", format: integer(1, 64), default: "2" },
  threadKillDelay: {
    doc: "how long a thread may go on after it is told to stop before it is killed",
    format: timeout,
    default: "10s",
  },
} satisfies Group;

const disruption = {
  disruptionTimeout: { doc: "time for one step of a command", format: timeout, default: "1m" },
  disruptionConcurrency: { doc: "steps that a replica takes at once", format: integer(1, 1000), default: "10" },
  validationDelay: {
    doc: "wait between planning a command and checking it against fresh reads",
    format: duration(),
    default: "15s",
    shared: true,
  },
  launchTimeout: {
    doc: "a replacement that has not launched by then is deleted",
    format: timeout,
    default: "30s",
    shared: true,
  },
  initializationTimeout: {
    doc: "a replacement that is not initialized by then is deleted",
    format: timeout,
    default: "10m",
    shared: true,
  },
  evictionTimeout: {
    doc: "how long a PodDisruptionBudget may hold up one eviction before the command is aborted",
    format: timeout,
    default: "5m",
    shared: true,
  },
  successorTimeout: {
    doc: "how long after an evicted pod has gone its successor may lack a node before the command is aborted",
    format: timeout,
    default: "15s",
    shared: true,
  },
  abortBackOff: {
    doc: "how long the nodes of an aborted command are left alone; it doubles with each abort, up to 32 times",
    format: timeout,
    default: "2m",
    shared: true,
  },
  offeringBackOff: {
    doc: "how long the offerings of a failed launch are avoided",
    format: timeout,
    default: "10m",
    shared: true,
  },
} satisfies Group;

const queues = {
  lockDuration: {
    doc: "how long a silent replica keeps its jobs and the watcher's lease",
    format: duration("200ms", "10m"),
    default: "10s",
    shared: true,
  },
  retryDelay: { doc: "wait after a key's first failure; it doubles with each", format: timeout, default: "500ms" },
  retryMaxDelay: { doc: "longest wait between two tries of a failing key", format: timeout, default: "20s" },
  resyncInterval: { doc: "every key is woken this often, changed or not", format: duration("1s"), default: "10m" },
  keptJobs: {
    doc: "completed jobs, and failed ones, that each queue keeps for Bull Board",
    format: integer(1, 100_000),
    default: "200",
  },
} satisfies Group;

/** By their headings in docs/settings.md, which `npm run docs` writes. */
export const SETTING_GROUPS: Record<string, Group> = {
  Replica: replica,
  Kubernetes: kubernetes,
  Redis: redis,
  HTTP: http,
  Planner: planner,
  Marking: marking,
  Rendering: rendering,
  Passes: passes,
  Disruption: disruption,
  Queues: queues,
};

const SCHEMA = {
  ...replica,
  ...kubernetes,
  ...redis,
  ...http,
  ...planner,
  ...marking,
  ...rendering,
  ...passes,
  ...disruption,
  ...queues,
};

type Schema = typeof SCHEMA;
export type SettingKey = keyof Schema;

/** Parsed values. Durations are in milliseconds. */
export type Settings = {
  readonly [Key in SettingKey]:
    ReturnType<Schema[Key]["format"]["parse"]> | (Schema[Key] extends { default: string } ? never : undefined);
};

const keysOf = <Keys extends SettingKey>(group: Record<Keys, SettingSpec>): Keys[] => Object.keys(group) as Keys[];

export const SETTING_KEYS = keysOf(SCHEMA);
export const PLANNER_KEYS = keysOf(planner);
export const KUBERNETES_KEYS = keysOf(kubernetes);

export function specOf(key: SettingKey): SettingSpec {
  return SCHEMA[key];
}

export function flagOf(key: SettingKey): string {
  return `--${key.replace(/[A-Z]/g, "-$&").toLowerCase()}`;
}

export function envNameOf(key: SettingKey): string {
  return specOf(key).env ?? `DROVER_${key.replace(/[A-Z]/g, "_$&").toUpperCase()}`;
}
