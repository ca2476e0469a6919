import { formatDuration } from "../cluster/duration.js";
import { count, perHour, someOf } from "../consolidation/wording.js";
import type { Avoidance, Entry, LedgerContents } from "../disruption/ledger-format.js";

const between = (from: number, to: number): string =>
  formatDuration(Math.max(0, Math.round((to - from) / 1000)) * 1000);

function progressOf({ abort, step, evictions, moves, eviction }: Entry): string {
  if (abort) return `${abort.reason}: ${abort.message}`;
  if (step !== "Evicting") return `${count(moves.length, "pod")} to move`;
  const left = moves.length - (eviction?.evicted ? 1 : 0);
  return `${evictions} evicted, ${left} to go${eviction ? `; at ${eviction.pod}` : ""}`;
}

function commandRow(entry: Entry, now: Date): string[] {
  const { id, method, step, admittedAt, nodes, replacements, savings } = entry;
  return [
    id,
    method,
    step,
    between(Date.parse(admittedAt), now.getTime()),
    someOf(nodes),
    someOf(replacements.map(({ instanceType }) => instanceType)) || "-",
    savings === null ? "-" : perHour(savings),
    progressOf(entry),
  ];
}

function avoidanceRow({ instanceTypes, zone, capacityType, until }: Avoidance, now: Date): string[] {
  return [someOf(instanceTypes), zone, capacityType, between(now.getTime(), Date.parse(until))];
}

function columns(head: string[], body: string[][]): string {
  const rows = [head, ...body].map((row) => row.map((cell) => cell.replace(/\p{C}/gu, " ")));
  const widths = head.map((_, column) => Math.max(...rows.map((row) => row[column]!.length)));
  return rows
    .map((row) =>
      row
        .map((cell, column) => cell.padEnd(widths[column]!))
        .join("  ")
        .trimEnd(),
    )
    .join("\n");
}

export function statusTable({ commands, avoided }: Pick<LedgerContents, "commands" | "avoided">, now: Date): string {
  const commandHead = ["COMMAND", "METHOD", "STEP", "AGE", "REMOVES", "LAUNCHES", "SAVES", "PROGRESS"];
  const parts = [
    commands.length === 0
      ? "No command is in flight."
      : columns(
          commandHead,
          commands.map((entry) => commandRow(entry, now)),
        ),
  ];
  if (avoided.length > 0) {
    parts.push(
      columns(
        ["AVOIDED", "ZONE", "CAPACITY", "FOR"],
        avoided.map((avoidance) => avoidanceRow(avoidance, now)),
      ),
    );
  }
  return parts.join("\n\n");
}
