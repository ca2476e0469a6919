export interface TypeName {
  /** `m7i-flex` of `m7i-flex.large`. */
  family: string;
  size: string;
  category: string;
  generation: number;
  /** The letters after the generation: `g` for Graviton, `a` for AMD, `d` for a local disk. */
  traits: string;
}

const TYPE_NAME = /^(([a-z]+)(?:-\d+tb)?(\d+)([a-z]*)[a-z\d-]*)\.([a-z\d-]+)$/;

export function parseTypeName(name: string): TypeName | undefined {
  const match = name.length <= 63 ? TYPE_NAME.exec(name) : null;
  if (!match) return undefined;
  const [, family = "", category = "", generation, traits = "", size = ""] = match;
  return { family, size, category, generation: Number(generation), traits };
}

/** Steps of `[from this many vCPUs, value]`, rising. */
export type Ladder = [number, number][];

export function stepOf(ladder: Ladder, cpus: number): number {
  return (ladder.findLast(([from]) => from <= cpus) ?? ladder[0]!)[1];
}

/** From `2:29 4:58`. */
export function ladderOf(steps: string): Ladder {
  return steps.split(" ").map((step) => step.split(":").map(Number) as [number, number]);
}

/** From rows whose key lists several families. */
export function byFamily<Row>(rows: Record<string, Row>): Map<string, Row> {
  return new Map(Object.entries(rows).flatMap(([families, row]) => families.split(" ").map((name) => [name, row])));
}
