import { setTimeout as sleep } from "node:timers/promises";

/** Waits for `ms`, or less if the signal fires. Never rejects. */
export async function pause(ms: number, signal?: AbortSignal): Promise<void> {
  await sleep(Math.max(0, ms), undefined, { signal }).catch(() => undefined);
}

/** Whether the work ended, well or badly, within `ms`. It is left running otherwise. */
export async function settlesWithin(work: Promise<unknown>, ms: number): Promise<boolean> {
  const done = new AbortController();
  const stopWaiting = (): void => done.abort();
  void work.then(stopWaiting, stopWaiting);
  await pause(ms, done.signal);
  return done.signal.aborted;
}
