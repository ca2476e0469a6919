import { addAbortListener } from "node:events";
import type { RequestOptions } from "node:https";
import type { KubeConfig } from "@kubernetes/client-node";

/** Also how long a plugin that hangs is waited for before it is run again. */
const LIFE_MS = 30_000;
/** A plugin that fails, or whose token is refused, is run at most this often. */
const LEAST_LIFE_MS = 1000;

/** What authenticates a request. The library gets it, from a file or a plugin; this decides when to ask. */
export class Credentials {
  readonly #load: () => KubeConfig;
  #config: KubeConfig;
  #current: { options: Promise<RequestOptions>; until: number } | undefined;
  #reloadedAt = -Infinity;

  constructor(config: KubeConfig, load: () => KubeConfig) {
    this.#config = config;
    this.#load = load;
  }

  async options(signal?: AbortSignal): Promise<RequestOptions> {
    if (!this.#current || performance.now() > this.#current.until) {
      const current = (this.#current = { options: apply(this.#config), until: performance.now() + LIFE_MS });
      current.options.catch(() => (current.until = performance.now() + LEAST_LIFE_MS));
    }
    const { options } = this.#current;
    if (!signal) return options;
    return new Promise((resolve, reject) => {
      const listener = addAbortListener(signal, () => reject(signal.reason as Error));
      void options.then(resolve, reject).finally(() => listener[Symbol.dispose]());
    });
  }

  /** After a 401. The library's caches go with its config, so a rotated token is found at once. */
  renew(): void {
    if (performance.now() - this.#reloadedAt < LEAST_LIFE_MS) return;
    this.#reloadedAt = performance.now();
    const config = this.#load();
    // A kubeconfig that now names another cluster holds credentials that this server must not see.
    if (config.getCurrentCluster()?.server === this.#config.getCurrentCluster()?.server) this.#config = config;
    this.#current = undefined;
  }
}

async function apply(config: KubeConfig): Promise<RequestOptions> {
  const headers: Record<string, string> = {};
  const options = { headers };
  await config.applyToHTTPSOptions(options).catch((error: Error) => {
    // The parser's message quotes what a plugin printed, which may be a token.
    const cause = error instanceof SyntaxError ? "the exec plugin printed no ExecCredential" : error.message.trim();
    throw new Error(`cannot get credentials for the API server: ${cause}`);
  });
  // A token file often ends in a newline.
  if (options.headers.Authorization) options.headers.Authorization = options.headers.Authorization.trim();
  return options;
}
