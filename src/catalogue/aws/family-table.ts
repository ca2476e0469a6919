// Figures by family and size. A row is written as `2:29 4:58 metal:120`: by vCPUs, or by a size that differs from them.
import type { TypeName } from "./type-name.js";

interface Figures {
  values: Map<string, number>;
  steps: { from: number; value: number }[];
}

function figuresOf(text: string): Figures {
  const entries = text.split(" ").map((entry) => entry.split(":"));
  const values = new Map(entries.map(([key = "", value]) => [key, Number(value)]));
  const steps = [...values].map(([key, value]) => ({ from: Number(key), value })).filter(({ from }) => from > 0);
  return { values, steps };
}

export class Row {
  /** On first use, since every plan loads the tables and few look into them. */
  private parsed?: Figures;

  constructor(private readonly text: string) {}

  /** For a figure that each size has of its own. */
  exactly({ size }: TypeName, cpus: number): number | undefined {
    const { values } = (this.parsed ??= figuresOf(this.text));
    return values.get(size) ?? values.get(String(cpus));
  }

  /** For one that holds from some number of vCPUs up to the next that is listed. */
  step({ size }: TypeName, cpus: number): number {
    const { values, steps } = (this.parsed ??= figuresOf(this.text));
    return values.get(size) ?? (steps.findLast(({ from }) => from <= cpus) ?? steps[0])?.value ?? 0;
  }
}

/** From entries whose key lists several families. */
export function byFamily<Value>(entries: Record<string, Value>): Map<string, Value> {
  return new Map(
    Object.entries(entries).flatMap(([families, value]) => families.split(" ").map((name) => [name, value])),
  );
}

export function rowsByFamily(entries: Record<string, string>): Map<string, Row> {
  return byFamily(Object.fromEntries(Object.entries(entries).map(([families, text]) => [families, new Row(text)])));
}
