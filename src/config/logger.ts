import { type Logger, pino, stdTimeFunctions } from "pino";
import type { Settings } from "./schema.js";

/** JSON lines on standard output, or lines for a person where that is a terminal. */
export async function createLogger({ logLevel }: Pick<Settings, "logLevel">): Promise<Logger> {
  const options = { level: logLevel, timestamp: stdTimeFunctions.isoTime, serializers: { err: describeError } };
  if (!process.stdout.isTTY) return pino(options, pino.destination({ sync: true }));

  const { default: pretty } = await import("pino-pretty");
  return pino(options, pretty({ singleLine: true, ignore: "pid,hostname", sync: true }));
}

/** Libraries hang requests and commands on their errors, credentials included, so no other field is copied. */
function describeError(error: unknown): object {
  if (!(error instanceof Error)) return { message: String(error) };
  return { type: error.name, message: error.message, stack: error.stack };
}
