import assert from "node:assert/strict";
import { pino } from "pino";
import { idle } from "#src/actors/next.js";
import { loadSettings } from "#src/config/load.js";
import { refuseOpenListener } from "#src/http/access.js";
import { startHttp } from "#src/http/server.js";
import { closeActors, connectActors } from "../support/actors.js";
import { eventually } from "../support/eventually.js";
import { useRedis } from "../support/redis.js";

const settingsWith = (flags) => loadSettings({ flags: { httpPort: "0", ...flags } }).settings;
const basic = (credentials) => ({ headers: { authorization: `Basic ${btoa(credentials)}` } });

describe("a replica's HTTP server", () => {
  const redis = useRedis();
  let http;
  afterEach(() => Promise.all([http?.close(), closeActors()]));

  async function serving(flags, faults = () => []) {
    const actors = await connectActors(redis, { pools: ["marking"] });
    const mailbox = actors.mailbox("marking");
    mailbox.serve({ concurrency: 1, timeoutMs: 30_000 }, async () => idle("marked consolidatable"));
    await actors.start();
    http = await startHttp({
      settings: settingsWith(flags),
      log: pino({ level: "silent" }),
      metrics: actors.metrics,
      faults,
    });
    http.attach({ store: actors.store, queues: actors.queues });
    const get = (path, init) => fetch(http.url + path, init);
    return { actors, mailbox, get, status: async (path, init) => (await get(path, init)).status };
  }

  it("shows jobs in Bull Board by name and result", async () => {
    const { mailbox, get } = await serving();
    mailbox.wake("default-x1");
    await eventually(async () => {
      const { queues } = await (await get("/queues/api/queues?activeQueue=marking&status=completed")).json();
      const jobs = queues[0].jobs.map(({ name, returnValue }) => [name, returnValue]);
      assert.deepEqual(jobs, [["run default-x1", "marked consolidatable"]]);
    });
  });

  it("lets Bull Board write only where that is switched on", async () => {
    for (const [flags, expected] of [
      [{}, [405, 405, false]],
      [{ boardWritable: true }, [200, 200, true]],
    ]) {
      const { actors, status } = await serving(flags);
      const one = await status("/queues/api/queues/marking/pause", { method: "PUT" });
      const all = await status("/queues/api/queues/pause", { method: "PUT" });
      assert.deepEqual([one, all, await actors.queues[0].isPaused()], expected);
      await http.close();
    }
  });

  it("asks for the password everywhere but at the health checks", async () => {
    const { get, status } = await serving({ httpPassword: "open:sesame" });
    const board = await (await get("/queues", basic("drover:open:sesame"))).text();
    const [, asset] = /src="(?:\/queues\/)?(static[^"]+)"/.exec(board);
    for (const path of ["/queues", `/queues/${asset}`, "/queues/api/queues", "/metrics", "/api/replicas"]) {
      const tries = [{}, basic("drover:wrong"), basic("other:open:sesame"), basic("drover:open:sesame")];
      assert.deepEqual(await Promise.all(tries.map((init) => status(path, init))), [401, 401, 401, 200], path);
    }
    assert.match((await get("/no/such/page")).headers.get("www-authenticate"), /^Basic/);
    assert.deepEqual([await status("/healthz"), await status("/readyz")], [200, 200]);
  });

  it("listens beyond loopback only with a password or an explicit choice", () => {
    for (const httpHost of ["0.0.0.0", "::", "10.0.0.1", "127.example.com"]) {
      assert.throws(() => refuseOpenListener(settingsWith({ httpHost })), { name: "InputError" });
      refuseOpenListener(settingsWith({ httpHost, httpPassword: "secret" }));
      refuseOpenListener(settingsWith({ httpHost, httpAllowAnonymous: true }));
    }
    for (const httpHost of ["localhost", "127.0.0.2", "::1"]) refuseOpenListener(settingsWith({ httpHost }));
  });

  it("says why it is not ready, while it stays healthy", async () => {
    const { get, status } = await serving({}, () => ["Redis: not connected"]);
    const reply = await get("/readyz");
    assert.deepEqual([reply.status, await reply.text()], [503, "Redis: not connected\n"]);
    assert.equal(await status("/healthz"), 200);
  });

  it("lists the live replicas with their pools", async () => {
    const { actors, get } = await serving();
    const replicas = await (await get("/api/replicas")).json();
    assert.deepEqual(
      replicas.map(({ id, pools }) => [id, pools]),
      [[actors.id, ["marking"]]],
    );
  });

  it("serves metrics with Redis and without it, and then leaves out the depth", async () => {
    const { get, status } = await serving();
    const scrape = async () => (await get("/metrics")).text();
    assert.match(await scrape(), /^drover_queue_depth\{queue="marking",state="waiting"\} 0$/m);
    await redis.server.stop("SIGKILL");
    await eventually(async () => (await status("/api/replicas")) === 503);
    assert.doesNotMatch(await scrape(), /^drover_queue_depth/m);
    assert.match(await scrape(), /^drover_queue_timeouts_total\{queue="marking"\} 0$/m);
  });
});
