// Structural sharing. The pods of one controller, and the nodes of one pool, repeat most of their fields. What an
// object has in common with one that is already checked need not be checked again, nor be held twice.
import * as v from "valibot";

/** Stands for any input that the schema itself must judge, and word the fault of. */
const UNSURE = Symbol("unsure");

/** Gives the output, or `UNSURE`. */
type Walk = (input: unknown, previous: unknown) => unknown;

type Fields = Record<string, unknown>;

/** What is read here of valibot's schemas, and of those that `maybe` makes. */
interface Schema extends v.GenericSchema {
  entries?: Record<string, Schema>;
  item?: Schema;
  wrapped?: Schema;
  pipe?: [Schema, { type: string; operation: (value: unknown) => unknown }?, Schema?];
  ifPresent?: Schema;
}

const FIRST_FAULT = { abortEarly: true };

const isMapping = (value: unknown): value is Fields =>
  typeof value === "object" && value !== null && !Array.isArray(value);

/** In the same order too, since that can show in what is printed. */
function haveSameEntries(a: object | null, b: unknown): boolean {
  if (typeof b !== "object" || a === null || b === null || Array.isArray(a) !== Array.isArray(b)) return false;
  const keys = Object.keys(b);
  let index = 0;
  for (const key in a) if (key !== keys[index++] || (a as Fields)[key] !== (b as Fields)[key]) return false;
  return index === keys.length;
}

const textWalk: Walk = (input) => (typeof input === "string" ? input : UNSURE);

function leafWalk(schema: Schema): Walk {
  return (input, previous) => {
    // valibot would take a list for a mapping, which `maybe` does not allow.
    if (Array.isArray(input) && schema.expects === "Object") return UNSURE;
    if (typeof input === "object" && haveSameEntries(input, previous)) return previous;
    const result = v.safeParse(schema, input, FIRST_FAULT);
    return result.success ? result.output : UNSURE;
  };
}

function objectWalk(entries: Record<string, Schema>): Walk {
  const fields = Object.entries(entries).map(([key, schema]) => ({
    key,
    optional: schema.ifPresent !== undefined,
    parse: walkOf(schema.ifPresent ?? schema),
  }));
  return (input, previous) => {
    if (!isMapping(input)) return UNSURE;
    const output: Fields = {};
    let isSame = previous !== undefined;
    for (const { key, optional, parse } of fields) {
      const given = input[key];
      if (optional && (given === undefined || given === null)) {
        isSame &&= (previous as Fields)[key] === undefined;
        continue;
      }
      const before = (previous as Fields | undefined)?.[key];
      const value = given === before && given !== undefined ? before : parse(given, before);
      if (value === UNSURE || value === undefined) return UNSURE;
      output[key] = value;
      isSame &&= value === before;
    }
    return isSame ? previous : output;
  };
}

function arrayWalk(item: Schema): Walk {
  const parse = walkOf(item);
  return (input, previous) => {
    if (!Array.isArray(input)) return UNSURE;
    const before = previous as unknown[] | undefined;
    // A list that is filled by `push` keeps room for 16 more.
    const output = new Array<unknown>(input.length);
    let isSame = before?.length === input.length;
    for (let index = 0; index < input.length; index++) {
      const value = parse(input[index], before?.[index] ?? before?.[0]);
      if (value === UNSURE) return UNSURE;
      output[index] = value;
      isSame &&= value === before?.[index];
    }
    return isSame ? previous : output;
  };
}

function filteringWalk(list: Schema, isKept: (item: unknown) => unknown): Walk {
  const parse = walkOf(list);
  return (input, previous) => {
    const all = parse(input, previous);
    if (all === previous || !Array.isArray(all) || all.every(isKept)) return all;
    // Only now do the items line up with those of `previous`.
    return parse(all.filter(isKept), previous);
  };
}

function pipeWalk(schema: Schema, pipe: NonNullable<Schema["pipe"]>): Walk {
  const [first, action, last] = pipe;
  if (pipe.length === 2 && action?.type === "filter_items") return filteringWalk(first, action.operation);
  const preparesInput = first.type === "unknown" && !first.pipe && action?.type === "transform";
  if (pipe.length !== 3 || !preparesInput || last?.kind !== "schema") return leafWalk(schema);
  const parse = walkOf(last);
  return (input, previous) => parse(action.operation(input), previous);
}

/** Walks objects and lists, and leaves every other schema to valibot. */
function walkOf(schema: Schema): Walk {
  const { type, entries, item, wrapped, pipe } = schema;
  if (pipe) return pipeWalk(schema, pipe);
  if (type === "nullish" && wrapped) {
    const [parse, parseAbsent] = [walkOf(wrapped), leafWalk(schema)];
    return (input, previous) =>
      (input === undefined || input === null ? parseAbsent : parse)(input, previous ?? undefined);
  }
  if (type === "object" && entries) return objectWalk(entries);
  if (type === "array" && item) return arrayWalk(item);
  return type === "string" ? textWalk : leafWalk(schema);
}

export type SharingParser<Output> = (
  input: unknown,
  previous: Output | undefined,
) => { success: true; output: Output } | { success: false; issues: [v.BaseIssue<unknown>, ...unknown[]] };

/**
 * Gives what `v.safeParse` would, up to the first fault, but may leave out a key whose value is undefined. `previous`
 * is an earlier output, and each part of it that equals the new one is used in its place. So no output may be changed
 * in place, and the schema must accept its own output unchanged, as it must for a snapshot to be read again.
 */
export function sharingParser<Output>(schema: v.GenericSchema<unknown, Output>): SharingParser<Output> {
  const walk = walkOf(schema);
  return (input, previous) => {
    const output = walk(input, previous);
    return output === UNSURE ? v.safeParse(schema, input, FIRST_FAULT) : { success: true, output: output as Output };
  };
}
