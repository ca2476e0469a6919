/// <reference lib="es2024.string" />
import type { Place } from "./place.js";
import type { Entry, ObjectShape, Shape, ValueOf, Version } from "./shape.js";

const ZERO = { string: "", integer: 0, boolean: false };

/**
 * Reads JSON as Go's decoder would into Ignition's structs: keys match in any letter case, unknown keys and nulls are
 * dropped, and a wrong type is a fault. It descends only as far as the shape does, however deep the input is.
 */
export function readShape<S extends ObjectShape>(shape: S, raw: unknown, version: Version, at: Place): ValueOf<S> {
  return read(shape, raw, version, at) ?? {};
}

function read(shape: Shape, raw: unknown, version: Version, at: Place, earlier?: unknown): unknown {
  switch (shape.kind) {
    case "string":
      return typeof raw === "string" ? raw.toWellFormed() : mistyped("a string", raw, at);
    case "boolean":
      return typeof raw === "boolean" ? raw : mistyped("true or false", raw, at);
    case "integer":
      return Number.isSafeInteger(raw) ? (raw as number) + 0 : mistyped("a whole number below 2^53", raw, at);
    case "list":
      if (!Array.isArray(raw)) return mistyped("a list", raw, at);
      return raw.map((item, index) => read(shape.item, item ?? zeroOf(shape.item), version, at.item(index)));
    case "object":
      if (typeof raw !== "object" || Array.isArray(raw)) return mistyped("an object", raw, at);
      return readObject(shape, raw as Entry, version, at, earlier as Entry | undefined);
  }
}

function readObject(shape: ObjectShape, raw: Entry, version: Version, at: Place, value: Entry = {}): Entry {
  // Where two spellings of a key meet, the later wins, and the API server stores keys sorted.
  for (const key of Object.keys(raw).sort()) {
    const [name, field] = shape.byLowerCaseName.get(key.toLowerCase()) ?? [];
    if (!name || !field || (field.since ?? 0) > version || raw[key] === null || raw[key] === undefined) continue;
    value[name] = read(field, raw[key], version, at.field(name), value[name]);
  }
  for (const [name, field] of shape.fields) if (field.kind === "string" && field.required) value[name] ??= "";
  return value;
}

/** A null in a list keeps its position, as the zero value. */
function zeroOf(shape: Shape): unknown {
  return shape.kind === "object" ? {} : shape.kind === "list" ? [] : ZERO[shape.kind];
}

function mistyped(expected: string, raw: unknown, at: Place): undefined {
  const found = Array.isArray(raw) ? "a list" : typeof raw === "object" ? "an object" : `a ${typeof raw}`;
  at.reject(
    typeof raw === "number" && expected.includes("whole") ? `must be ${expected}` : `must be ${expected}, not ${found}`,
  );
  return undefined;
}
