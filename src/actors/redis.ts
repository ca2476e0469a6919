import type { ConnectionOptions as TlsOptions } from "node:tls";
import { Cluster, Redis, type RedisOptions } from "ioredis";

export type RedisClient = Redis | Cluster;

/** Where Redis is: one server, the master behind some Sentinels, or a node of a Cluster. */
export interface RedisTarget {
  host: string;
  port: number;
  db?: number;
  username?: string;
  password?: string;
  tls?: TlsOptions;
  sentinel?: { addresses: { host: string; port: number }[]; master: string; password?: string };
  cluster?: boolean;
}

/** A caller's command fails at once while Redis is away, so that the caller can decide what to do. */
const FOR_CALLERS: RedisOptions = {
  enableOfflineQueue: false,
  maxRetriesPerRequest: 0,
  commandTimeout: 10_000,
  socketTimeout: 10_000,
};

/** A worker's command waits for Redis. The socket's limit is above the 10 s for which BullMQ blocks. */
const FOR_WORKERS: RedisOptions = { enableOfflineQueue: true, maxRetriesPerRequest: null, socketTimeout: 15_000 };

const retrySoon = (attempt: number): number => Math.min(attempt * 100, 1000);

/** Starts connecting, and reconnects for ever. The caller must listen for `error`. */
export function createRedis(target: RedisTarget, use: "caller" | "worker" = "caller"): RedisClient {
  const { host, port, db, username, password, tls, sentinel } = target;
  const { enableOfflineQueue, ...patience } = use === "caller" ? FOR_CALLERS : FOR_WORKERS;
  const options: RedisOptions = { ...patience, username, password, tls, connectTimeout: 5000, keepAlive: 10_000 };

  if (target.cluster) {
    return new Cluster([{ host, port }], {
      redisOptions: options,
      enableOfflineQueue,
      clusterRetryStrategy: retrySoon,
      slotsRefreshTimeout: 5000,
      // Certificates name hosts, so a name must not be swapped for its address.
      dnsLookup: (name, found) => found(null, name),
    });
  }
  const address: RedisOptions = sentinel
    ? {
        sentinels: sentinel.addresses,
        name: sentinel.master,
        sentinelPassword: sentinel.password,
        sentinelRetryStrategy: retrySoon,
        sentinelCommandTimeout: 2000,
        enableTLSForSentinelMode: tls !== undefined,
        sentinelTLS: tls,
        failoverDetector: true,
      }
    : { host, port };
  return new Redis({
    ...options,
    ...address,
    db,
    enableOfflineQueue,
    retryStrategy: retrySoon,
    // After a failover the old master answers as a replica, and only a new connection finds its successor.
    reconnectOnError: (error) => error.message.includes("READONLY"),
  });
}

export function describeTarget({ host, port, sentinel }: RedisTarget): string {
  if (!sentinel) return `${host}:${port}`;
  return `${sentinel.master} through ${sentinel.addresses.map((at) => `${at.host}:${at.port}`).join(", ")}`;
}
