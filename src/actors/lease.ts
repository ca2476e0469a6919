import type { Logger } from "pino";
import type { Store } from "./store.js";
import { pause, settlesWithin } from "./waiting.js";

/** A holder whose key has vanished takes it again, so a flush need not move the lease. */
const TAKE_OR_EXTEND = `
  local holder = redis.call("GET", KEYS[1])
  if holder == ARGV[1] then return redis.call("PEXPIRE", KEYS[1], ARGV[2]) end
  if holder then return 0 end
  redis.call("SET", KEYS[1], ARGV[1], "PX", ARGV[2])
  return 1`;

const RELEASE = `if redis.call("GET", KEYS[1]) == ARGV[1] then redis.call("DEL", KEYS[1]) end`;

const WIND_DOWN_MS = 2000;

/** Starts when the lease is won, and must stop when the signal fires. If it throws, the lease is given up. */
export type LeaseTask = (signal: AbortSignal) => Promise<void>;

interface LeaseOptions {
  name: string;
  holder: string;
  durationMs: number;
  store: Store;
  log: Logger;
  mayHold: () => boolean;
  onError: (error: Error) => void;
}

/** Runs a task on one replica at a time. A frozen holder learns late that it has lost, so two may overlap briefly. */
export class Lease {
  readonly #options: LeaseOptions;
  readonly #closed = new AbortController();
  readonly #task: LeaseTask;
  #contending: Promise<void> | undefined;
  #term: { ended: AbortController; task: Promise<void>; expiry: NodeJS.Timeout } | undefined;

  constructor(options: LeaseOptions, task: LeaseTask) {
    this.#options = options;
    this.#task = task;
  }

  get name(): string {
    return this.#options.name;
  }

  get held(): boolean {
    return this.#term?.ended.signal.aborted === false;
  }

  contend(): void {
    this.#contending ??= this.#keepContending();
  }

  async close(): Promise<void> {
    this.#closed.abort();
    this.#end("the replica is stopping");
    if (this.#contending) await settlesWithin(this.#contending, 2 * WIND_DOWN_MS);
  }

  async #keepContending(): Promise<void> {
    const { durationMs, mayHold, onError } = this.#options;
    const { signal } = this.#closed;
    while (!signal.aborted) {
      if (!mayHold()) this.#end("the replica takes no work");
      // A round is sat out after giving up, so that another replica has the first chance.
      if (this.#term && !this.held) await this.#release();
      else if (mayHold()) await this.#renew().catch(onError);
      await pause(durationMs / 5, signal);
    }
    if (this.#term) await this.#release();
  }

  async #renew(): Promise<void> {
    const { name, holder, durationMs, store, log } = this.#options;
    const won = await store.redis.eval(TAKE_OR_EXTEND, 1, store.key(`lease/${name}`), holder, durationMs);
    if (!won) return this.#end("another replica holds it");
    if (this.#term) return void this.#term.expiry.refresh();

    log.info({ lease: name }, "took the lease");
    const ended = new AbortController();
    if (this.#closed.signal.aborted) ended.abort();
    const run = async (): Promise<void> => {
      try {
        if (!ended.signal.aborted) await this.#task(ended.signal);
      } catch (error) {
        if (ended.signal.aborted) return;
        log.error({ err: error, lease: name }, "the lease's task failed");
        ended.abort();
      }
    };
    this.#term = { ended, task: run(), expiry: setTimeout(() => this.#end("it could not be renewed"), durationMs) };
  }

  #end(why: string): void {
    if (!this.held) return;
    this.#options.log.info({ lease: this.name }, `gave up the lease: ${why}`);
    this.#term?.ended.abort();
  }

  async #release(): Promise<void> {
    const { name, holder, store, onError } = this.#options;
    if (!this.#term) return;
    clearTimeout(this.#term.expiry);
    await settlesWithin(this.#term.task, WIND_DOWN_MS);
    this.#term = undefined;
    await store.redis.eval(RELEASE, 1, store.key(`lease/${name}`), holder).catch(onError);
  }
}
