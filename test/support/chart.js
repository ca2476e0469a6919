import { execFile } from "node:child_process";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { loadAll } from "js-yaml";
import { findProgram } from "#src/sandbox/programs.js";
import { testPrograms } from "./programs.js";

export const deployFile = (name) => fileURLToPath(new URL(`../../deploy/${name}`, import.meta.url));

/** Helm never gets the developer's own kubeconfig. */
export async function helm(args, kubeconfig = "/dev/null") {
  const path = await findProgram(testPrograms.helm);
  return (await promisify(execFile)(path, [...args, `--kubeconfig=${kubeconfig}`])).stdout;
}

/** The objects of a release named drover. */
export async function renderChart(...flags) {
  return loadAll(await helm(["template", "drover", deployFile("chart"), ...flags])).filter(Boolean);
}
