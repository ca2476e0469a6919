import { type Command, Option } from "commander";
import type { LoadedSettings } from "../config/load.js";
import { envNameOf, flagOf, SETTING_KEYS, type SettingKey, type Settings, specOf } from "../config/schema.js";
import { repeated } from "./option-forms.js";

const keysOfCommand = new WeakMap<Command, readonly SettingKey[]>();

/** Gives a command the flags of these settings, with `--config` and `--config-env`. */
export function addSettingOptions(command: Command, keys: readonly SettingKey[] = SETTING_KEYS): Command {
  keysOfCommand.set(command, keys);
  command
    .option("--config <file>", "JSON file of settings; may be repeated", repeated)
    .option("--config-env <file>", "file of NAME=value lines");
  for (const key of keys) {
    const spec = specOf(key);
    const facts = [...(spec.default ? [`default: ${spec.default}`] : []), `env: ${envNameOf(key)}`].join(", ");
    const option = new Option(`${flagOf(key)} ${spec.format.placeholder}`.trim(), `${spec.doc} (${facts})`);
    command.addOption(option);
    if (spec.format.placeholder === "") command.addOption(new Option(`--no-${flagOf(key).slice(2)}`).hideHelp());
  }
  return command;
}

/** The settings in force for a command that `addSettingOptions` has prepared, and where each came from. */
export async function loadSettingsOf(command: Command): Promise<LoadedSettings> {
  const { loadSettings } = await import("../config/load.js");
  const { config, configEnv, ...flags } = command.opts<{ config?: string[]; configEnv?: string }>();
  return loadSettings({ files: config, envFile: configEnv, env: process.env, flags, keys: keysOfCommand.get(command) });
}

export async function settingsOf(command: Command): Promise<Settings> {
  return (await loadSettingsOf(command)).settings;
}
