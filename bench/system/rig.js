import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { Redis } from "ioredis";
import { Store } from "#src/actors/store.js";
import { startLocalCluster } from "#src/sandbox/local-cluster.js";
import { startRedis } from "#src/sandbox/redis.js";
import { eventually } from "../../test/support/eventually.js";
import { startReplica, stopReplicas } from "../../test/support/replicas.js";
import { generateCluster } from "../cluster.js";
import { Etcd } from "./etcd.js";

const KEY_PREFIX = "bench";

export const until = (check, interval = 250) => eventually(check, { timeout: 300_000, interval });
export const progress = (text) => console.error(`  … ${Math.round(performance.now() / 1000)} s: ${text}`);
export const mebibytes = (bytes) => `${(bytes / 2 ** 20).toFixed(1)} MiB`;
export const seconds = (ms) => `${(ms / 1000).toFixed(2)} s`;
export const median = (values) => values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];

/** Redis, etcd and an API server for one measure. No scheduler or controller runs, so the cluster holds still. */
export async function withRig(options, measure) {
  const [local, server] = await Promise.all([startLocalCluster(), startRedis()]);
  const { controlPlane, kube } = local;
  const redis = new Redis(server.url);
  const instanceTypes = join(controlPlane.directory, "instance-types.json");
  const rig = {
    ...local,
    etcd: new Etcd(local),
    store: new Store(redis, KEY_PREFIX),

    /** Generates a cluster, and resolves with its objects. */
    async generate(nodes, profile = options.profile) {
      const cluster = generateCluster({ nodes, profile, seed: options.seed });
      await writeFile(instanceTypes, JSON.stringify(cluster.instanceTypes));
      return cluster.objects;
    },

    start(pools, args = [], kubeconfig = controlPlane.kubeconfig) {
      const common = [`--pools=${pools}`, `--key-prefix=${KEY_PREFIX}`, `--instance-types=${instanceTypes}`];
      return startReplica({ kubeconfig, redisUrl: server.url, args: [...common, ...args] });
    },

    redisBytes: async () => Number(/^used_memory:(\d+)/m.exec(await redis.info("memory"))[1]),

    /** The sum of the API server's own series that have this name and hold each of the texts. */
    async serverMetric(name, ...labels) {
      return (await kube.text("/metrics"))
        .split("\n")
        .filter((line) => line.startsWith(`${name}{`) && labels.every((label) => line.includes(label)))
        .reduce((sum, line) => sum + Number(line.split(" ").at(-1)), 0);
    },
  };
  try {
    await Promise.all([controlPlane.scheduler.stop(), controlPlane.controllerManager.stop()]);
    await measure(rig);
  } finally {
    await stopReplicas();
    redis.disconnect();
    kube.close();
    await Promise.all([controlPlane.close(), server.close()]);
  }
}
