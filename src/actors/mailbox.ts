import { randomBytes } from "node:crypto";
import { DelayedError, type Job, type JobsOptions } from "bullmq";
import { backOffDelay } from "./back-off.js";
import { type Attempt, isFailure, JOB_FORMAT, RefusedJobError, type Run } from "./consumer.js";
import type { Next } from "./next.js";
import { Outbox } from "./outbox.js";
import type { QueueHost } from "./queue-host.js";
import { repliesOf } from "./store.js";

/** When a wake-up becomes a run. Senders and handlers both need it. */
export interface Delivery {
  /** Wait for `quietMs` without a wake-up, but no longer than `maxWaitMs` after the first. Timers do not wait. */
  debounce?: { quietMs: number; maxWaitMs: number };
  /** The least time from the end of a key's run to the start of its next. */
  coolDownMs?: number;
}

interface MailboxLimits {
  concurrency: number;
  timeoutMs: number;
  /** The field under which `run.log` names the key. */
  logField?: string;
}

/** An error is logged and shown in Bull Board, and the key runs again after a growing delay. */
export type MailboxHandler = (key: string, run: Run) => Promise<Next>;

const FORGET_FAILURES_MS = 3_600_000;

/**
 * Keys that each run one at a time. Wake-ups coalesce, and one that comes during a run gives one more run.
 *
 * A key has two deduplication ids, one for its run and one for its timer. A timer only ever adds a run, so a far
 * timer cannot swallow a wake-up. Exclusion is a lock that a frozen replica can outlive: it saves work, and
 * handlers must not rely on it for safety.
 */
export class Mailbox {
  readonly #host: QueueHost;
  readonly #delivery: Delivery;
  readonly #outbox: Outbox;
  readonly #sender = randomBytes(4).toString("hex");
  #sent = 0;

  constructor(host: QueueHost, delivery: Delivery) {
    this.#host = host;
    this.#delivery = delivery;
    this.#outbox = new Outbox((keys) => this.#addRuns(keys, delivery.debounce), host.onError);
  }

