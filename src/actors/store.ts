import type { ChainableCommander } from "ioredis";
import type { RedisClient } from "./redis.js";

/** One Kubernetes cluster's part of a Redis. */
export class Store {
  /** In braces, so that a Redis Cluster keeps all of our keys in one slot, as BullMQ's scripts need. */
  readonly prefix: string;

  constructor(
    readonly redis: RedisClient,
    keyPrefix: string,
  ) {
    this.prefix = `{${keyPrefix}}`;
  }

  key(name: string): string {
    return `${this.prefix}/${name}`;
  }
}

/** The replies of a pipeline or transaction. Unlike `exec`, it throws if any command failed. */
export async function repliesOf(commands: ChainableCommander): Promise<unknown[]> {
  return ((await commands.exec()) ?? []).map(([error, reply]) => {
    if (error) throw error;
    return reply;
  });
}
