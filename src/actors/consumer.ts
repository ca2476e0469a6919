import { DelayedError, type Job, WaitingError, Worker } from "bullmq";
import type { Logger } from "pino";
import type { QueueMetrics } from "./queue-metrics.js";
import type { RedisClient } from "./redis.js";
import { settlesWithin } from "./waiting.js";

export const JOB_FORMAT = 1;

/** What a handler is given for one run. */
export interface Run {
  /** Fires at the timeout, when the job's lock is lost, and when the replica stops. Pass it to all that waits. */
  signal: AbortSignal;
  log: Logger;
}

class TimeoutError extends Error {
  override readonly name = "TimeoutError";
}

export class RefusedJobError extends Error {
  override readonly name = "RefusedJobError";
}

class HandBack extends Error {}

/** A handler gets this long to act on its signal before its slot is taken from it. */
const ABORT_GRACE_MS = 1000;
/** One stall is a dead replica. More suggest that the job itself is what kills them. */
const SUSPECT_AFTER_STALLS = 3;

interface ConsumerOptions {
  queue: string;
  connection: RedisClient;
  prefix: string;
  concurrency: number;
  lockMs: number;
  keptJobs: number;
  log: Logger;
  metrics: QueueMetrics;
  onError: (error: Error) => void;
}

/** Runs a handler under a timeout, with metrics. Whatever it throws should be left to reach the consumer. */
export type Attempt = <Result>(timeoutMs: number, log: Logger, work: (run: Run) => Promise<Result>) => Promise<Result>;

export type Processor = (job: Job<Record<string, unknown>>, attempt: Attempt) => Promise<string>;

/** Whether an error ends a job as failed, as opposed to putting it back in its queue. */
export function isFailure(error: unknown): boolean {
  return !(error instanceof HandBack || error instanceof DelayedError);
}

/** One queue's BullMQ worker, with what BullMQ lacks: timeouts, format versions, and handing jobs back. */
export class Consumer {
  readonly #worker: Worker;
  readonly #options: ConsumerOptions;
  readonly #running = new Set<AbortController>();
  #accepting = false;

  constructor(options: ConsumerOptions, processor: Processor) {
    const { queue, connection, prefix, concurrency, lockMs, keptJobs, onError } = options;
    this.#options = options;
    // BullMQ passes the signal only to a function that declares all three parameters.
    this.#worker = new Worker(queue, (job, _token, lockLost) => this.#process(job, processor, lockLost), {
      connection,
      prefix,
      concurrency,
      autorun: false,
      lockDuration: lockMs,
      stalledInterval: Math.ceil(lockMs / 4),
      // A job that BullMQ failed for stalling would take the wake-ups that it had absorbed with it.
      maxStalledCount: 1_000_000,
      runRetryDelay: 500,
      removeOnComplete: { count: keptJobs },
      removeOnFail: { count: keptJobs },
    });
    this.#worker.on("error", onError);
    this.#worker.on("lockRenewalFailed", (ids) => ids.forEach((id) => this.#worker.cancelJob(id)));
  }

  /** A consumer that stops accepting also hands back what it is running. */
  setAccepting(accepting: boolean): void {
    if (accepting === this.#accepting) return;
    this.#accepting = accepting;
    (accepting ? this.#worker.resume() : this.#worker.pause(true)).catch(this.#options.onError);
    if (!accepting) this.#handBack("the replica takes no work");
  }

  /** Takes no more jobs, lets the running ones finish within the grace, and hands back the rest. */
  async close(graceMs: number): Promise<void> {
    const closed = this.#worker.close();
    if (await settlesWithin(closed, graceMs)) return;
    this.#handBack("the replica is stopping");
    if (!(await settlesWithin(closed, 2 * ABORT_GRACE_MS))) void this.#worker.disconnect().catch(() => undefined);
  }

  #handBack(why: string): void {
    for (const run of this.#running) run.abort(new HandBack(why));
  }

  async #process(job: Job<unknown>, processor: Processor, lockLost?: AbortSignal): Promise<string> {
    const { queue, log, metrics } = this.#options;
    try {
      // A paused worker still takes the job that it was already waiting for.
      if (!this.#accepting) throw new HandBack();
      if (!hasOurFormat(job)) throw new RefusedJobError(`not a job of format version ${JOB_FORMAT}`);
      return await processor(job, (timeoutMs, runLog, work) => this.#attempt(job, timeoutMs, runLog, work, lockLost));
    } catch (error) {
      if (error instanceof RefusedJobError) {
        metrics.runs.labels(queue, "refused").inc();
        log.error({ job: job.id }, `refused a job and left it among the failed: ${error.message}`);
      }
      if (!(error instanceof HandBack)) throw error instanceof Error ? error : new Error(String(error));
      await job.moveToWait(job.token);
      throw new WaitingError();
    }
  }

  async #attempt<Result>(
    job: Job<unknown>,
    timeoutMs: number,
    log: Logger,
    work: (run: Run) => Promise<Result>,
    lockLost?: AbortSignal,
  ): Promise<Result> {
    const { queue, metrics } = this.#options;
    const run = new AbortController();
    const { signal } = run;
    const timer = setTimeout(() => run.abort(new TimeoutError(`timed out after ${timeoutMs} ms`)), timeoutMs);
    const onLockLost = (): void => run.abort(new Error("the job's lock was lost"));
    lockLost?.addEventListener("abort", onLockLost);
    this.#running.add(run);
    metrics.wait.labels(queue).observe(Math.max(0, Date.now() - job.timestamp - (job.opts.delay ?? 0)) / 1000);
    const stopClock = metrics.duration.labels(queue).startTimer();
    try {
      if (job.stalledCounter >= SUSPECT_AFTER_STALLS) {
        throw new Error(`${job.stalledCounter} replicas died or froze while running this job`);
      }
      const result = await Promise.race([work({ signal, log }), abandoned(signal)]);
      metrics.runs.labels(queue, "completed").inc();
      return result;
    } catch (error) {
      const cause: unknown = signal.aborted ? signal.reason : error;
      metrics.runs.labels(queue, isFailure(cause) ? "failed" : "handed_back").inc();
      if (cause instanceof TimeoutError) metrics.timeouts.labels(queue).inc();
      throw cause;
    } finally {
      stopClock();
      clearTimeout(timer);
      lockLost?.removeEventListener("abort", onLockLost);
      this.#running.delete(run);
    }
  }
}

function hasOurFormat(job: Job<unknown>): job is Job<Record<string, unknown>> {
  return (job.data as { version?: unknown } | null | undefined)?.version === JOB_FORMAT;
}

function abandoned(signal: AbortSignal): Promise<never> {
  return new Promise((_resolve, reject) => {
    signal.addEventListener("abort", () => setTimeout(() => reject(signal.reason as Error), ABORT_GRACE_MS).unref());
  });
}
