import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { Redis } from "ioredis";
import { useCluster } from "../support/cluster.js";
import { eventually } from "../support/eventually.js";
import { enabledPool, renderingIn } from "../support/live-rendering.js";
import { config, file, pool, rendered, ROLE, withFiles } from "../support/machine-configs.js";
import { useRedis } from "../support/redis.js";
import { linesSaying, startReplica, stopReplicas } from "../support/replicas.js";

const nameOf = (...configs) => rendered(...configs).config.metadata.name;
const numbered = (index) => config(`50-${index}`, withFiles(file(`/etc/${index}`, "hunter2")));

describe("replicas that render", function () {
  this.timeout(180_000);
  const cluster = useCluster({ standIns: false });
  const redis = useRedis();
  const { getTarget, createConfig, patchConfig, renderedNames } = renderingIn(cluster);
  const base = config("00-base");
  afterEach(stopReplicas);

  const start = (...args) =>
    startReplica({ kubeconfig: cluster.kubeconfig, redisUrl: redis.url, args: ["--pools=watcher,rendering", ...args] });
  const targetBecomes = (name) =>
    eventually(async () => assert.equal(await getTarget(), name), { interval: 200, timeout: 60_000 });

  it("turn a burst of 100 configs into one render, across three replicas", async () => {
    const replicas = await Promise.all([1, 2, 3].map(() => start("--render-delay=3s", "--render-max-wait=2m")));
    const configs = Array.from({ length: 100 }, (_, index) => numbered(index));
    await cluster.load(enabledPool());
    for (const one of configs) await createConfig(one);

    await targetBecomes(nameOf(configs));
    await eventually(() => linesSaying(replicas, "pool target agrees with the render").length > 0);
    assert.deepEqual(await renderedNames(), [nameOf(configs)]);
    assert.deepEqual(
      ["rendered config created", "pool target set"].map((line) => linesSaying(replicas, line).length),
      [1, 1],
    );

    const client = new Redis(redis.url);
    const keys = await client.keys("*");
    const hashes = await Promise.allSettled(keys.map((key) => client.hgetall(key))).finally(() => client.disconnect());
    const seen = JSON.stringify([hashes, replicas.map(({ output }) => output)]);
    assert.ok(seen.includes("50-99") && !seen.includes("hunter2"), "names are kept, and contents are not");
  });

  it("render once when configs come closer together than the delay, and again for a change of labels alone", async () => {
    await start("--render-delay=2500ms");
    await cluster.load(enabledPool());
    const configs = [0, 1, 2, 3, 4].map(numbered);
    for (const one of configs) await createConfig(one).then(() => sleep(1000));
    await targetBecomes(nameOf(configs));
    assert.equal((await renderedNames()).length, 1);

    await patchConfig("50-0", { metadata: { labels: { [ROLE]: "master" } } });
    await targetBecomes(nameOf(configs.slice(1)));
  });

  it("render after the maximum wait although changes never pause", async () => {
    await start("--render-delay=2s", "--render-max-wait=3s");
    await cluster.load(enabledPool(), base);
    let changes = 0;
    async function changeUntilRendered() {
      await patchConfig("00-base", { spec: { kernelArguments: [`change=${changes++}`] } });
      assert.ok(await getTarget());
    }
    await eventually(changeUntilRendered, { interval: 200 });
  });

  it("report a pool without consent in the log and a metric, and clean up by a timer once it has it", async () => {
    await cluster.load(pool(), base);
    const replica = await start(
      "--render-delay=100ms",
      "--render-clean-up=on",
      "--render-clean-up-grace=1s",
      "--render-clean-up-keep=0",
    );
    const stateBecomes = (state) =>
      eventually(async () => {
        const metrics = await (await fetch(`${replica.httpUrl}/metrics`)).text();
        assert.match(metrics, new RegExp(`^drover_rendering_pool_state{pool="worker",state="${state}".*} 1$`, "m"));
      });
    await stateBecomes("differs");
    await eventually(() =>
      assert.equal(linesSaying([replica], "pool target differs from the render")[0].rendered, nameOf(base)),
    );
    assert.deepEqual(await renderedNames(), []);

    await cluster.load(enabledPool());
    await stateBecomes("agrees");
    await createConfig(numbered(1));
    await eventually(() => linesSaying([replica], "rendered config deleted").length > 0);
    assert.deepEqual(await renderedNames(), [nameOf(base, numbered(1))]);
  });
});
