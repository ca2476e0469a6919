import { printable } from "../rendering/quote.js";
import type { Attribution } from "../rendering/review/blame.js";
import type { PoolDiff } from "../rendering/review/compare.js";

const WIDEST_ALIGNED = 72;

export function diffLines({ pool, from, to, changes }: PoolDiff): string[] {
  const heading = printable(`pool ${pool}: ${from === to ? to : `${from ?? "(none)"} -> ${to ?? "(none)"}`}`);
  if (changes.length === 0) {
    if (from === to) return [`${heading}, no change`];
    return [heading, "The same contents, but in another order or encoding or from another release: the name changes."];
  }
  return [
    heading,
    ...changes.flatMap(({ title, change, lines, withheld }) => [
      `--- ${change === "added" ? "(none)" : title}`,
      `+++ ${change === "removed" ? "(none)" : title}`,
      ...(withheld ? [`(not shown: ${withheld})`] : lines),
    ]),
  ];
}

export function blameLines({
  pool,
  rendered,
  entries,
}: {
  pool: string;
  rendered: string;
  entries: Attribution[];
}): string[] {
  const rows = [
    ["KIND", "NAME", "FROM", "EARLIER"],
    ...entries.map(({ kind, name, config, overrode, alsoIn }) => {
      const earlier = [
        ...overrode.map((loser) => `overrode ${loser.config} (${loser.fields.join(", ")})`),
        ...alsoIn.map((other) => `also in ${other}`),
      ];
      return [kind, name, config, earlier.join("; ")].map(printable);
    }),
  ];
  const widths = [0, 1, 2].map((column) =>
    rows.reduce((widest, row) => Math.max(widest, Math.min(row[column]!.length, WIDEST_ALIGNED)), 0),
  );
  const table = rows.map((row) =>
    row
      .map((cell, column) => cell.padEnd(widths[column] ?? 0))
      .join("  ")
      .trimEnd(),
  );
  return [printable(`pool ${pool}: ${rendered}`), ...table];
}
