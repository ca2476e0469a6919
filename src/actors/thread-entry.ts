import type { ThreadCall, ThreadFunction } from "./threads.js";

export default async function callInThread({ module, input, stopFlag }: ThreadCall): Promise<unknown> {
  const { default: work } = (await import(module)) as { default: ThreadFunction<unknown, unknown> };
  return work(input, () => Atomics.load(stopFlag, 0) !== 0);
}
