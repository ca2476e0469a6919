import convict from "convict";
import { InputError } from "../cluster/input-error.js";
import { envNameOf, SETTING_KEYS, type SettingKey, type Settings, specOf } from "./schema.js";
import { fromEnvFile, fromEnvironment, fromFlags, fromJsonFile, type Source } from "./sources.js";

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

/** Without a default, so that what is not null is what a source gave. */
function convictEntry(key: SettingKey): convict.SchemaObj<string | null> {
  const { doc, format } = specOf(key);
  const check = (text: string): void => {
    if (text === "" || /\p{Cc}/u.test(text)) throw new Error("must not be empty or hold control characters");
    format.parse(text);
  };
  return { doc, env: VARIABLES[key], default: null, nullable: true, sensitive: "mask" in format, format: check };
}

const VARIABLES = mapKeys(envNameOf);

/** Each source is loaded alone, so that a fault names it, and is found even where a later source overrides it. */
function load({ origin, document = {}, env = {} }: Source): { origin: string; texts: Partial<Texts> } {
  // convict copies its schema several times, so it gets only the settings that this source states.
  const stated = SETTING_KEYS.filter((key) => key in document || VARIABLES[key] in env);
  const schema = Object.fromEntries(stated.map((key) => [key, convictEntry(key)]));
  // commander has read the flags.
  const config = convict(schema, { env, args: [] });
  try {
    config.load(document).validate({ allowed: "strict" });
    return { origin, texts: config.getProperties() };
  } catch (error) {
    throw new InputError(`${origin}: ${(error as Error).message}`);
  }
}

/** A setting that stands for others, where those are not given. */
const FALLBACKS: Partial<Record<SettingKey, SettingKey>> = {
  singleNodeConsolidationTimeout: "consolidationTimeout",
  multiNodeConsolidationTimeout: "consolidationTimeout",
};

export function loadSettings(sources: SettingSources = {}): LoadedSettings {
  const { files = [], envFile, env = {}, flags = {}, keys = SETTING_KEYS } = sources;
  const layers = [
    ...files.map(fromJsonFile),
    ...(envFile === undefined ? [] : fromEnvFile(envFile)),
    ...fromEnvironment(env, keys),
    ...fromFlags(flags, keys),
  ].map(load);

  const given = (key: SettingKey): { origin: string; text?: string | null } | undefined => {
    const layer = layers.findLast(({ texts }) => typeof texts[key] === "string");
    return layer ? { origin: layer.origin, text: layer.texts[key] } : FALLBACKS[key] && given(FALLBACKS[key]);
  };
  const texts = mapKeys((key) => given(key)?.text ?? specOf(key).default ?? null);
  return {
    settings: mapKeys((key) => (texts[key] === null ? undefined : specOf(key).format.parse(texts[key]))) as Settings,
    shown: mapKeys((key) => texts[key] && (specOf(key).format.mask?.(texts[key]) ?? texts[key])),
    origins: mapKeys((key) => given(key)?.origin ?? "default"),
  };
}
