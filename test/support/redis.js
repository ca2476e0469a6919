import { Redis } from "ioredis";
import { startRedis } from "#src/sandbox/redis.js";

/**
 * Gives the enclosing `describe` a Redis of its own, running and empty at the start of each test.
 * The result has `url`, `port` and `server` once the hooks have run.
 */
export function useRedis(options) {
  const redis = {};
  before(async () => Object.assign(redis, await startRedis(options)));
  beforeEach(async () => {
    redis.server.thaw();
    await redis.server.start();
    const client = new Redis(redis.url);
    await client.flushall().finally(() => client.disconnect());
  });
  after(() => redis.close?.());
  return redis;
}
