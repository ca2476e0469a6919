import { reportOn } from "../../advice/report.js";
import type { Settings } from "../../config/schema.js";
import { readPlanInput } from "../input/plan-input.js";
import type { PlanningOptions } from "../input/planning-options.js";
import { writeJson } from "../json.js";
import { withProgress } from "../progress.js";
import { writeLines, writeRemarks } from "../terminal.js";
import { showingProgress } from "./progress.js";
import { tuneForOneRun } from "./v8-settings.js";

export interface PlanOptions extends PlanningOptions {
  output: "table" | "json" | "html";
  untilStable?: boolean;
  karpenter?: boolean;
  all?: boolean;
}

export async function runPlan(files: string[], options: PlanOptions, settings: Settings): Promise<void> {
  tuneForOneRun();
  const { output, all, karpenter } = options;
  const untilStable = options.untilStable ?? karpenter ?? false;
  const { input, report, warnings } = await withProgress(async (show) => {
    const start = performance.now();
    const { input, whatIf, warnings, notes } = await readPlanInput(files, options, settings, show);
    const readMs = Math.ceil(performance.now() - start);
    const onProgress = showingProgress(show);
    const report = reportOn(input, { untilStable, karpenter, whatIf, notes: [...warnings, ...notes], onProgress });
    return { input, warnings, report: { ...report, timings: { ...report.timings, readMs } } };
  });

  if (output === "json") {
    writeRemarks(warnings);
    return writeJson(report);
  }
  if (output === "html") {
    const { savedPage } = await import("../../http/saved-page.js");
    return console.log(await savedPage(input, report, { untilStable }));
  }
  const { planTable } = await import("./table.js");
  writeLines(process.stdout, planTable(input, report, { untilStable, all }));
}
