import { appendFileSync } from "node:fs";
import { copyFile, mkdir, readFile, rename, rm, writeFile } from "node:fs/promises";
import { resolve } from "node:path";
import { InputError } from "../cluster/input-error.js";
import { acceptsConnections } from "./ports.js";

/** The contents of sandbox.json. */
export interface Addresses {
  kubeconfig: string;
  redisUrl: string;
  httpUrls: string[];
  /** The path of kubectl. */
  kubectl: string;
  replicaPids: (number | undefined)[];
}

/** The folder in which a sandbox tells other programs how to reach it. It touches only files named `sandbox*`. */
export class SandboxDirectory {
  readonly #path: string;
  readonly addressFile: string;
  readonly #kubeconfig: string;

  constructor(path: string) {
    this.#path = path;
    this.addressFile = resolve(path, "sandbox.json");
    this.#kubeconfig = resolve(path, "sandbox.kubeconfig");
  }

  /** Clears away the addresses of a sandbox that was killed, since a reader takes them to mean "ready". */
  async claim(): Promise<void> {
    await mkdir(this.#path, { recursive: true }).catch((cause: Error) => {
      throw new InputError(`--dir ${this.#path}: ${cause.message}`, { cause });
    });
    if (await this.#isInUse()) {
      throw new InputError(`${this.addressFile} belongs to a sandbox that is running; stop it, or give another --dir`);
    }
    await this.withdraw();
  }

  /** Resolves with the addresses as published, in which the kubeconfig is this folder's copy. */
  async publish(own: Addresses): Promise<Addresses> {
    await copyFile(own.kubeconfig, this.#kubeconfig);
    const addresses = { ...own, kubeconfig: this.#kubeconfig };
    await writeFile(`${this.addressFile}.part`, `${JSON.stringify(addresses, null, 2)}\n`);
    await rename(`${this.addressFile}.part`, this.addressFile);
    return addresses;
  }

  async withdraw(): Promise<void> {
    for (const file of [this.addressFile, this.#kubeconfig]) await rm(file, { force: true });
  }

  /** Resolves with a function that adds a line to the replica's log, which outlasts the sandbox. */
  async startLog(replica: number): Promise<(line: string) => void> {
    const file = resolve(this.#path, `sandbox-replica-${replica}.log`);
    await writeFile(file, "");
    return (line) => appendFileSync(file, `${line}\n`);
  }

  async #isInUse(): Promise<boolean> {
    try {
      const { redisUrl } = JSON.parse(await readFile(this.addressFile, "utf8")) as Addresses;
      return await acceptsConnections(Number(new URL(redisUrl).port));
    } catch {
      return false;
    }
  }
}