  /** Returns at once. The key is kept, and sent again, until Redis takes it. */
  wake(key: string): void {
    const { metrics, queue } = this.#host;
    metrics.wakes.labels(queue.name).inc();
    if (!this.#outbox.add(key)) metrics.coalesced.labels(queue.name).inc();
  }

  /** Settles once every wake-up so far is in Redis. */
  flush(): Promise<void> {
    return this.#outbox.flush();
  }

  /**
   * Due times come from the clock of whoever set them, and a delayed run absorbs its key's wake-ups, so a clock that
   * was ahead would hold keys up. An early run does no harm: it sets its timer again.
   */
  runDelayedNow(): Promise<void> {
    return this.#host.queue.promoteJobs();
  }

  serve(limits: MailboxLimits, handler: MailboxHandler): void {
    this.#host.consume(limits.concurrency, async (job, attempt) => {
      const { kind, key } = job.data;
      if (typeof key !== "string" || (kind !== "run" && kind !== "timer")) {
        throw new RefusedJobError("neither the run nor the timer of a key");
      }
      try {
        if (kind === "run") return await this.#run(job, key, limits, handler, attempt);
        await this.#addRuns([key]);
        return `woke ${key}`;
      } catch (error) {
        if (error instanceof Retrying) throw error.cause;
        // Redis refused the bookkeeping, so nothing there will bring the key back.
        if (isFailure(error)) this.#outbox.add(key);
        throw error;
      }
    });
  }

  close(): void {
    this.#outbox.close();
  }

  async #run(job: Job, key: string, limits: MailboxLimits, handler: MailboxHandler, attempt: Attempt): Promise<string> {
    const { store, metrics, queue, retry } = this.#host;
    const { coolDownMs, debounce } = this.#delivery;
    const log = this.#host.log.child({ [limits.logField ?? "key"]: key });

    const coolingMs = coolDownMs ? await store.redis.pttl(this.#note("cool", key)) : 0;
    if (coolingMs > 0) {
      await job.moveToDelayed(Date.now() + coolingMs, job.token);
      throw new DelayedError();
    }
    if (debounce) await store.redis.del(this.#note("first", key));

    const failuresKey = this.#note("failures", key);
    const ending = store.redis.pipeline();
    if (coolDownMs) ending.set(this.#note("cool", key), 1, "PX", coolDownMs);

    let next: Next;
    try {
      next = await attempt(limits.timeoutMs, log, (run) => handler(key, run));
    } catch (error) {
      if (!isFailure(error)) throw error;
      const replies = await repliesOf(ending.incr(failuresKey).pexpire(failuresKey, FORGET_FAILURES_MS));
      const failures = Number(replies.at(-2));
      const retryInMs = backOffDelay(failures, retry);
      log.warn({ err: error, failures, retryInMs }, "run failed");
      metrics.retries.labels(queue.name).inc();
      await this.#setTimer(key, retryInMs);
      throw new Retrying("", { cause: error });
    }
    await Promise.all([
      repliesOf(ending.del(failuresKey)),
      next.wakeAt && this.#setTimer(key, next.wakeAt.getTime() - Date.now()),
    ]);
    return next.wakeAt ? `${next.summary}; next run at ${next.wakeAt.toISOString()}` : next.summary;
  }

  async #setTimer(key: string, delayMs: number): Promise<void> {
    await this.#host.queue.add(
      `timer ${key}`,
      { version: JOB_FORMAT, kind: "timer", key },
      {
        delay: Math.max(1, Math.ceil(delayMs)),
        deduplication: { id: `timer/${key}`, replace: true, keepLastIfActive: true },
        removeOnComplete: true,
      },
    );
  }

  async #addRuns(keys: string[], debounce?: Delivery["debounce"]): Promise<void> {
    const { queue, metrics } = this.#host;
    const jobs = await Promise.all(
      keys.map(async (key) => {
        const { delay, reschedule } = await this.#timing(key, debounce);
        // The id is unique and deduplicates nothing. A different one in the answer shows that the job was coalesced.
        const opts: JobsOptions = {
          jobId: `${this.#sender}-${++this.#sent}`,
          delay,
          deduplication: { id: `run/${key}`, keepLastIfActive: true, reschedule },
        };
        return { name: `run ${key}`, data: { version: JOB_FORMAT, kind: "run", key }, opts };
      }),
    );
    const added = await queue.addBulk(jobs);
    metrics.coalesced.labels(queue.name).inc(added.filter(({ id }, at) => id !== jobs[at]?.opts.jobId).length);
  }

  /** The age of a burst is read off a key's expiry, so that replicas need not agree on the time. */
  async #timing(key: string, debounce: Delivery["debounce"]): Promise<{ delay: number; reschedule: boolean }> {
    const { redis } = this.#host.store;
    const coolingMs = this.#delivery.coolDownMs ? Math.max(0, await redis.pttl(this.#note("cool", key))) : 0;
    if (!debounce?.quietMs) return { delay: coolingMs, reschedule: false };

    const { quietMs, maxWaitMs } = debounce;
    const first = this.#note("first", key);
    const lifeMs = 2 * maxWaitMs + 1000;
    const [, leftMs] = await repliesOf(redis.pipeline().set(first, 1, "PX", lifeMs, "NX").pttl(first));
    const burstAgeMs = lifeMs - Number(leftMs);
    return { delay: Math.max(Math.min(quietMs, maxWaitMs), coolingMs), reschedule: burstAgeMs + quietMs <= maxWaitMs };
  }

  #note(what: "cool" | "first" | "failures", key: string): string {
    return this.#host.store.key(`${this.#host.queue.name}/${what}/${key}`);
  }
}

/** A handler's error, once its retry is safely in Redis. */
class Retrying extends Error {}
