import { isFailure, JOB_FORMAT, RefusedJobError, type Run } from "./consumer.js";
import type { QueueHost } from "./queue-host.js";
import { pause } from "./waiting.js";

/** Work that never changes once it is named. */
export interface Shard<Task> {
  /** A hash of all that the answer depends on. Shards with one id run once. */
  id: string;
  /** For Bull Board. */
  name: string;
  /** Small, plain JSON. */
  task: Task;
}

export type Outcome<Answer> =
  | { status: "answered"; answer: Answer }
  | { status: "failed"; message: string }
  /** Not begun by the deadline, or not ended within the grace after it. */
  | { status: "late" };

/** At `deadline` a handler should return what it has. Its signal fires when the grace has passed as well. */
export type ShardHandler<Task, Answer> = (
  task: Task,
  run: Run & { deadline: Date },
) => Promise<{ answer: Answer; summary: string }>;

const ANSWER_LIFE_MS = 30_000;
const FIRST_POLL_MS = 10;
const LONGEST_POLL_MS = 200;

/**
 * Shards spread over the replicas and gathered by a deadline. The gatherer polls, and adds again whatever Redis has
 * lost, so a flush or a failover delays an answer and never strands the caller. An answer is kept beside its job and
 * expires, which leaves the job a result that a person can read.
 */
export class FanOut<Task, Answer> {
  readonly #host: QueueHost;
  readonly #graceMs: number;

  constructor(host: QueueHost, graceMs: number) {
    this.#host = host;
    this.#graceMs = graceMs;
  }

  /** One outcome for each shard, in order. The deadline is absolute: time spent waiting for a worker counts. */
  async gather(shards: Shard<Task>[], until: { deadline: Date; signal: AbortSignal }): Promise<Outcome<Answer>[]> {
    const { queue } = this.#host;
    const deadline = until.deadline.getTime();
    const outcomes = new Map<string, Outcome<Answer>>();
    const open = (): Shard<Task>[] => shards.filter(({ id }) => !outcomes.has(id));
    try {
      await Promise.all(shards.map((shard) => this.#submit(shard, deadline)));
      for (let pollMs = FIRST_POLL_MS; open().length > 0; pollMs = Math.min(pollMs * 1.1, LONGEST_POLL_MS)) {
        await pause(pollMs, until.signal);
        until.signal.throwIfAborted();
        await Promise.all(
          open().map(async (shard) => {
            const outcome = await this.#poll(shard, deadline);
            if (outcome) outcomes.set(shard.id, outcome);
          }),
        );
      }
      return shards.map(({ id }) => outcomes.get(id) ?? { status: "late" });
    } finally {
      // Nobody will read what these answer. BullMQ leaves alone any that is running.
      await Promise.allSettled(open().map(({ id }) => queue.remove(jobIdOf(id))));
    }
  }

  serve({ concurrency }: { concurrency: number }, handler: ShardHandler<Task, Answer>): void {
    const { store, metrics, queue } = this.#host;
    this.#host.consume(concurrency, async (job, attempt) => {
      const { id, task, deadline } = job.data;
      if (typeof id !== "string" || typeof deadline !== "number") throw new RefusedJobError("not a shard");
      const leftMs = Math.min(deadline + this.#graceMs - Date.now(), 2 ** 31 - 1);
      if (leftMs <= 0) return "not begun: nobody waits for it any more";

      const log = this.#host.log.child({ shard: job.name });
      try {
        const { answer, summary } = await attempt(leftMs, log, (run) =>
          handler(task as Task, { ...run, deadline: new Date(deadline) }),
        );
        await store.redis.set(this.#answerKey(id), JSON.stringify({ answer }), "PX", ANSWER_LIFE_MS);
        if (Date.now() >= deadline) {
          metrics.timeouts.labels(queue.name).inc();
          log.info("shard reached its deadline and gave what it had");
        }
        return summary;
      } catch (error) {
        if (isFailure(error)) log.warn({ err: error }, "shard failed");
        throw error;
      }
    });
  }

  /** A finished job would swallow the new one, so it goes first, unless its answer still stands. */
  async #submit({ id, name, task }: Shard<Task>, deadline: number): Promise<void> {
    const { queue, store } = this.#host;
    const state = await queue.getJobState(jobIdOf(id));
    if (await store.redis.exists(this.#answerKey(id))) return;
    if (state === "failed" || state === "completed") await queue.remove(jobIdOf(id));
    await queue.add(name, { version: JOB_FORMAT, id, task, deadline }, { jobId: jobIdOf(id) });
  }

  async #poll(shard: Shard<Task>, deadline: number): Promise<Outcome<Answer> | undefined> {
    const { queue, store, metrics, log } = this.#host;
    const jobId = jobIdOf(shard.id);
    // In this order, since an answer is stored before its job completes.
    const state = await queue.getJobState(jobId);
    const stored = await store.redis.get(this.#answerKey(shard.id));
    if (stored !== null) return { status: "answered", answer: (JSON.parse(stored) as { answer: Answer }).answer };
    if (state === "failed") return { status: "failed", message: (await queue.getJob(jobId))?.failedReason ?? "" };

    if (Date.now() < deadline) {
      if (state === "unknown" || state === "completed") await this.#submit(shard, deadline);
      return undefined;
    }
    if (state === "active") return Date.now() < deadline + this.#graceMs ? undefined : { status: "late" };
    if (state === "waiting" && !(await queue.remove(jobId))) return undefined;
    metrics.timeouts.labels(queue.name).inc();
    log.info({ shard: shard.name }, "no replica began the shard before its deadline");
    return { status: "late" };
  }

  #answerKey(id: string): string {
    return this.#host.store.key(`${this.#host.queue.name}/answer/${JOB_FORMAT}/${id}`);
  }
}

/** BullMQ refuses ids that hold a colon or are numbers, and a few plain words would collide with its own keys. */
function jobIdOf(id: string): string {
  return `shard-${encodeURIComponent(id)}`;
}
