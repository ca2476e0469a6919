import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { createInterface } from "node:readline";
import { Redis } from "ioredis";
import { acceptsConnections } from "#src/sandbox/ports.js";
import { startRedis } from "#src/sandbox/redis.js";
import { eventually } from "../support/eventually.js";

describe("a sandbox server", () => {
  it("comes back on the same port, with the data that it persisted", async () => {
    const redis = await startRedis({ args: ["--appendonly", "yes", "--appendfsync", "always"] });
    const client = new Redis(redis.url).on("error", () => {});
    try {
      await client.set("key", "kept");
      const { pid } = redis.server;
      await redis.server.restart();
      assert.notEqual(redis.server.pid, pid);
      assert.equal(await client.get("key"), "kept");
    } finally {
      client.disconnect();
      await redis.close();
    }
    assert.equal(await acceptsConnections(redis.port), false);
  });

  it("says why it did not start", async () => {
    await assert.rejects(startRedis({ args: ["--no-such-option"] }), /redis-server did not start[^]*no-such-option/);
  });

  it("goes, with its files, when its parent is killed", async () => {
    const script = `
      import { Redis } from "ioredis";
      import { startRedis } from "#src/sandbox/redis.js";
      const { url, port } = await startRedis();
      const [, directory] = await new Redis(url).config("GET", "dir");
      console.log(JSON.stringify({ port, directory }));`;
    const parent = spawn(process.execPath, ["--input-type=module", "--eval", script]);
    const { port, directory } = JSON.parse(await once(createInterface({ input: parent.stdout }), "line"));
    const before = [await acceptsConnections(port), existsSync(directory)];

    parent.kill("SIGKILL");

    assert.deepEqual(before, [true, true]);
    await eventually(async () => !(await acceptsConnections(port)) && !existsSync(directory));
  });
});
