import { quoteIfNeeded } from "../quote.js";
import type { Place } from "./place.js";
import { prefixFinder } from "./prefixes.js";
import type { Version } from "./shape.js";
import { validateFilesystem } from "./validate-devices.js";
import { cleanPath } from "./validate-files.js";
import { ACCOUNT_FIELDS, type LegacyFilesystem, type LegacyIgnition } from "./version-2.js";

/** The rules that only 2.x has, and what the operator cannot translate. The translation is then checked as 3.x. */
export function validateLegacy(config: LegacyIgnition, version: Version, at: Place): void {
  const { ignition, networkd, passwd, storage = {} } = config;
  if (networkd?.units?.length)
    at.field("networkd.units").reject("cannot be translated to Ignition 3; write them as files");
  // The operator's translation gives every entry the source of the last, and then refuses them as repeats.
  if ((ignition?.config?.append?.length ?? 0) > 1) {
    at.field("ignition.config.append").reject("cannot be translated with more than one entry; use Ignition 3");
  }
  for (const user of passwd?.users ?? []) {
    const userAt = at.field("passwd.users").item(user.name);
    if (user.name !== "core") userAt.reject("only the user core is supported in Ignition 2");
    const clash = ACCOUNT_FIELDS.find((name) => isStated(user[name]));
    if (user.create && clash) userAt.field(clash).reject("cannot be used with create");
  }
  for (const { device, partitions } of storage.disks ?? []) {
    if (partitions?.length) at.field("storage.disks").item(device).field("partitions").reject("need Ignition 3");
  }
  for (const filesystem of storage.filesystems ?? []) {
    validateRoot(filesystem, version, at.field("storage.filesystems").item(filesystem.name ?? ""));
  }
  validateNodes(config, at.field("storage"));
  if (version === 20) rejectRewrittenSources(config, at);
}

function isStated(value: unknown): boolean {
  return Array.isArray(value) ? value.length > 0 : value === 0 || Boolean(value);
}

function validateRoot({ name, path, mount }: LegacyFilesystem, version: Version, at: Place): void {
  if (name !== "root") at.reject("only a filesystem named root can be translated to Ignition 3");
  if ((path === undefined) === (mount === undefined)) at.reject("needs either mount or path");
  if (path !== undefined && !path.startsWith("/")) at.field("path").reject("must be an absolute path");
  if (!mount) return;
  const mountAt = at.field("mount");
  if (!mount.format) mountAt.field("format").reject("is required");
  if (version === 20 && (mount.format === "swap" || mount.format === "vfat"))
    mountAt.field("format").reject("needs Ignition 2.1");
  if (mount.create && (mount.wipeFilesystem || mount.options?.length)) {
    mountAt.field("create").reject("cannot be used with wipeFilesystem or options");
  }
  validateFilesystem({ ...mount, device: cleanPath(mount.device ?? "") }, version, mountAt);
}

function validateNodes({ storage = {} }: LegacyIgnition, at: Place): void {
  const linkBefore = prefixFinder((storage.links ?? []).map(({ path }) => cleanPath(path)));
  for (const list of ["files", "directories", "links"] as const) {
    for (const node of storage[list] ?? []) {
      const nodeAt = at.field(list).item(node.path);
      if (!node.filesystem) nodeAt.field("filesystem").reject("is required in Ignition 2; it is usually root");
      if ("append" in node && node.append && node.overwrite) nodeAt.reject("cannot both append and overwrite");
      // The translation compares text, not path segments: to it, /etc/ab lies below a link /etc/a.
      const path = cleanPath(node.path);
      const link = linkBefore(path);
      if (link && link !== path)
        nodeAt.reject(`cannot begin with the path of the link ${quoteIfNeeded(link)} in Ignition 2`);
    }
  }
}

/** 2.0 parses a source and writes it again. Where that could change the text, and so the name, we do not guess. */
function rejectRewrittenSources({ ignition, storage }: LegacyIgnition, at: Place): void {
  const check = (source: string | undefined, sourceAt: Place): void => {
    if (!source || source.startsWith("data:") || !/^[^:]*[A-Z]|[^\w!$%&'()*+,./:;=?@[\]~-]/.test(source)) return;
    sourceAt.reject("must have a lower-case scheme, no fragment and no unescaped character in Ignition 2.0");
  };
  for (const { path, contents } of storage?.files ?? []) {
    check(contents?.source, at.field("storage.files").item(path).field("contents.source"));
  }
  check(ignition?.config?.replace?.source, at.field("ignition.config.replace.source"));
  check(ignition?.config?.append?.[0]?.source, at.field("ignition.config.append").item(0).field("source"));
}
