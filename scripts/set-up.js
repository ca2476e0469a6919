// Runs before anything is installed or built, so it imports only Node's own modules at the top.
import { spawnSync } from "node:child_process";

/** Runs a program on this terminal, and exits with its status if it fails. */
export function run(command, ...args) {
  const { status, error } = spawnSync(command, args, { stdio: "inherit" });
  if (error) throw error;
  if (status !== 0) process.exit(status ?? 1);
}

export function installAndBuild() {
  const installed = spawnSync("npm", ["ls", "--include=dev"], { stdio: "ignore" }).status === 0;
  if (!installed) {
    console.log("Installing dependencies");
    run("npm", "ci", "--include=dev", "--ignore-scripts", "--no-audit", "--no-fund", "--loglevel=error");
  }
  console.log("Building");
  run("npm", "run", "--silent", "build");
}

/** Installs the sandbox's servers and any more programs. If it cannot, says why and resolves with false. */
export async function installServers(more = []) {
  const { installMissing, MissingProgramsError, programs } = await import("#src/sandbox/programs.js");
  try {
    await installMissing([...Object.values(programs), ...more], console.log);
    return true;
  } catch (error) {
    if (!(error instanceof MissingProgramsError)) throw error;
    console.error(`\n${error.message}\n`);
    return false;
  }
}
