import { once } from "node:events";
import http, { type IncomingMessage } from "node:http";
import https, { type RequestOptions } from "node:https";
import type { KubeConfig } from "@kubernetes/client-node";

export interface Outgoing {
  method: string;
  /** With its query. */
  path: string;
  headers?: Record<string, string>;
  body?: string;
  signal?: AbortSignal;
  /** The request fails once the connection has been silent for this long. */
  silenceMs: number;
}

/** Credentials are asked for again this often. The library caches what is dear: token files and exec plugins. */
const CREDENTIALS_LIFE_MS = 1000;

/** Authenticated requests over kept-alive connections. client-node's own open a TLS connection each. */
export class Transport {
  readonly server: URL;
  readonly #config: KubeConfig;
  readonly #agent: http.Agent;
  #credentials: { options: Promise<RequestOptions>; until: number } | undefined;

  constructor(config: KubeConfig) {
    this.#config = config;
    this.server = new URL(config.getCurrentCluster()!.server);
    // Connections are pooled by certificate, so a rotated one takes effect at once.
    this.#agent = new this.#protocol.Agent({ keepAlive: true, maxFreeSockets: 64, timeout: 30_000 });
  }

  get #protocol(): typeof http | typeof https {
    return this.server.protocol === "http:" ? http : https;
  }

  async send({ method, path, headers, body, signal, silenceMs }: Outgoing): Promise<IncomingMessage> {
    const { agent, ...credentials } = await this.#currentCredentials();
    signal?.throwIfAborted();
    const request = this.#protocol.request(this.server, {
      ...credentials,
      agent: this.#config.getCurrentCluster()!.proxyUrl ? agent : this.#agent,
      method,
      path: this.server.pathname.replace(/\/$/, "") + path,
      headers: {
        ...(credentials.headers as Record<string, string>),
        "User-Agent": "drover",
        ...headers,
        ...(body === undefined ? {} : { "Content-Length": Buffer.byteLength(body) }),
      },
      timeout: silenceMs,
    });

    let response: IncomingMessage | undefined;
    const fail = (error: Error): void => void (response ?? request).destroy(error);
    const abort = (): void => fail(signal!.reason as Error);
    signal?.addEventListener("abort", abort);
    request.on("close", () => signal?.removeEventListener("abort", abort));
    request.on("timeout", () => fail(new Error(`the API server was silent for ${silenceMs / 1000}s`)));
    // Once there is a response, the same error reaches its reader.
    request.on("error", () => undefined);
    request.end(body);
    [response] = (await once(request, "response")) as [IncomingMessage];
    return response;
  }

  close(): void {
    this.#agent.destroy();
  }

  #currentCredentials(): Promise<RequestOptions> {
    if (!this.#credentials || performance.now() > this.#credentials.until) {
      const options: RequestOptions = {};
      const applied = this.#config.applyToHTTPSOptions(options).then(() => options);
      this.#credentials = { options: applied, until: performance.now() + CREDENTIALS_LIFE_MS };
    }
    return this.#credentials.options;
  }
}
