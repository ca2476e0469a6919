import { setTimeout as sleep } from "node:timers/promises";

/**
 * Runs `check` until it neither throws nor returns `false`, and resolves with its result.
 * When time is up, fails with the last error, so that the message shows what was seen.
 */
export async function eventually(check, { timeout = 30_000, interval = 50 } = {}) {
  const deadline = Date.now() + timeout;
  for (;;) {
    try {
      const result = await check();
      if (result === false) throw new Error(`Still false after ${timeout} ms: ${check}`);
      return result;
    } catch (error) {
      if (Date.now() >= deadline) throw error;
    }
    await sleep(interval);
  }
}
