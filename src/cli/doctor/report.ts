import type { Finding } from "./finding.js";

const STATUS_WIDTH = 6;
const CHECK_WIDTH = 11;

/** Messages quote names and servers' answers, which must not steer the terminal. */
const printable = (text: string): string => text.replace(/[\p{Cc}\p{Cf}]+/gu, " ");

export function reportOf(findings: Finding[]): string {
  const lines = findings.flatMap(({ status, check, message, remedy }) => [
    (status === "fail" ? "FAIL" : status).padEnd(STATUS_WIDTH) + check.padEnd(CHECK_WIDTH) + message,
    ...(remedy ? [`${" ".repeat(STATUS_WIDTH + CHECK_WIDTH)}remedy: ${remedy}`] : []),
  ]);
  return lines.map(printable).join("\n");
}
