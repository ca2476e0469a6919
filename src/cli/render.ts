import { type Command, Option } from "commander";
import { KUBERNETES_KEYS } from "../config/schema.js";
import type { RenderOptions } from "./render-run.js";
import { addSettingOptions, settingsOf } from "./setting-options.js";

export function registerRender(program: Command): void {
  const command = program
    .command("render")
    .description("render each MachineConfigPool as the Machine Config Operator would; writes nothing")
    .argument("[files...]", "files, directories or - for standard input; with none, the cluster")
    .option("--pool <name>", "only this pool")
    .addOption(new Option("-o, --output <format>", "output format").choices(["yaml", "json", "name"]).default("yaml"));

  addSettingOptions(command, KUBERNETES_KEYS).action(async (files: string[], options: RenderOptions) => {
    const { runRender } = await import("./render-run.js");
    process.exitCode = await runRender(files, options, () => settingsOf(command));
  });
}
