import { type Command, Option } from "commander";
import { PLANNER_KEYS } from "../config/schema.js";
import { addSettingOptions, settingsOf } from "./setting-options.js";

export function registerPlan(program: Command): void {
  const command = program
    .command("plan")
    .description("show what consolidation would do and save, and why the other nodes stay; writes nothing")
    .argument("[files...]")
    .option("--now <time>")
    .option("--until-stable")
    .addOption(new Option("-o, --output <format>", "output format").choices(["json"]).default("json"));
  addSettingOptions(command, PLANNER_KEYS).action(
    async (files: string[], o: { now?: string; untilStable?: boolean }) => {
      const settings = await settingsOf(command);
      const start = performance.now();
      const { cluster } = await (await import("../kube/manifests-cluster.js")).readClusterFiles(files);
      const catalogue = settings.instanceTypes
        ? await (await import("../catalogue/load.js")).loadCatalogue(settings.instanceTypes)
        : undefined;
      const readMs = Math.ceil(performance.now() - start);
      const { plannerSettingsOf } = await import("../config/planner-settings.js");
      const { plan } = await import("../consolidation/planner.js");
      const now = o.now ? new Date(o.now) : new Date();
      const result = plan({ cluster, catalogue, now, settings: plannerSettingsOf(settings) }, o);
      result.timings.readMs = readMs;
      console.log(JSON.stringify(result, null, 2));
    },
  );
}
