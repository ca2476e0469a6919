// Runs as a process of its own. Its standard input closes however the parent dies, SIGKILL included.
import { rmSync } from "node:fs";
import { createInterface } from "node:readline";
import type { Leftovers } from "./reaper.js";

let leftovers: Leftovers = { pids: [], directories: [] };
for await (const line of createInterface({ input: process.stdin })) leftovers = JSON.parse(line) as Leftovers;

for (const pid of leftovers.pids) {
  try {
    process.kill(pid, "SIGKILL");
  } catch {
    // It has exited by itself.
  }
}
for (const directory of leftovers.directories) rmSync(directory, { recursive: true, force: true, maxRetries: 10 });
