import { once } from "node:events";
import http, { type IncomingMessage } from "node:http";
import https from "node:https";
import type { KubeConfig } from "@kubernetes/client-node";
import { Credentials } from "./credentials.js";

interface Outgoing {
  method: string;
  /** With its query. */
  path: string;
  headers?: Record<string, string>;
  body?: string;
  signal?: AbortSignal;
  /** The request fails once the connection has been silent for this long. */
  silenceMs: number;
}

/** Authenticated requests over kept-alive connections. client-node's own open a TLS connection each. */
export class Transport {
  readonly server: URL;
  readonly #proxied: boolean;
  readonly #agent: http.Agent;
  readonly #credentials: Credentials;

  constructor(loadConfig: () => KubeConfig) {
    const config = loadConfig();
    this.#credentials = new Credentials(config, loadConfig);
    this.#proxied = Boolean(config.getCurrentCluster()!.proxyUrl);
    this.server = new URL(config.getCurrentCluster()!.server);
    // Connections are pooled by certificate, so a rotated one takes effect at once.
    this.#agent = new this.#protocol.Agent({ keepAlive: true, maxFreeSockets: 64, timeout: 30_000 });
  }

  get #protocol(): typeof http | typeof https {
    return this.server.protocol === "http:" ? http : https;
  }

  async send({ method, path, headers, body, signal, silenceMs }: Outgoing): Promise<IncomingMessage> {
    const { agent, ...credentials } = await this.#credentials.options(signal);
    signal?.throwIfAborted();
    const request = this.#protocol.request(this.server, {
      ...credentials,
      agent: this.#proxied ? agent : this.#agent,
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

    let reading: IncomingMessage | undefined;
    request.once("response", (response) => (reading = response));
    const fail = (error: Error): void => void (reading ?? request).destroy(error);
    const abort = (): void => fail(signal!.reason as Error);
    signal?.addEventListener("abort", abort);
    request.on("close", () => signal?.removeEventListener("abort", abort));
    request.on("timeout", () => fail(new Error(`the API server was silent for ${silenceMs / 1000}s`)));
    // Once there is a response, the same error reaches its reader.
    request.on("error", () => undefined);
    request.end(body);
    const [response] = (await once(request, "response")) as [IncomingMessage];
    return response;
  }

  renewCredentials(): void {
    this.#credentials.renew();
  }

  close(): void {
    this.#agent.destroy();
  }
}
