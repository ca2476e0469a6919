import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { fastify } from "fastify";
import { idle } from "#src/actors/next.js";
import { Threads } from "#src/actors/threads.js";
import { mountBoard } from "#src/http/board.js";
import { closeActors, connectActors, metricValue } from "../support/actors.js";
import { eventually } from "../support/eventually.js";
import { useRedis } from "../support/redis.js";

describe("what an operator sees of a queue", () => {
  const redis = useRedis();
  let threads;
  beforeEach(() => (threads = new Threads(1, () => {})));
  afterEach(() => Promise.all([closeActors(), threads.close()]));

  it("shows in Bull Board the error of a key that kills its thread, while it backs off and others run", async () => {
    const actors = await connectActors(redis, { retry: { firstMs: 50, maxMs: 60_000 } });
    const mailbox = actors.mailbox("work");
    mailbox.serve({ concurrency: 1, timeoutMs: 30_000 }, async (key, { signal }) => {
      await threads.run(new URL("thread-work.js", import.meta.url), key, { signal });
      return idle("done");
    });
    await actors.start();
    const app = fastify();
    (await mountBoard(app, false))(actors.queues);
    const shown = async (status) =>
      (await app.inject(`/queues/api/queues?activeQueue=work&status=${status}`)).json().queues[0].jobs;

    mailbox.wake("exit");
    await eventually(async () => (await shown("failed")).length >= 3);
    mailbox.wake("harmless");
    await eventually(async () => (await shown("completed")).some(({ name }) => name === "run harmless"));

    const [{ name, failedReason }] = await shown("failed");
    assert.deepEqual([name, failedReason], ["run exit", "worker exited with code: 3"]);
    const [first, second, third] = actors.logs.filter(({ msg }) => msg === "run failed").map((line) => line.retryInMs);
    assert.ok(first < second && second < third, `delays of ${first}, ${second} and ${third} ms`);
  });

  it("counts the time that a job waits for a slot apart from the time that it runs", async () => {
    const actors = await connectActors(redis);
    const mailbox = actors.mailbox("work");
    mailbox.serve({ concurrency: 1, timeoutMs: 30_000 }, () => sleep(210, idle("done")));
    await actors.start();
    for (const key of ["first", "second"]) mailbox.wake(key);
    await eventually(async () => (await metricValue(actors.metrics, "drover_queue_runs_total")) === 2);

    const text = await actors.metrics.metrics();
    const figure = (name) => Number(new RegExp(`^drover_queue_${name}\\{queue="work"\\} (.*)`, "m").exec(text)[1]);
    assert.deepEqual([figure("wait_seconds_count"), figure("work_duration_seconds_count")], [2, 2]);
    assert.ok(figure("wait_seconds_sum") >= 0.2, "the second waited for the first");
    assert.ok(figure("work_duration_seconds_sum") >= 0.4);
  });
});
