/** Structural equality of JSON values; `node:util`'s own is too slow for every pod of a cluster. */
export function same(a: unknown, b: unknown): boolean {
  if (a === b) return true;
  if (typeof a !== "object" || typeof b !== "object" || a === null || b === null) return false;
  if (Array.isArray(a)) {
    if (!Array.isArray(b) || a.length !== b.length) return false;
    for (let index = 0; index < a.length; index++) if (!same(a[index], b[index])) return false;
    return true;
  }
  return haveSameFields(a as Record<string, unknown>, b as Record<string, unknown>);
}

/** The same for mappings, but for the fields that are excepted. */
export function haveSameFields(
  left: Record<string, unknown>,
  right: Record<string, unknown>,
  except?: Set<string>,
): boolean {
  let unmatched = 0;
  for (const key in left) {
    const value = left[key];
    if (value === undefined) continue;
    const other = right[key];
    if (value !== other && !except?.has(key) && !same(value, other)) return false;
    if (other !== undefined) unmatched++;
  }
  for (const key in right) if (right[key] !== undefined && (left[key] !== undefined || !except?.has(key))) unmatched--;
  return unmatched === 0;
}
