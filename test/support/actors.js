import { pino } from "pino";
import { Registry } from "prom-client";
import { Actors } from "#src/actors/actors.js";

const open = new Set();

/**
 * One replica's actors in this process, with short delays. `redis` has a `port`; `options.redis` adds to the address.
 * Call `actors.start()` once its queues are served, and `closeActors` after each test.
 */
export async function connectActors(redis, options = {}) {
  const logs = [];
  const metrics = new Registry();
  const actors = await Actors.connect(
    {
      keyPrefix: "drover:test",
      log: pino({}, { write: (line) => logs.push(JSON.parse(line)) }),
      metrics,
      pools: [],
      sharedSettings: {},
      lockMs: 2000,
      retry: { firstMs: 20, maxMs: 200 },
      resyncIntervalMs: 600_000,
      keptJobs: 50,
      maxClockSkewMs: 5000,
      ...options,
      redis: { host: "127.0.0.1", port: redis.port, ...options.redis },
    },
    AbortSignal.timeout(30_000),
  );
  open.add(actors);
  return Object.assign(actors, { logs, metrics });
}

export async function closeActors() {
  const closing = [...open].map((actors) => actors.close(0));
  open.clear();
  await Promise.all(closing);
}

/** The sum of a metric's series that have these labels. */
export async function metricValue(registry, name, labels = {}) {
  const { values } = await registry.getSingleMetric(name).get();
  const matching = values.filter((series) => Object.entries(labels).every(([key, is]) => series.labels[key] === is));
  return matching.reduce((sum, { value }) => sum + value, 0);
}

/** A promise that the test settles with `open()`. */
export function gate() {
  let open;
  const opened = new Promise((resolve) => (open = resolve));
  return { opened, open };
}
