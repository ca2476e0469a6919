import { createRequire } from "node:module";
import type * as CronParser from "cron-parser";

const MACROS = /^@(yearly|annually|monthly|weekly|daily|midnight|hourly)$/;
/** cron-parser also takes seconds, `L`, `H` and `#`, which Karpenter does not. */
const FIELD = /^(?:[\d*?,/-]|sun|mon|tue|wed|thu|fri|sat|jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)+$/i;
const MAX_LENGTH = 500;

/** The first hit after a time, in UTC; undefined if the line cannot be read or never hits. */
export function nextHit(cron: string, after: number): number | undefined {
  const line = cron.trim();
  const fields = line.split(/\s+/);
  if (line.length > MAX_LENGTH) return undefined;
  if (!MACROS.test(line) && !(fields.length === 5 && fields.every((field) => FIELD.test(field)))) return undefined;
  // Loaded here, since it is slow to load and most budgets have no schedule.
  const { CronExpressionParser } = createRequire(import.meta.url)("cron-parser") as typeof CronParser;
  try {
    const options = { currentDate: new Date(after), tz: "UTC" };
    return CronExpressionParser.parse(line.replace("@midnight", "@daily"), options).next().getTime();
  } catch {
    return undefined;
  }
}

export function isSchedule(cron: string): boolean {
  return nextHit(cron, 0) !== undefined;
}

/** From each hit, inclusive, to the end of the duration, exclusive. */
export function scheduleIsActive(cron: string, durationMs: number, now: Date): boolean {
  return (nextHit(cron, now.getTime() - durationMs) ?? Infinity) <= now.getTime();
}
