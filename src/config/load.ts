import convict from "convict";
import { InputError } from "../cluster/input-error.js";
import { SETTING_KEYS, type SettingKey, type Settings, specOf } from "./schema.js";
import { fromEnvFile, fromEnvironment, fromFlags, fromJsonFile } from "./sources.js";

/** In rising precedence. */
interface SettingSources {
  files?: string[];
  envFile?: string;
  env?: NodeJS.ProcessEnv;
  flags?: Partial<Record<SettingKey, string | boolean>>;
  /** The settings to take from the environment and the flags; all of them unless given. */
  keys?: readonly SettingKey[];
}

type Texts = Record<SettingKey, string | null>;

export interface LoadedSettings {
  settings: Settings;
  /** Each value as it was written, with secrets masked. */
  shown: Texts;
  origins: Record<SettingKey, string>;
}

function mapKeys<Value>(valueOf: (key: SettingKey) => Value): Record<SettingKey, Value> {
  return Object.fromEntries(SETTING_KEYS.map((key) => [key, valueOf(key)])) as Record<SettingKey, Value>;
}

function convictEntry(key: SettingKey): convict.SchemaObj<string | null> {
  const { doc, format, default: fallback = null } = specOf(key);
  const check = (text: string): void => {
    if (text === "" || /\p{Cc}/u.test(text)) throw new Error("must not be empty or hold control characters");
    format.parse(text);
  };
  return { doc, default: fallback, nullable: true, sensitive: format.mask !== undefined, format: check };
}

export function loadSettings(sources: SettingSources = {}): LoadedSettings {
  const { files = [], envFile, env = {}, flags = {}, keys = SETTING_KEYS } = sources;
  const config = convict<Texts>(mapKeys(convictEntry), { env: {}, args: [] });
  const origins = mapKeys(() => "default");

  // Checked value by value, so that a fault names its origin and is found even where a later source overrides it.
  for (const { key, text, origin } of [
    ...files.flatMap(fromJsonFile),
    ...(envFile === undefined ? [] : fromEnvFile(envFile)),
    ...fromEnvironment(env, keys),
    ...fromFlags(flags, keys),
  ]) {
    try {
      config.set(key, text).validate({ allowed: "strict" });
    } catch (error) {
      throw new InputError(`${origin}: ${(error as Error).message}`);
    }
    origins[key] = origin;
  }

  for (const key of ["singleNodeConsolidationTimeout", "multiNodeConsolidationTimeout"] as const) {
    if (origins[key] === "default" && origins.consolidationTimeout !== "default") {
      config.set(key, config.get("consolidationTimeout"));
      origins[key] = origins.consolidationTimeout;
    }
  }

  const texts = config.getProperties();
  const settings = mapKeys((key) => (texts[key] === null ? undefined : specOf(key).format.parse(texts[key])));
  const shown = mapKeys((key) => texts[key] && (specOf(key).format.mask?.(texts[key]) ?? texts[key]));
  return { settings: settings as Settings, shown, origins };
}
