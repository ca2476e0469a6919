import { execFile } from "node:child_process";
import { fileURLToPath } from "node:url";

const program = fileURLToPath(new URL("../../bin/drover.js", import.meta.url));

/** Runs the command line with none of the caller's settings or clusters, and resolves whatever its status. */
export function drover(args, { input = "", env } = {}) {
  return new Promise((resolve) => {
    const options = { env: { HOME: "/nonexistent", ...env }, maxBuffer: Infinity };
    const child = execFile(process.execPath, [program, ...args], options, (error, stdout, stderr) => {
      resolve({ status: error?.code ?? 0, stdout, stderr });
    });
    child.stdin.on("error", () => undefined).end(input);
  });
}

/** Without the timings, so that two answers can be compared. */
export async function droverJson(args, options) {
  const { status, stdout, stderr } = await drover([...args, "--output", "json"], options);
  if (status !== 0) throw new Error(`status ${status}: ${stderr}`);
  return { ...JSON.parse(stdout), timings: undefined };
}
