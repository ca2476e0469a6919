import { readFileSync } from "node:fs";
import { isIP } from "node:net";
import { createSecureContext } from "node:tls";
import type { RedisTarget } from "../actors/redis.js";
import { InputError } from "../cluster/input-error.js";
import type { Settings } from "./schema.js";

export function redisTargetOf(settings: Settings): RedisTarget {
  const { host, port, db, username, password } = settings.redisUrl;
  const { redisSentinels: addresses, redisCluster: cluster } = settings;
  if (cluster && addresses) throw new InputError("redisCluster and redisSentinels cannot be used together");
  if (cluster && db !== 0) throw new InputError("redisUrl: a Redis Cluster has only database 0");
  return {
    host,
    port,
    db,
    username: settings.redisUsername ?? username,
    password: settings.redisPassword ?? password,
    tls: tlsOf(settings),
    cluster,
    sentinel: addresses && {
      addresses,
      master: settings.redisSentinelMaster,
      password: settings.redisSentinelPassword,
    },
  };
}

function tlsOf(settings: Settings): RedisTarget["tls"] {
  const { redisUrl, redisCaFile, redisCertFile, redisKeyFile, redisSentinels, redisCluster } = settings;
  if (!redisUrl.tls) {
    if (redisCaFile ?? redisCertFile ?? redisKeyFile) {
      throw new InputError("redisUrl: must begin with rediss:// when a certificate file is given");
    }
    return undefined;
  }
  try {
    const [ca, cert, key] = [redisCaFile, redisCertFile, redisKeyFile].map((path) => path && readFileSync(path));
    createSecureContext({ ca, cert, key });
    // Hosted servers route by this name. It does not apply where other hosts are reached too.
    const named = !isIP(redisUrl.host) && !redisSentinels && !redisCluster;
    return { ca, cert, key, servername: named ? redisUrl.host : undefined };
  } catch (error) {
    throw new InputError(`redisCaFile, redisCertFile or redisKeyFile: ${(error as Error).message}`);
  }
}

/** A dry run keeps apart, or it would take wake-ups that were meant for replicas that write. */
export async function keyPrefixOf(settings: Settings, clusterUid: () => Promise<string>): Promise<string> {
  const prefix = settings.keyPrefix ?? `drover:${await clusterUid()}`;
  return settings.dryRun ? `${prefix}:dry-run` : prefix;
}
