import { posix } from "node:path";
import { quoteIfNeeded } from "../quote.js";
import type { Place } from "./place.js";
import { prefixFinder } from "./prefixes.js";
import type { Version } from "./shape.js";
import { isHttp, sourceFault } from "./url.js";
import type { Directory, File, Ignition, Link, Resource } from "./version-3.js";

const HASH_LENGTHS = new Map([
  ["sha512", { length: 128, since: 20 }],
  ["sha256", { length: 64, since: 31 }],
]);

/** Go's `path.Clean`, which unlike `normalize` drops a trailing slash. */
export function cleanPath(path: string): string {
  return posix.normalize(path).replace(/(?<=.)\/$/s, "");
}

export function octal(mode: number): string {
  return `0${mode.toString(8).padStart(3, "0")}`;
}

/** For a mode whose decimal digits were meant as octal. */
export function octalAdvice(mode: number): string {
  return `for 0${mode} write ${parseInt(String(mode), 8)}, or 0${mode} in YAML`;
}

export function validatePath(path: string, at: Place): void {
  if (!path.startsWith("/")) at.reject(path ? "must be an absolute path" : "is required");
  else if (/\/\.{0,2}(?:\/|$)/.test(path) && path !== "/")
    at.reject(`must be written ${quoteIfNeeded(cleanPath(path))}`);
}

export function validateResource(resource: Resource | undefined, version: Version, at: Place): void {
  const { source, compression, verification, httpHeaders = [] } = resource ?? {};
  const fault = source && sourceFault(source, version);
  if (fault) at.field("source").reject(fault);
  if (compression && compression !== "gzip") at.field("compression").reject("must be gzip or empty");
  if (verification?.hash !== undefined) {
    const hashAt = at.field("verification.hash");
    if (source === undefined) hashAt.reject("needs a source");
    validateHash(verification.hash, version, hashAt);
  }
  if (httpHeaders.length > 0 && !isHttp(source ?? "")) at.field("httpHeaders").reject("need an http or https source");
  if (httpHeaders.some(({ name, value }) => name === "" || value === "")) {
    at.field("httpHeaders").reject("cannot have an empty name or value");
  }
}

function validateHash(hash: string, version: Version, at: Place): void {
  const known = [...HASH_LENGTHS].filter(([, { since }]) => since <= version);
  const fits = known.some(
    ([name, { length }]) => hash.startsWith(`${name}-`) && Buffer.byteLength(hash) === name.length + 1 + length,
  );
  if (!fits)
    at.reject(`must be ${known.map(([name, { length }]) => `${name}- and ${length} characters`).join(", or ")}`);
}

function validateMode(mode: number | undefined, highest: number, at: Place): void {
  if (mode === undefined || (mode >= 0 && mode <= highest)) return;
  const meant = /^[0-7]{3}$/.test(String(mode)) ? `; ${octalAdvice(mode)}` : "";
  at.field("mode").reject(
    mode < 0 ? "cannot be negative" : `${mode} is ${octal(mode)} in octal, above ${octal(highest)}${meant}`,
  );
}

function validateNode(node: File | Directory | Link, at: Place): void {
  validatePath(node.path, at.field("path"));
  for (const role of ["user", "group"] as const) {
    if (node[role]?.id !== undefined && node[role].name) at.field(role).reject("cannot have both an id and a name");
  }
}

export function validateFile(file: File, version: Version, at: Place): void {
  validateNode(file, at);
  validateMode(file.mode, 0o777, at);
  if (file.overwrite && file.contents?.source === undefined) {
    at.field("contents.source").reject("is required when overwrite is true, which it is by default once rendered");
  }
  validateResource(file.contents, version, at.field("contents"));
  file.append?.forEach((part, index) => validateResource(part, version, at.field("append").item(index)));
}

/** Files, directories and links, alone and against each other and the units. */
export function validateNodes(config: Ignition, version: Version, storageAt: Place): void {
  const { files = [], directories = [], links = [] } = config.storage ?? {};
  const linkAbove = prefixFinder(links.map(({ path }) => `${path}/`));
  const directoryPaths = new Set(directories.map(({ path }) => path));
  const unitByPath = unitPaths(config);

  function place(list: string, { path }: { path: string }): Place {
    const at = storageAt.field(list).item(path, `path:${path}`);
    const link = linkAbove(path)?.slice(0, -1);
    if (link !== undefined) at.reject(`lies below the link ${quoteIfNeeded(link)}`, `path:${link}`);
    const unit = unitByPath.get(path);
    if (unit !== undefined) at.reject(`is also written by the unit ${quoteIfNeeded(unit)}`, `units:${unit}`);
    return at;
  }

  for (const file of files) validateFile(file, version, place("files", file));
  for (const directory of directories) {
    const at = place("directories", directory);
    validateNode(directory, at);
    validateMode(directory.mode, 0o7777, at);
  }
  for (const link of links) {
    const at = place("links", link);
    validateNode(link, at);
    // The operator checks a translated 2.x config as 3.0, which does not yet ask for a target.
    if (!link.target && version >= 30) at.field("target").reject("is required");
    const target = cleanPath(link.target?.startsWith("/") ? link.target : `${link.path}/${link.target ?? ""}`);
    if (link.hard && directoryPaths.has(target)) at.reject("is a hard link to a directory", `path:${target}`);
  }
}

function unitPaths(config: Ignition): Map<string, string> {
  const paths = new Map<string, string>();
  for (const { name, contents, dropins = [] } of config.systemd?.units ?? []) {
    if (contents) paths.set(`/etc/systemd/system/${name}`, name);
    for (const dropin of dropins) if (dropin.contents) paths.set(`/etc/systemd/system/${name}.d/${dropin.name}`, name);
  }
  return paths;
}
