/** The text is made only when it is shown, so that inner loops can call this freely. */
export type ShowProgress = (text: () => string) => void;

const QUIET_START_MS = 1000;
const TERMINAL_INTERVAL_MS = 200;
const LOG_INTERVAL_MS = 10_000;
const CLEAR_LINE = "\r\x1b[K";

type Output = Pick<NodeJS.WriteStream, "isTTY" | "write">;

/** Long work shows one line that rewrites itself on a terminal, and a line now and then elsewhere. */
export async function withProgress<Result>(
  work: (show: ShowProgress) => Promise<Result>,
  output: Output = process.stderr,
  now: () => number = () => performance.now(),
): Promise<Result> {
  const rewrites = output.isTTY && process.env.TERM !== "dumb";
  let dueAt = now() + (rewrites ? QUIET_START_MS : LOG_INTERVAL_MS);
  let shown = false;
  try {
    return await work((text) => {
      if (now() < dueAt) return;
      dueAt = now() + (rewrites ? TERMINAL_INTERVAL_MS : LOG_INTERVAL_MS);
      shown = true;
      output.write(rewrites ? CLEAR_LINE + text() : `drover: ${text()}\n`);
    });
  } finally {
    if (shown && rewrites) output.write(CLEAR_LINE);
  }
}
