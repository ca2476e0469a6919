import assert from "node:assert/strict";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { idle, wakeIn } from "#src/actors/next.js";
import { closeActors, connectActors, gate, metricValue } from "../support/actors.js";
import { eventually } from "../support/eventually.js";
import { useRedis } from "../support/redis.js";

describe("a mailbox", () => {
  const redis = useRedis();
  afterEach(closeActors);

  async function serving(handler, { delivery, limits, options } = {}) {
    const actors = await connectActors(redis, options);
    const mailbox = actors.mailbox("work", delivery);
    const runs = [];
    mailbox.serve({ concurrency: 5, timeoutMs: 30_000, ...limits }, async (key, run) => {
      runs.push({ key, at: Date.now() });
      return (await handler?.(key, run, runs.length)) ?? idle("done");
    });
    await actors.start();
    const [queue] = actors.queues;
    const drained = async () => {
      await mailbox.flush();
      await eventually(async () => (await queue.getJobCountByTypes("waiting", "active", "delayed")) === 0);
    };
    return { actors, mailbox, queue, runs, drained };
  }

  it("gives one more run for any number of wake-ups during a run, and counts them", async () => {
    const first = gate();
    const { actors, mailbox, runs, drained } = await serving(() => first.opened);
    mailbox.wake("a");
    await eventually(() => runs.length === 1);
    for (let round = 0; round < 3; round++) {
      for (let repeat = 0; repeat < 10; repeat++) mailbox.wake("a");
      await mailbox.flush();
    }
    assert.equal(runs.length, 1);
    first.open();
    await drained();
    assert.equal(runs.length, 2);
    assert.equal(await metricValue(actors.metrics, "drover_queue_wakes_total"), 31);
    assert.equal(await metricValue(actors.metrics, "drover_queue_coalesced_total"), 30);
    assert.equal(await metricValue(actors.metrics, "drover_queue_runs_total", { outcome: "completed" }), 2);
  });

  it("loses no wake-up and never runs a key twice at once, across replicas and failures", async () => {
    const [wanted, seen, running, overlaps] = [new Map(), new Map(), new Set(), []];
    let calls = 0;
    const handler = async (key) => {
      if (running.has(key)) overlaps.push(key);
      running.add(key);
      const [version, call] = [wanted.get(key), ++calls];
      await sleep(call % 40);
      running.delete(key);
      if (call % 7 === 0) throw new Error("unlucky");
      seen.set(key, version);
    };
    const replicas = await Promise.all([1, 2, 3].map(() => serving(handler)));
    for (let event = 0; event < 600; event++) {
      const key = `key-${(event * 7) % 23}`;
      wanted.set(key, event);
      replicas[event % 3].mailbox.wake(key);
      if (event % 10 === 0) await sleep(10);
    }
    await eventually(() => assert.deepEqual(seen, wanted));
    assert.deepEqual(overlaps, []);
  });

  it("takes keys that BullMQ would refuse or mistake as job ids", async () => {
    const keys = ["a:b", "123", "0", "meta", "active", "ns/näme {x}"];
    const { mailbox, runs, drained } = await serving();
    for (const key of keys) mailbox.wake(key);
    await drained();
    assert.deepEqual(runs.map(({ key }) => key).sort(), keys.toSorted());
  });

  it("runs a key again at the time that its handler asks for", async () => {
    const { mailbox, runs, drained } = await serving((_key, _run, count) =>
      count === 1 ? wakeIn(200, "") : undefined,
    );
    mailbox.wake("a");
    await eventually(() => runs.length === 2);
    await drained();
    assert.equal(runs.length, 2);
    assert.ok(runs[1].at - runs[0].at >= 200);
  });

  it("does not let a far timer swallow a wake-up, and keeps one timer a key", async () => {
    const { mailbox, queue, runs } = await serving(() => wakeIn(3_600_000, "settling"));
    for (const count of [1, 2, 3]) {
      mailbox.wake("a");
      await eventually(async () => (await queue.getCompletedCount()) === count);
    }
    assert.equal(runs.length, 3);
    assert.deepEqual(
      (await queue.getDelayed()).map(({ name }) => name),
      ["timer a"],
    );
    const [job] = await queue.getCompleted();
    assert.equal(job.name, "run a");
    assert.match(job.returnvalue, /^settling; next run at 20/);
  });

  it("puts a run off with each wake-up until the maximum wait would be passed", async () => {
    const dueTimes = async (debounce) => {
      const { actors, mailbox, queue } = await serving(undefined, {
        delivery: { debounce },
        options: { keyPrefix: `wait-${debounce.maxWaitMs}` },
      });
      const due = [];
      for (let event = 0; event < 2; event++) {
        mailbox.wake("pool");
        await mailbox.flush();
        const [, score, ...more] = (
          await actors.store.redis.zrange(queue.toKey("delayed"), 0, -1, "WITHSCORES")
        ).flat();
        assert.deepEqual(more, []);
        due.push(Number(score));
      }
      return due;
    };
    const [first, later] = await dueTimes({ quietMs: 60_000, maxWaitMs: 600_000 });
    assert.ok(later > first);
    const [fixed, unmoved] = await dueTimes({ quietMs: 60_000, maxWaitMs: 60_010 });
    assert.equal(unmoved, fixed);
  });

  it("runs under wake-ups that never stop", async () => {
    const { mailbox, runs } = await serving(undefined, { delivery: { debounce: { quietMs: 300, maxWaitMs: 600 } } });
    const begun = Date.now();
    await eventually(() => (mailbox.wake("pool"), runs.length >= 2), { interval: 20 });
    assert.ok(runs[0].at - begun >= 300 && runs[1].at - runs[0].at >= 300);
  });

  it("cools a key down without holding a slot", async () => {
    const first = gate();
    const { mailbox, queue, runs } = await serving(() => first.opened, {
      delivery: { coolDownMs: 600_000 },
      limits: { concurrency: 1 },
    });
    mailbox.wake("hot");
    await eventually(() => runs.length === 1);
    mailbox.wake("hot");
    await mailbox.flush();
    first.open();
    await eventually(async () => (await queue.getDelayedCount()) === 1);
    mailbox.wake("other");
    await eventually(() => runs.length === 2);
    assert.equal(runs[1].key, "other");
  });

  it("runs a cooling key once the cool-down is over", async () => {
    const { mailbox, runs, drained } = await serving(undefined, { delivery: { coolDownMs: 300 } });
    mailbox.wake("a");
    await drained();
    mailbox.wake("a");
    await drained();
    assert.ok(runs[1].at - runs[0].at >= 300);
  });

  it("backs off from a key that always throws, keeps its error, and starves no other", async () => {
    const handler = (key) => {
      if (key === "bad") throw new Error("cannot be done");
    };
    const { actors, mailbox, queue, runs } = await serving(handler, { limits: { concurrency: 1, logField: "pool" } });
    mailbox.wake("bad");
    const failures = () => actors.logs.filter(({ msg }) => msg === "run failed");
    await eventually(() => failures().length >= 4);
    mailbox.wake("good");
    await eventually(() => runs.some(({ key }) => key === "good"));

    failures()
      .slice(0, 4)
      .forEach(({ pool, retryInMs }, index) => {
        assert.equal(pool, "bad");
        assert.ok(retryInMs >= 16 * 2 ** index && retryInMs <= 20 * 2 ** index, `${retryInMs} after ${index + 1}`);
      });
    const [failed] = await queue.getFailed();
    assert.deepEqual([failed.name, failed.failedReason], ["run bad", "cannot be done"]);
    assert.ok((await metricValue(actors.metrics, "drover_queue_retries_total")) >= 4);
    assert.ok((await metricValue(actors.metrics, "drover_queue_depth", { state: "failed" })) >= 3);
  });

  it("forgets a key's failures once it succeeds", async () => {
    const { actors, mailbox, drained } = await serving((_key, _run, count) => assert.ok(count % 2 === 0));
    for (let round = 0; round < 2; round++) {
      mailbox.wake("a");
      await drained();
    }
    assert.deepEqual(
      actors.logs.filter(({ msg }) => msg === "run failed").map(({ failures }) => failures),
      [1, 1],
    );
  });

  for (const [kind, hang] of [
    ["heeds its signal", (signal) => sleep(600_000, undefined, { signal })],
    ["ignores its signal", () => new Promise(() => {})],
  ]) {
    it(`times out a handler that ${kind}, logs and counts it, and tries again`, async () => {
      const { actors, mailbox, runs } = await serving(
        (_key, { signal }, count) => (count > 1 ? undefined : hang(signal)),
        {
          limits: { timeoutMs: 50, concurrency: 1 },
        },
      );
      mailbox.wake("a");
      await eventually(() => runs.length === 2);
      assert.equal(await metricValue(actors.metrics, "drover_queue_timeouts_total"), 1);
      assert.equal((await actors.queues[0].getFailed())[0].failedReason, "timed out after 50 ms");
      assert.ok(actors.logs.some(({ msg, key }) => msg === "run failed" && key === "a"));
    });
  }

  it("backs off from a job under which replicas keep dying, and then tries the key again", async () => {
    const sender = await connectActors(redis);
    const waiting = sender.mailbox("work");
    waiting.wake("poison");
    await waiting.flush();
    const [job] = await sender.queues[0].getWaiting();
    await sender.store.redis.hset(sender.queues[0].toKey(job.id), "stc", 3);

    const { queue, runs, drained } = await serving();
    await drained();
    assert.match((await queue.getJob(job.id)).failedReason, /3 replicas died/);
    assert.equal(runs.length, 1);
  });

  it("refuses a job of another format, or of no known shape, and leaves it whole", async () => {
    const { actors, queue, runs } = await serving();
    const strangers = [{ version: 2, kind: "run", key: "a", more: [1] }, { version: 1, kind: "run", key: 7 }, "text"];
    for (const data of strangers) {
      const { id } = await queue.add("run a", data);
      await eventually(async () => (await queue.getJobState(id)) === "failed");
      assert.deepEqual((await queue.getJob(id)).data, data);
    }
    assert.deepEqual(runs, []);
    assert.equal(await metricValue(actors.metrics, "drover_queue_runs_total", { outcome: "refused" }), 3);
  });

  it("keeps a bounded number of finished jobs", async () => {
    const { mailbox, queue, drained } = await serving(undefined, { options: { keptJobs: 5 } });
    for (let key = 0; key < 40; key++) mailbox.wake(`key-${key}`);
    await drained();
    assert.equal(await queue.getCompletedCount(), 5);
  });

  it("finishes a running job when it closes within the grace", async () => {
    const { actors, mailbox, runs } = await serving(() => sleep(100));
    mailbox.wake("a");
    await eventually(() => runs.length === 1, { interval: 5 });
    await actors.close(30_000);
    const other = await serving();
    assert.deepEqual(await other.queue.getJobCounts("completed", "waiting"), { completed: 1, waiting: 0 });
  });

  it("hands a longer job back to another replica, without waiting for its lock to lapse", async () => {
    const options = { lockMs: 600_000 };
    const { actors, mailbox, runs } = await serving((_key, { signal }) => sleep(600_000, 0, { signal }), { options });
    mailbox.wake("a");
    await eventually(() => runs.length === 1);
    await actors.close(10);
    const other = await serving(undefined, { options });
    await other.drained();
    assert.equal(other.runs.length, 1);
    assert.equal(await other.queue.getFailedCount(), 0);
  });

  it("aborts a run whose lock is lost", async () => {
    let reason;
    const handler = async (_key, { signal }) => {
      await once(signal, "abort");
      reason ??= signal.reason.message;
    };
    const { actors, mailbox, runs } = await serving(handler, { options: { lockMs: 400 } });
    mailbox.wake("a");
    await eventually(() => runs.length >= 1);
    await actors.store.redis.flushall();
    await eventually(() => assert.equal(reason, "the job's lock was lost"));
  });

  it("delivers wake-ups that came while Redis was down, or full", async () => {
    const { actors, mailbox, runs } = await serving();
    const ran = (wanted) => eventually(() => runs.some(({ key }) => key === wanted));
    await redis.server.stop("SIGKILL");
    mailbox.wake("while down");
    await eventually(() => assert.match(actors.fault, /^Redis/));
    await redis.server.start();
    await ran("while down");

    await actors.store.redis.config("SET", "maxmemory", 1);
    mailbox.wake("while full");
    await eventually(() => actors.logs.some(({ error }) => /OOM/.test(error)));
    await eventually(() => assert.match(actors.fault, /OOM/));
    await actors.store.redis.config("SET", "maxmemory", 0);
    await ran("while full");
    await eventually(() => assert.equal(actors.fault, undefined));
  });
});
