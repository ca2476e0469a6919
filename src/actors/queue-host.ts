import type { Queue } from "bullmq";
import type { Logger } from "pino";
import type { BackOff } from "./back-off.js";
import type { Processor } from "./consumer.js";
import type { QueueMetrics } from "./queue-metrics.js";
import type { Store } from "./store.js";

/** What a mailbox or a fan-out is given of the replica that it lives in. */
export interface QueueHost {
  queue: Queue;
  store: Store;
  log: Logger;
  metrics: QueueMetrics;
  retry: BackOff;
  consume: (concurrency: number, processor: Processor) => void;
  /** For a fault of Redis that the caller will outlast. */
  onError: (error: Error) => void;
}
