import { PASS_KEY } from "../src/pass/keys.js";
import { WatcherMetrics } from "../src/watcher/metrics.js";
import { Watcher, type WatcherOptions } from "../src/watcher/watcher.js";
import type { Replica } from "./replica.js";

export function start({ settings, kube, store, log, metrics: registry, actors, queues, readiness }: Replica): void {
  const metrics = new WatcherMetrics(registry);
  const wake: WatcherOptions["wake"] = {
    marking: (nodeClaim) => queues.marking.wake(nodeClaim),
    rendering: (pool) => queues.rendering.wake(pool),
    consolidation: () => queues.consolidation.wake(PASS_KEY),
    disruption: (key) => queues.disruption.wake(key),
  };
  const options = { kube, store, log, metrics, wake, snapshotIntervalMs: settings.snapshotInterval };

  let watcher: Watcher | undefined;
  readiness(() => watcher?.fault);
  actors.lease("watcher", async (signal) => {
    const term = (watcher = new Watcher(options, signal));
    actors.onResync(() => term.resync(), signal);
    metrics.setLeading(true);
    try {
      await term.run();
    } finally {
      if (watcher === term) {
        watcher = undefined;
        metrics.setLeading(false);
      }
    }
  });
}
