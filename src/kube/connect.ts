import { existsSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, dirname, join, resolve } from "node:path";
import { getBOMEncoding } from "@exodus/bytes/encoding-lite.js";
import { KubeConfig } from "@kubernetes/client-node";
import { loadAll, YAMLException } from "js-yaml";
import { InputError } from "../cluster/input-error.js";
import { KubeClient } from "./client.js";
import { RateLimit } from "./rate-limit.js";
import { Transport } from "./transport.js";

export interface KubeOptions {
  /** One file, or several joined as in KUBECONFIG. When unset: the usual file, else in-cluster. */
  kubeconfig?: string;
  context?: string;
  requestTimeoutMs?: number;
  requestsPerSecond?: number;
  /** Refuses every write. */
  dryRun?: boolean;
}

const BURST_SECONDS = 2;

/** Sends nothing yet. Throws InputError where no cluster is configured. */
export function connectKube(options: KubeOptions = {}): KubeClient {
  const { requestTimeoutMs = 30_000, requestsPerSecond = 200, dryRun = false } = options;
  const transport = new Transport(() => loadKubeconfig(options));
  const rateLimit = new RateLimit(requestsPerSecond, requestsPerSecond * BURST_SECONDS);
  return new KubeClient({ transport, rateLimit, requestTimeoutMs, dryRun });
}

// client-node's own search ends at localhost:8080, which is no cluster but may well be a replica's HTTP port.
function loadKubeconfig({ kubeconfig, context }: KubeOptions): KubeConfig {
  const config = new KubeConfig();
  const usual = join(homedir(), ".kube", "config");
  const files = kubeconfig?.split(delimiter).filter(Boolean) ?? (existsSync(usual) ? [usual] : []);
  // As for kubectl, a file of a list need not exist.
  const present = files.some(existsSync) ? files.filter(existsSync) : files;
  if (files.length > 0) config.loadFromOptions(mergeAsKubectl(present.map(readKubeconfig)));
  else if (process.env.KUBERNETES_SERVICE_HOST) config.loadFromCluster();
  else throw new InputError(`no cluster to talk to: ${usual} does not exist, and KUBECONFIG is not set`);

  if (context) config.setCurrentContext(context);
  const current = config.getCurrentContext();
  const where = `kubeconfig ${files.join(delimiter)}`;
  if (!config.getContextObject(current)) {
    const known = config.contexts.map(({ name }) => name).join(", ") || "none";
    throw new InputError(`${where}: ${current ? `no context "${current}"` : "no current context"}; it has ${known}`);
  }
  if (!URL.canParse(config.getCurrentCluster()?.server ?? "")) {
    throw new InputError(`${where}: context "${current}" names no cluster with a server URL`);
  }
  return config;
}

/** The first file to define a name, or the current context, wins. */
function mergeAsKubectl(configs: KubeConfig[]): object {
  return {
    clusters: configs.flatMap(({ clusters }) => clusters),
    users: configs.flatMap(({ users }) => users),
    contexts: configs.flatMap(({ contexts }) => contexts),
    currentContext: configs.find(({ currentContext }) => currentContext)?.currentContext,
  };
}

function readKubeconfig(file: string): KubeConfig {
  const config = new KubeConfig();
  try {
    const bytes = readFileSync(file);
    const text = new TextDecoder(getBOMEncoding(bytes) ?? "utf-8").decode(bytes);
    const [document] = loadAll(text) as ({ users?: { user?: Record<string, unknown> }[] } | null)[];
    if (!document) return config;
    // client-node ignores a user's tokenFile, but rereads one that an auth provider names.
    for (const { user } of document.users ?? []) {
      if (typeof user?.tokenFile !== "string") continue;
      user["auth-provider"] = { name: "tokenFile", config: { tokenFile: resolve(dirname(file), user.tokenFile) } };
    }
    config.loadFromString(JSON.stringify(document));
    config.makePathsAbsolute(dirname(file));
  } catch (error) {
    if (!(error instanceof YAMLException)) throw new InputError(`kubeconfig ${file}: ${(error as Error).message}`);
    // The parser's message quotes the lines round a fault, which may hold a key.
    throw new InputError(`kubeconfig ${file}:${(error.mark?.line ?? 0) + 1}: not valid YAML: ${error.reason}`);
  }
  return config;
}
