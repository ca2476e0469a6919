import { searchHandler } from "../src/pass/shards.js";
import type { Replica } from "./replica.js";

export function start({ settings, queues, blobs, threads }: Replica): void {
  queues.multiNode.serve({ concurrency: settings.multiNodeConcurrency }, searchHandler(blobs, threads));
}
