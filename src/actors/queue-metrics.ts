import type { Queue } from "bullmq";
import { Counter, Gauge, Histogram, type Registry } from "prom-client";
import { settlesWithin } from "./waiting.js";

const SECONDS = [0.005, 0.025, 0.1, 0.25, 1, 2.5, 10, 30, 60, 180];
const STATES = ["waiting", "delayed", "active", "failed"] as const;
const SCRAPE_PATIENCE_MS = 2000;

/** Depth belongs to the queue, and every replica reports the same; the rest counts one replica's work. */
export class QueueMetrics {
  readonly wait: Histogram<"queue">;
  readonly duration: Histogram<"queue">;
  readonly runs: Counter<"queue" | "outcome">;
  readonly retries: Counter<"queue">;
  readonly timeouts: Counter<"queue">;
  readonly wakes: Counter<"queue">;
  readonly coalesced: Counter<"queue">;
  readonly #queues: Queue[] = [];

  constructor(registry: Registry) {
    const common = { registers: [registry], labelNames: ["queue"] as const };
    const counter = (name: string, help: string): Counter<"queue"> =>
      new Counter({ ...common, name: `drover_queue_${name}_total`, help });
    const histogram = (name: string, help: string): Histogram<"queue"> =>
      new Histogram({ ...common, name: `drover_queue_${name}_seconds`, help, buckets: SECONDS });

    this.wait = histogram(
      "wait",
      "Time from when a job was first due until it started, any further debouncing included.",
    );
    this.duration = histogram("work_duration", "Time that a run took.");
    this.retries = counter("retries", "Runs that failed and were put off for another try.");
    this.timeouts = counter("timeouts", "Runs that reached their timeout or deadline.");
    this.wakes = counter("wakes", "Wake-ups asked for.");
    this.coalesced = counter("coalesced", "Wake-ups that joined a run which was already waiting or going on.");
    this.runs = new Counter({
      name: "drover_queue_runs_total",
      help: "Runs by outcome: completed, failed, refused or handed_back.",
      labelNames: ["queue", "outcome"],
      registers: [registry],
    });
    const depth: Gauge<"queue" | "state"> = new Gauge({
      name: "drover_queue_depth",
      help: "Jobs in a queue by state. Absent while Redis cannot be read.",
      labelNames: ["queue", "state"],
      registers: [registry],
      collect: () => this.#measure(depth),
    });
  }

  /** Series start at zero, so that a rate over the first increment is right. */
  track(queue: Queue): void {
    this.#queues.push(queue);
    for (const counter of [this.retries, this.timeouts, this.wakes, this.coalesced]) counter.labels(queue.name).inc(0);
    for (const outcome of ["completed", "failed"]) this.runs.labels(queue.name, outcome).inc(0);
  }

  async #measure(depth: Gauge<"queue" | "state">): Promise<void> {
    depth.reset();
    const readings = this.#queues.map(async (queue) => {
      const counts = await queue.getJobCounts(...STATES);
      for (const state of STATES) depth.labels(queue.name, state).set(counts[state] ?? 0);
    });
    await settlesWithin(Promise.allSettled(readings), SCRAPE_PATIENCE_MS);
  }
}
