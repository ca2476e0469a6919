import { execFile } from "node:child_process";
import { delimiter, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import which from "which";
import { InputError } from "../cluster/input-error.js";

const run = promisify(execFile);

export interface Program {
  name: string;
  /** The conda-forge package that provides it, with its pinned version. */
  condaPackage: string;
  /** What `--version` prints when the program is too old to use. */
  tooOld?: RegExp;
}

const kubernetesServer = "kubernetes-server=1.34.3";

export const programs = {
  redis: { name: "redis-server", condaPackage: "redis-server=8.8.0", tooOld: /Redis server v=[0-6]\./ },
  etcd: { name: "etcd", condaPackage: "etcd=3.4.16" },
  apiServer: { name: "kube-apiserver", condaPackage: kubernetesServer },
  scheduler: { name: "kube-scheduler", condaPackage: kubernetesServer },
  controllerManager: { name: "kube-controller-manager", condaPackage: kubernetesServer },
  kubectl: { name: "kubectl", condaPackage: "kubernetes-client=1.34.3" },
} satisfies Record<string, Program>;

export class MissingProgramsError extends InputError {
  constructor(missing: Program[], cause: string) {
    super(
      `Cannot find ${missing.map(({ name }) => name).join(", ")}: ${cause}\n` +
        "Put them on PATH or in the folder that KUBEBUILDER_ASSETS names (Redis must be 7 or later), or install " +
        `micromamba (https://mamba.readthedocs.io), which fetches ${condaPackagesOf(missing).join(" ")} from conda-forge.`,
    );
  }
}

function condaPackagesOf(wanted: Program[]): string[] {
  return [...new Set(wanted.map(({ condaPackage }) => condaPackage))];
}

export function toolsDirectory(): string {
  return resolve(process.env.SANDBOX_TOOLS_DIR || fileURLToPath(new URL("../../../.tools", import.meta.url)));
}

/** One prefix a package, so that adding a program never changes another. */
function prefixOf(condaPackage: string): string {
  return join(toolsDirectory(), condaPackage.replace("=", "-"));
}

async function locate({ name, condaPackage, tooOld }: Program): Promise<string | undefined> {
  const folders = [process.env.KUBEBUILDER_ASSETS, process.env.PATH, join(prefixOf(condaPackage), "bin")];
  const found = await which(name, { path: folders.filter(Boolean).join(delimiter), all: true, nothrow: true });
  for (const path of found ?? []) {
    if (!tooOld?.test((await run(path, ["--version"])).stdout)) return path;
  }
  return undefined;
}

/** Installs from conda-forge those of the programs that this machine lacks. */
export async function installMissing(wanted: Program[], announce?: (message: string) => void): Promise<void> {
  const paths = await Promise.all(wanted.map(locate));
  const missing = wanted.filter((_, index) => !paths[index]);
  if (missing.length === 0) return;

  const installer = ["micromamba", "mamba", "conda"].find((name) => which.sync(name, { nothrow: true }));
  if (!installer) throw new MissingProgramsError(missing, "there is no micromamba, mamba or conda to install with.");
  for (const condaPackage of condaPackagesOf(missing)) {
    const prefix = prefixOf(condaPackage);
    announce?.(`Installing ${condaPackage} from conda-forge into ${prefix}`);
    const args = ["create", "--yes", "--quiet", "--prefix", prefix, "--override-channels", "--channel", "conda-forge"];
    await run(installer, [...args, condaPackage]).catch((error: Error) => {
      throw new MissingProgramsError(missing, `${error.message.trim()}\n(SANDBOX_TOOLS_DIR chooses another folder.)`);
    });
  }
}

/** The path of a program that is already on this machine. */
export async function findProgram(program: Program): Promise<string> {
  const path = await locate(program);
  if (!path) throw new MissingProgramsError([program], "it is not installed.");
  return path;
}
