import { Redis } from "ioredis";
import { loopback } from "#src/sandbox/ports.js";
import { startRedis } from "#src/sandbox/redis.js";
import { eventually } from "../support/eventually.js";

const MASTER = "main";
const DOCUMENTED_RIGHTS = "~{drover* +@all -@dangerous +info";
const PATIENCE = { timeout: 120_000, interval: 200 };

/** One command on a connection of its own, which no earlier fault can have spoilt. */
export async function command({ port }, ...words) {
  const client = new Redis(port, loopback, { retryStrategy: () => null, enableReadyCheck: false, protocol: 2 });
  client.on("error", () => {});
  return client.call(...words).finally(() => client.disconnect());
}

/** A master and its standby, both with an append-only file, under one Sentinel. Replicas are an ACL user. */
export async function startRedisPair() {
  const config = ["appendonly yes", "repl-diskless-sync-delay 0", `user drover on >secret ${DOCUMENTED_RIGHTS}`];
  const servers = [await startRedis({ config }), await startRedis({ config })];
  const follow = async (master) => {
    const standby = servers.find((other) => other !== master);
    await command(standby, "REPLICAOF", loopback, master.port);
    return /master_link_status:up/.test(await command(standby, "INFO", "replication"));
  };
  await eventually(() => follow(servers[0]), PATIENCE);
  const sentinel = await startRedis({
    args: ["--sentinel"],
    config: [
      `sentinel monitor ${MASTER} ${loopback} ${servers[0].port} 1`,
      `sentinel down-after-milliseconds ${MASTER} 2000`,
      `sentinel failover-timeout ${MASTER} 3000`,
    ],
  });

  const master = () =>
    eventually(async () => {
      const [, port] = await command(sentinel, "SENTINEL", "get-master-addr-by-name", MASTER);
      const named = servers.find((server) => server.port === Number(port));
      const [role] = await command(named, "ROLE");
      return role === "master" && named;
    }, PATIENCE);

  return {
    url: servers[0].url,
    flags: [
      `--redis-sentinels=${loopback}:${sentinel.port}`,
      `--redis-sentinel-master=${MASTER}`,
      "--redis-username=drover",
      "--redis-password=secret",
    ],
    servers,
    /** Waits until the server that the Sentinel names answers as a master. */
    master,
    /** Waits until the other server follows the master, as it must before the next failover. */
    paired: () => eventually(async () => follow(await master()), PATIENCE),
    close: () => Promise.all([...servers, sentinel].map((server) => server.close())),
  };
}
