// Times `drover plan` in fresh processes, on generated clusters or on the snapshots given.
import { spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { Command } from "commander";
import { NOW } from "../test/support/objects.js";
import { generateCluster, PROFILES } from "./cluster.js";
import { plotTimes } from "./plot.js";

const program = new Command("npm run bench --")
  .argument("[snapshots...]", "clusters in any form that plan reads, in place of generated ones")
  .option("--instance-types <file>", "the snapshots' catalogue")
  .option("--now <time>", "the time at which to plan them", NOW.toISOString())
  .option("--nodes <count...>", "sizes to generate", ["100", "1000", "5000"])
  .option("--seed <number>", "the generator's seed", Number, 1)
  .option("--runs <count>", "each figure is the median of this many", Number, 3)
  .option("--until-stable", "plan every round, not only the first")
  .option("--plot <file>", "write an SVG of the time for verdicts against cluster size")
  .option("--baseline <file>", 'adds Karpenter to the plot, from {"verdicts": [{profile, nodes, cpuMs, extrapolated}]}')
  .parse();
const options = program.opts();

const DROVER = join(import.meta.dirname, "../bin/drover.js");
const REPORT_MEMORY =
  "data:text/javascript,process.on('exit',()=>fs.writeSync(3,`${process.resourceUsage().maxRSS}`));import fs from 'node:fs'";
const scratch = mkdtempSync(join(tmpdir(), "drover-bench-"));
process.on("exit", () => rmSync(scratch, { recursive: true }));
const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

function planOnce(snapshot, catalogue) {
  const flags = [`--now=${options.now}`, "--output=json"];
  if (catalogue) flags.push(`--instance-types=${catalogue}`);
  if (options.untilStable) flags.push("--until-stable");
  const { status, output } = spawnSync(
    process.execPath,
    ["--import", REPORT_MEMORY, DROVER, "plan", snapshot, ...flags],
    {
      stdio: ["ignore", "pipe", "inherit", "pipe"],
      maxBuffer: Infinity,
    },
  );
  if (status !== 0) process.exit(status ?? 1);
  return { ...JSON.parse(output[1]), peakMiB: Math.round(Number(output[3]) / 1024) };
}

function measure(name, snapshot, catalogue) {
  const plans = Array.from({ length: options.runs }, () => planOnce(snapshot, catalogue));
  const [{ nodes, cost, commands }] = plans;
  const timing = (stage) => median(plans.map(({ timings }) => timings[stage]));
  return {
    name,
    nodes: nodes.length,
    readMs: timing("readMs"),
    verdictsMs: timing("verdictsMs"),
    planMs: timing("planMs"),
    peakMiB: median(plans.map(({ peakMiB }) => peakMiB)),
    "$/h": `${cost.before?.toFixed(2)} to ${cost.after?.toFixed(2)}`,
    evictions: commands.reduce((sum, { moves }) => sum + moves.length, 0),
    rounds: commands.at(-1)?.round ?? 0,
  };
}

function measureGenerated(profile, nodes) {
  const { objects, instanceTypes } = generateCluster({ nodes, profile, seed: options.seed });
  const [snapshot, catalogue] = [join(scratch, "cluster.json"), join(scratch, "types.json")];
  writeFileSync(snapshot, JSON.stringify({ apiVersion: "v1", kind: "List", items: objects }));
  writeFileSync(catalogue, JSON.stringify(instanceTypes));
  return measure(profile, snapshot, catalogue);
}

/** `tight-1000.json` and `tight-5000.json` are one line of the plot. */
const seriesOf = (file) => basename(file).replace(/-?\d*\..*/, "");

const rows =
  program.args.length > 0
    ? program.args.map((file) => measure(seriesOf(file), file, options.instanceTypes))
    : Object.keys(PROFILES).flatMap((profile) =>
        options.nodes.map((nodes) => measureGenerated(profile, Number(nodes))),
      );
console.table(rows);

if (options.plot) {
  const theirs = options.baseline ? JSON.parse(readFileSync(options.baseline, "utf8")).verdicts : [];
  const points = [
    ...theirs.map(({ profile, nodes, cpuMs, extrapolated }) => ({
      tool: "Karpenter",
      name: profile,
      nodes,
      ms: cpuMs,
      extrapolated,
    })),
    ...rows.map(({ name, nodes, verdictsMs }) => ({ tool: "drover", name, nodes, ms: verdictsMs })),
  ];
  writeFileSync(options.plot, plotTimes(points));
}
