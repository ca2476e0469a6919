// Loaded into a replica with --import. Each thread keeps the size of its heap in a file: /metrics has only the main one's.
import { renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { getHeapSpaceStatistics, getHeapStatistics } from "node:v8";
import { threadId } from "node:worker_threads";

const REPORT_EVERY_MS = 500;
const file = join(process.env.REPLICA_DIRECTORY, `${threadId}`);

setInterval(() => {
  const { used_heap_size: used, total_physical_size: resident } = getHeapStatistics();
  const code = getHeapSpaceStatistics().find(({ space_name: name }) => name === "code_space").space_used_size;
  writeFileSync(`${file}.new`, JSON.stringify({ threadId, used, resident, code }));
  renameSync(`${file}.new`, `${file}.json`);
}, REPORT_EVERY_MS).unref();

process.on("worker", (thread) => {
  const report = join(process.env.REPLICA_DIRECTORY, `${thread.threadId}.json`);
  thread.once("exit", () => rmSync(report, { force: true }));
});
