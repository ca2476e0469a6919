import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { Redis } from "ioredis";
import { startControlPlane } from "#src/sandbox/control-plane.js";
import { eventually } from "../support/eventually.js";
import { useRedis } from "../support/redis.js";
import { linesSaying, startReplica, stopReplicas } from "../support/replicas.js";

describe("drover run", function () {
  this.timeout(180_000);
  const redis = useRedis();
  let plane;
  before(async () => (plane = await startControlPlane()));
  afterEach(stopReplicas);
  after(() => plane?.close());

  const start = (options) => startReplica({ kubeconfig: plane.kubeconfig, redisUrl: redis.url, ...options });

  async function answers({ httpUrl }, path, status, text) {
    const response = await fetch(httpUrl + path);
    assert.match(await response.text(), text);
    assert.equal(response.status, status);
  }

  async function withRedis(use) {
    const client = new Redis(redis.url);
    return use(client).finally(() => client.disconnect());
  }

  it("keeps every key under the UID of kube-system, and ends with status 0 on SIGTERM", async () => {
    const replica = await start();
    const get = ["--kubeconfig", plane.kubeconfig, "get", "namespace", "kube-system", "-o", "jsonpath={.metadata.uid}"];
    const prefix = `{drover:${execFileSync(plane.kubectl, get)}}`;
    const keys = await withRedis((client) => client.keys("*"));
    assert.deepEqual([...new Set(keys.map((key) => key.slice(0, prefix.length)))], [prefix]);

    assert.equal(await replica.server.stop("SIGTERM"), 0);
    assert.equal(linesSaying([replica], "stopped").length, 1);
    assert.equal(replica.output.length, replica.logs.length, "every line is JSON");
  });

  it("stays healthy, but not ready, while Redis is down or full", async () => {
    const replica = await start();
    await redis.server.stop("SIGKILL");
    await eventually(() => answers(replica, "/readyz", 503, /Redis/));
    await answers(replica, "/healthz", 200, /ok/);

    await redis.server.start();
    await eventually(() => answers(replica, "/readyz", 200, /ok/));
    await withRedis((client) => client.config("SET", "maxmemory", "1"));
    await eventually(() => answers(replica, "/readyz", 503, /Redis: OOM/));
    await withRedis((client) => client.config("SET", "maxmemory", "0"));
    await eventually(() => answers(replica, "/readyz", 200, /ok/));
  });

  it("says why it waits for the API server, keeps its token to itself, and can be stopped meanwhile", async () => {
    const kubeconfig = await plane.writeKubeconfig("stranger", { token: "not-a-known-token" });
    const replica = await start({ kubeconfig, ready: false });
    await eventually(() => answers(replica, "/readyz", 503, /waiting for the API server: .*401/));
    assert.equal(await replica.server.stop("SIGTERM"), 0);
    assert.doesNotMatch(replica.output.join("\n"), /not-a-known-token/);
  });

  it("ends with status 2 on a Redis that evicts", async () => {
    await withRedis((client) => client.config("SET", "maxmemory-policy", "allkeys-lru"));
    try {
      const args = ["run", "--kubeconfig", plane.kubeconfig, "--redis-url", redis.url, "--http-port", "0"];
      assert.throws(() => execFileSync(process.execPath, ["bin/drover.js", ...args], { env: {}, stdio: "pipe" }), {
        status: 2,
        message: /maxmemory-policy is allkeys-lru/,
      });
    } finally {
      await withRedis((client) => client.config("SET", "maxmemory-policy", "noeviction"));
    }
  });
});
