import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Command } from "commander";
import { judgeQuarters } from "./memory-levels.js";
import { command } from "./redis-pair.js";
import { runTrial, wholeNumber, withCommonOptions } from "./trial.js";

const SAMPLE_EVERY_MS = 2000;
const MIB = 2 ** 20;

const options = withCommonOptions(new Command("npm run soak --"))
  .description("Runs replicas under churn, and checks that memory stays flat. See docs/reliability.md.")
  .option("--minutes <number>", "how long to run", wholeNumber, 20)
  .parse()
  .opts();

const figure = (text, name) => Number(new RegExp(`^${name}[ :](\\d+)`, "m").exec(text)[1]);

const heapsOf = ({ directory }) =>
  readdirSync(directory)
    .filter((file) => file.endsWith(".json"))
    .map((file) => JSON.parse(readFileSync(join(directory, file), "utf8")));

async function sample({ replicas, redis }) {
  const master = await redis.master();
  // The whole of used_memory would include the standby's backlog, which fills up whatever we store.
  const readings = { "Redis data, MiB": figure(await command(master, "INFO", "memory"), "used_memory_dataset") / MIB };
  readings["Redis keys"] = await command(master, "DBSIZE");
  for (const replica of replicas) {
    const resident = figure(await (await replica.get("/metrics")).text(), "process_resident_memory_bytes") / MIB;
    const heaps = heapsOf(replica);
    const total = (field, of) => of.reduce((sum, heap) => sum + heap[field], 0) / MIB;
    const threads = heaps.filter(({ threadId }) => threadId > 0);
    readings[`${replica.name} main heap, MiB`] = total("used", heaps) - total("used", threads);
    readings[`${replica.name} threads' heaps, MiB`] = total("used", threads);
    readings[`${replica.name} machine code in those, MiB`] = total("code", threads);
    readings[`${replica.name} outside the heaps, MiB`] = resident - total("resident", heaps);
    readings[`${replica.name} peak resident, MiB`] = resident;
  }
  return readings;
}

async function soak(stage, say) {
  const samples = [];
  const end = Date.now() + options.minutes * 60_000;
  const probe = async () => {
    while (Date.now() < end) {
      const slowest = Math.max(...Object.values(await stage.probes.measure()));
      if (slowest === Infinity) stage.observer.report("work goes on", "a probe was never answered");
    }
  };
  const probing = probe();
  while (Date.now() < end) {
    await sample(stage).then(
      (readings) => samples.push(readings),
      (error) => say(`no sample: ${error.message}`),
    );
    await sleep(SAMPLE_EVERY_MS);
  }
  await probing;

  const table = {};
  for (const name of Object.keys(samples[0])) {
    const { levels, grew } = judgeQuarters(
      name,
      samples.map((readings) => readings[name]),
    );
    table[name] = Object.fromEntries(levels.map((level, at) => [`quarter ${at + 1}`, +level.toFixed(2)]));
    const [, , before, after] = levels;
    if (grew) stage.observer.report("flat memory", `${name} grew from ${before.toFixed(1)} to ${after.toFixed(1)}`);
  }
  console.table(table);
}

await runTrial({ ...options, preload: "heap-report.js" }, soak);
