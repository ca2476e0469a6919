import { once } from "node:events";
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { connectKube } from "#src/kube/connect.js";

/** A server for the faults that a real API server cannot be made to show. Each test sets `answer`. */
export function useMockApi() {
  const clients = [];
  let server;
  const api = {
    async connect(user = { token: "t" }, options) {
      const config = {
        clusters: [{ name: "mock", cluster: { server: api.url, "insecure-skip-tls-verify": true } }],
        users: [{ name: "me", user }],
        contexts: [{ name: "mock", context: { cluster: "mock", user: "me" } }],
        "current-context": "mock",
      };
      const kubeconfig = join(api.directory, "kubeconfig");
      await writeFile(kubeconfig, JSON.stringify(config));
      clients.push(connectKube({ kubeconfig, ...options }));
      return clients.at(-1);
    },
  };
  beforeEach(async () => {
    api.requests = [];
    api.directory = await mkdtemp(join(tmpdir(), "drover-test-"));
    server = createServer((request, response) => {
      const query = Object.fromEntries(new URL(request.url, api.url).searchParams);
      const seen = { method: request.method, query, at: performance.now(), port: request.socket.remotePort };
      api.requests.push(seen);
      const send = (code, body = {}, headers) =>
        response.writeHead(code, { "content-type": "application/json", ...headers }).end(JSON.stringify(body));
      api.answer({ ...seen, send, response });
    });
    await once(server.listen(0, "127.0.0.1"), "listening");
    api.url = `http://127.0.0.1:${server.address().port}`;
  });
  afterEach(async () => {
    for (const client of clients.splice(0)) client.close();
    server.close().closeAllConnections();
    await rm(api.directory, { recursive: true });
  });
  return api;
}
