import { readFileSync, statSync } from "node:fs";
import { parseEnv } from "node:util";
import { getBOMEncoding } from "@exodus/bytes/encoding-lite.js";
import { InputError } from "../cluster/input-error.js";
import { envNameOf, flagOf, SETTING_KEYS, type SettingKey } from "./schema.js";

/** A value that someone gave, as text, and where they gave it. */
interface Given {
  key: SettingKey;
  text: string;
  origin: string;
}

const MAX_FILE_BYTES = 1 << 20;
const KEY_OF_VARIABLE = new Map(SETTING_KEYS.map((key) => [envNameOf(key), key]));

/** Kubernetes puts these into every pod for each Service whose name starts with "drover". */
const SERVICE_LINK = /_(SERVICE_HOST|SERVICE_PORT(_\w+)?|PORT_\d+_(TCP|UDP|SCTP)(_\w+)?)$/;
const SERVICE_ADDRESS = /^(tcp|udp|sctp):\/\//;

/** Either may have a comment after it, set off by a space. */
const QUOTED_VALUE = /^("[^"]*"|'[^']*')(\s+#|\s*$)/;
const BARE_VALUE = /^(?!["'`])[^#]*($|(?<=\s)#)/;

export function fromJsonFile(path: string): Given[] {
  const document = parseJson(readText(path), path);
  if (typeof document !== "object" || document === null || Array.isArray(document)) {
    throw new InputError(`${path}: must hold one JSON object of settings`);
  }
  return Object.entries(document).flatMap(([name, value]: [string, unknown]) => {
    const key = SETTING_KEYS.find((known) => known === name);
    if (!key) throw unknownSetting(name, path, SETTING_KEYS);
    if (value === null) return [];
    const parts: unknown[] = Array.isArray(value) ? value : [value];
    if (parts.some((part) => typeof part === "object")) {
      throw new InputError(`${path}: ${key}: must be text, a number, true, false or a list of texts`);
    }
    return [{ key, text: parts.join(), origin: path }];
  });
}

/** Read line by line, because `parseEnv` passes over what it cannot understand. */
export function fromEnvFile(path: string): Given[] {
  return readText(path)
    .split(/\r\n?|\n/)
    .flatMap((line, index) => {
      if (/^\s*(#|$)/.test(line)) return [];
      const place = `${path}:${index + 1}`;
      const [, name, value = ""] = /^\s*(?:export\s+)?(\w+)\s*=\s*(.*)$/s.exec(line) ?? [];
      if (!name) throw new InputError(`${place}: must be written as NAME=value`);
      const key = KEY_OF_VARIABLE.get(name);
      if (!key) throw unknownSetting(name, place, [...KEY_OF_VARIABLE.keys()]);
      if (!QUOTED_VALUE.test(value) && !BARE_VALUE.test(value)) {
        throw new InputError(`${place}: ${name}: put the whole value between one pair of quotes`);
      }
      const text = (parseEnv(`VALUE=${value}`) as { VALUE?: string }).VALUE;
      return text ? [{ key, text, origin: `${place} (${name})` }] : [];
    });
}

/**
 * An empty variable counts as unset. A command that takes only some settings ignores every other variable; one that
 * takes them all also refuses a misspelt `DROVER_` name, since a lost DROVER_DRY_RUN would be costly.
 */
export function fromEnvironment(env: NodeJS.ProcessEnv, keys: readonly SettingKey[]): Given[] {
  return Object.entries(env).flatMap(([name, text]) => {
    if (!text || (name.endsWith("_PORT") && SERVICE_ADDRESS.test(text))) return [];
    const key = KEY_OF_VARIABLE.get(name);
    if (key) return keys.includes(key) ? [{ key, text, origin: `environment (${name})` }] : [];
    if (keys.length === SETTING_KEYS.length && name.startsWith("DROVER_") && !SERVICE_LINK.test(name)) {
      throw unknownSetting(name, "environment", [...KEY_OF_VARIABLE.keys()]);
    }
    return [];
  });
}

export function fromFlags(flags: Partial<Record<SettingKey, string | boolean>>, keys: readonly SettingKey[]): Given[] {
  return keys.flatMap((key) =>
    flags[key] === undefined ? [] : [{ key, text: String(flags[key]), origin: flagOf(key) }],
  );
}

/** A file that a failed copy left empty must not pass for one that chooses every default. */
function readText(path: string): string {
  const text = decodeFile(path);
  if (text.trim() === "") throw new InputError(`${path}: the file is empty`);
  return text;
}

function decodeFile(path: string): string {
  try {
    if (statSync(path).size > MAX_FILE_BYTES) throw new Error("larger than the limit of 1 MiB");
    const bytes = readFileSync(path);
    return new TextDecoder(getBOMEncoding(bytes) ?? "utf-8", { fatal: true }).decode(bytes);
  } catch (error) {
    throw new InputError(`${path}: cannot be read as UTF-8 text: ${(error as Error).message}`);
  }
}

function parseJson(text: string, path: string): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    // The parser's own message quotes the file, and so may quote a password.
    const position = /at position (\d+)/.exec((error as Error).message)?.[1];
    const line = position === undefined ? "" : `:${text.slice(0, +position).split("\n").length}`;
    throw new InputError(`${path}${line}: not valid JSON, which has double quotes, no comments and no trailing comma`);
  }
}

function unknownSetting(name: string, origin: string, known: readonly string[]): InputError {
  const letters = (text: string): string => text.toLowerCase().replace(/^drover|[^a-z]/g, "");
  const meant = known.find((candidate) => letters(candidate) === letters(name));
  const advice = meant ? `did you mean ${meant}?` : "`drover run --help` lists them";
  return new InputError(`${origin}: unknown setting ${JSON.stringify(name.slice(0, 100))}; ${advice}`);
}
