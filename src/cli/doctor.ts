import { type Command, Option } from "commander";
import { addSettingOptions, settingsOf } from "./setting-options.js";

export function registerDoctor(program: Command): void {
  const command = program
    .command("doctor")
    .description("check all that `run` depends on, given the same settings, and say how to mend it; writes nothing")
    .addOption(new Option("-o, --output <format>", "output format").choices(["table", "json"]).default("table"));

  addSettingOptions(command).action(async ({ output }: { output: string }) => {
    const settings = await settingsOf(command);
    const { examine } = await import("./doctor/examine.js");
    const { reportOf } = await import("./doctor/report.js");
    const findings = await examine(settings);
    console.log(output === "json" ? JSON.stringify({ findings }, null, 2) : reportOf(findings));
    if (findings.some(({ status }) => status === "fail")) process.exitCode = 1;
  });
}
