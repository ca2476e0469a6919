import { execFile } from "node:child_process";
import { fileURLToPath } from "node:url";

const PROGRAM = fileURLToPath(new URL("../../bin/drover.js", import.meta.url));

/** Runs the program to its end, without the developer's own settings. Resolves whatever its status. */
export function drover(args) {
  return new Promise((resolve) => {
    const options = { env: { PATH: process.env.PATH }, maxBuffer: Infinity };
    execFile(process.execPath, [PROGRAM, ...args], options, (error, stdout, stderr) =>
      resolve({ status: error ? error.code : 0, stdout, stderr }),
    );
  });
}
