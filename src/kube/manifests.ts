import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { InputError } from "../cluster/input-error.js";
import type { DocumentReader, DocumentSink } from "./document-reader.js";
import { JsonDocuments } from "./json-documents.js";
import { MIB, nameOfFile, peek, streamFile, tooLarge, unreadable } from "./text-file.js";

export const MAX_FILE_BYTES = 4096 * MIB;
const MAX_DIRECTORY_DEPTH = 20;
const MANIFEST_FILE = /\.(json|ya?ml)(\.gz)?$/i;
/** YAML's flow style also starts with a bracket, but does not go on to quote a key. */
const JSON_START = /^\s*(\[\s*)*(\{\s*["}]|\])/;
const ENOUGH_TO_TELL = /[^\s[{]/;

export interface KubeObject {
  apiVersion: string;
  kind: string;
  [field: string]: unknown;
}

export interface Manifest {
  object: KubeObject;
  /** The file's path, or `standard input`. */
  source: string;
}

type Fields = Record<string, unknown>;

function isMapping(value: unknown): value is Fields {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** Turns a file's documents into objects: Lists are unwrapped, and the items of a typed list get their kind. */
class Unwrapper implements DocumentSink {
  /** Items that wait for their list's kind, which may be stated after them. */
  private untyped: unknown[] = [];
  private documents = 0;

  constructor(
    private readonly source: string,
    /** Found in a directory, where other tools' files are common. */
    private readonly unasked: boolean,
    private readonly visit: (manifest: Manifest) => void,
  ) {}

  item(value: unknown): void {
    if (isMapping(value) && value.kind && value.apiVersion) this.unwrap(value);
    else this.untyped.push(value);
  }

  document(value: unknown): void {
    this.unwrapAll(this.untyped.splice(0), isMapping(value) ? value : {});
    this.unwrap(value);
    this.documents++;
  }

  private unwrapAll(items: unknown[], { apiVersion, kind }: Fields): void {
    const itemKind = typeof kind === "string" ? kind.replace(/List$/, "") : "";
    for (const item of items) this.unwrap(itemKind && isMapping(item) ? { apiVersion, kind: itemKind, ...item } : item);
  }

  private unwrap(value: unknown): void {
    if (value === null || value === undefined) return;
    if (Array.isArray(value)) return this.unwrapAll(value, {});
    const fields = isMapping(value) ? value : {};
    const { apiVersion, kind, metadata, items } = fields;
    if (isMapping(value) && Object.keys(value).length === 0) return;
    if ("items" in fields && (kind === undefined || (typeof kind === "string" && kind.endsWith("List")))) {
      if (items === null || Array.isArray(items)) return this.unwrapAll(items ?? [], fields);
      throw new InputError(`${this.source}: document ${this.documents + 1}: items: must be a list`);
    }
    const missing = Object.entries({ kind, apiVersion }).find(([, field]) => typeof field !== "string" || field === "");
    if (!missing) return this.visit({ object: fields as KubeObject, source: this.source });
    if (this.unasked && kind === undefined && metadata === undefined) return;
    if (kind === "Kustomization") return;

    const name = isMapping(metadata) && typeof metadata.name === "string" ? metadata.name : undefined;
    const what = name ? `${typeof kind === "string" ? kind : "object"} ${name}` : `document ${this.documents + 1}`;
    const cause = isMapping(value)
      ? `${missing[0]}: is missing`
      : "is not a Kubernetes object; save it with `kubectl get -o json` or `-o yaml`";
    throw new InputError(`${this.source}: ${what}: ${cause}`);
  }
}

/** Hidden entries are left out: a mounted ConfigMap holds a second copy of each file in one. */
function filesUnder(directory: string, depth = 0): string[] {
  if (depth > MAX_DIRECTORY_DEPTH) {
    throw new InputError(`${directory}: directories nest deeper than the limit of ${MAX_DIRECTORY_DEPTH} levels`);
  }
  return readdirSync(directory)
    .filter((name) => !name.startsWith(".") && name !== "__MACOSX")
    .sort()
    .flatMap((name) => {
      const path = join(directory, name);
      if (statSync(path, { throwIfNoEntry: false })?.isDirectory()) return filesUnder(path, depth + 1);
      return MANIFEST_FILE.test(name) ? [path] : [];
    });
}

function filesOf(path: string): string[] {
  try {
    const stats = path === "-" ? undefined : statSync(path);
    if (stats && stats.size > MAX_FILE_BYTES) throw tooLarge(path, MAX_FILE_BYTES);
    const files = stats?.isDirectory() ? filesUnder(path) : [path];
    if (files.length === 0) throw new InputError(`${path}: holds no .json, .yaml or .yml file`);
    return files;
  } catch (error) {
    throw unreadable((error as NodeJS.ErrnoException).path ?? path, error);
  }
}

async function readFile(path: string, sink: DocumentSink): Promise<void> {
  const name = nameOfFile(path);
  const [start, text] = await peek(
    streamFile(path, MAX_FILE_BYTES),
    (seen) => ENOUGH_TO_TELL.test(seen.at(-1) ?? "") || seen.length > 100,
  );
  const reader: DocumentReader = JSON_START.test(start.join(""))
    ? new JsonDocuments(name, sink)
    : new (await import("./yaml-documents.js")).YamlDocuments(name, sink);
  for await (const piece of text) reader.write(piece);
  reader.end();
}

/**
 * Visits every object in these files, directories and `-`, of whatever kind, as it is read. Nothing is kept, so a
 * visitor that keeps little can take a dump of any size.
 */
export async function visitManifests(paths: string[], visit: (manifest: Manifest) => void): Promise<void> {
  const done = new Set<string>();
  for (const path of paths) {
    for (const file of filesOf(path).filter((candidate) => !done.has(candidate))) {
      done.add(file);
      await readFile(file, new Unwrapper(nameOfFile(file), file !== path, visit));
    }
  }
}

export async function readManifests(paths: string[]): Promise<Manifest[]> {
  const manifests: Manifest[] = [];
  await visitManifests(paths, (manifest) => manifests.push(manifest));
  return manifests;
}
