import { Piscina } from "piscina";

/** The default export of a module that runs in a thread. Its module-level state lasts until the thread is killed. */
export type ThreadFunction<Input, Output> = (input: Input, shouldStop: () => boolean) => Output | Promise<Output>;

export interface ThreadCall {
  module: string;
  input: unknown;
  /** Becomes non-zero when the function should return what it has. */
  stopFlag: Int32Array;
}

const IDLE_LIFE_MS = 600_000;

/** CPU-bound work, kept off the main thread, where it would hold up the renewal of locks. Threads start on demand. */
export class Threads {
  readonly #pool: Piscina<ThreadCall, unknown>;

  constructor(count: number, onError: (error: Error) => void) {
    this.#pool = new Piscina({
      filename: new URL("./thread-entry.js", import.meta.url).href,
      minThreads: 0,
      maxThreads: count,
      idleTimeout: IDLE_LIFE_MS,
      // A thread that blocks between tasks has no event loop, on which V8 would give its garbage back.
      atomics: "disabled",
    });
    this.#pool.on("error", onError);
  }

  /**
   * At `deadline` the function's `shouldStop` turns true. When `signal` fires, its thread is killed, and the result
   * and the thread's state are lost. `input` is copied, but for any SharedArrayBuffer in it.
   */
  async run<Output>(module: URL, input: unknown, until: { deadline?: Date; signal: AbortSignal }): Promise<Output> {
    const { deadline, signal } = until;
    const stopFlag = new Int32Array(new SharedArrayBuffer(Int32Array.BYTES_PER_ELEMENT));
    if (deadline && +deadline <= Date.now()) stopFlag[0] = 1;
    const timer = deadline && setTimeout(() => Atomics.store(stopFlag, 0, 1), Math.max(0, +deadline - Date.now()));
    try {
      return (await this.#pool.run({ module: module.href, input, stopFlag }, { signal })) as Output;
    } finally {
      clearTimeout(timer);
    }
  }

  close(): Promise<void> {
    return this.#pool.destroy();
  }
}
