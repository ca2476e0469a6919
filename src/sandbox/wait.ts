import { setTimeout as sleep } from "node:timers/promises";

const patienceMs = 120_000;

export async function waitUntil(what: string, condition: () => boolean | Promise<boolean>): Promise<void> {
  const deadline = Date.now() + patienceMs;
  for (let pauseMs = 10; !(await condition()); pauseMs = Math.min(pauseMs * 1.5, 200)) {
    if (Date.now() > deadline) throw new Error(`Gave up after ${patienceMs / 1000} s waiting until ${what}`);
    await sleep(pauseMs);
  }
}
