import { styleText } from "node:util";

type Style = "bold" | "dim" | "green" | "yellow";

/** Control characters and the marks that turn the direction of text round. */
const UNPRINTABLE = /[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu;

/** Names and messages come from the input, and must not be able to steer the terminal. */
export function printable(text: string): string {
  return text.replace(UNPRINTABLE, (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

/** A line of a report. Its text is made printable before it gets its colour. */
export type Line = string | { text: string; style: Style };

export const styled = (style: Style, text: string): Line => ({ text, style });

/** Colours only for a terminal, and not under NO_COLOR. */
export function writeLines(stream: NodeJS.WriteStream, lines: Line[]): void {
  const coloured = stream.isTTY && stream.hasColors();
  const show = (line: Line): string => {
    if (typeof line === "string") return printable(line);
    return coloured ? styleText(line.style, printable(line.text), { validateStream: false }) : printable(line.text);
  };
  stream.write(lines.map((line) => `${show(line)}\n`).join(""));
}

/** On standard error, so that what is on standard output can be piped. */
export function writeRemarks(remarks: string[]): void {
  writeLines(
    process.stderr,
    remarks.map((remark) => `drover: ${remark}`),
  );
}

/** Pads the cells into columns, under a dim heading. `right` lists the columns that hold numbers. */
export function table(heading: string[], rows: string[][], right: number[] = []): Line[] {
  const all = [heading, ...rows].map((row) => row.map(printable));
  const widths = heading.map((_, column) => all.reduce((most, row) => Math.max(most, row[column]?.length ?? 0), 0));
  const pad = (cell: string, column: number): string =>
    right.includes(column) ? cell.padStart(widths[column]!) : cell.padEnd(widths[column]!);
  const [head = "", ...body] = all.map((row) => `  ${row.map(pad).join("  ")}`.trimEnd());
  return [styled("dim", head), ...body];
}

/** Nothing, where there are no lines. */
export function section(title: string, lines: Line[]): Line[] {
  return lines.length > 0 ? ["", styled("bold", title), ...lines] : [];
}
