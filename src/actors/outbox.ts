import { pause } from "./waiting.js";

const BATCH_SIZE = 500;
const GATHER_MS = 50;
const RETRY_MS = 500;

/**
 * Keys on their way to Redis. A wake-up that Redis would coalesce costs nearly as much as a real one, so repeats are
 * merged here first. A key stays until it has been sent, which bounds memory by the number of keys during an outage.
 */
export class Outbox {
  readonly #keys = new Set<string>();
  readonly #closed = new AbortController();
  #sending: Promise<void> | undefined;

  constructor(
    private readonly send: (keys: string[]) => Promise<void>,
    private readonly onError: (error: Error) => void,
  ) {}

  /** False if the key was already waiting here. */
  add(key: string): boolean {
    if (this.#keys.has(key)) return false;
    this.#keys.add(key);
    this.#sending ??= this.#sendAll();
    return true;
  }

  /** Settles once every key added so far is in Redis. */
  async flush(): Promise<void> {
    await this.#sending;
  }

  close(): void {
    this.#closed.abort();
  }

  async #sendAll(): Promise<void> {
    const { signal } = this.#closed;
    await pause(0);
    while (this.#keys.size > 0 && !signal.aborted) {
      const batch = this.#takeBatch();
      try {
        await this.send(batch);
        if (batch.length < BATCH_SIZE) await pause(GATHER_MS, signal);
      } catch (error) {
        for (const key of batch) this.#keys.add(key);
        this.onError(error as Error);
        await pause(RETRY_MS, signal);
      }
    }
    this.#sending = undefined;
  }

  #takeBatch(): string[] {
    const batch: string[] = [];
    for (const key of this.#keys) {
      this.#keys.delete(key);
      if (batch.push(key) === BATCH_SIZE) break;
    }
    return batch;
  }
}
