import assert from "node:assert/strict";
import { Threads } from "#src/actors/threads.js";
import { closeActors, connectActors, gate, metricValue } from "../support/actors.js";
import { eventually } from "../support/eventually.js";
import { useRedis } from "../support/redis.js";

const shardsOf = (...tasks) => tasks.map((task) => ({ id: `id:${task}`, name: `shard ${task}`, task }));
const within = (ms) => ({ deadline: new Date(Date.now() + ms), signal: new AbortController().signal });
const answered = (answer) => ({ status: "answered", answer });

describe("a fan-out", () => {
  const redis = useRedis();
  afterEach(closeActors);

  async function replica(work, graceMs = 30_000) {
    const actors = await connectActors(redis);
    const fanOut = actors.fanOut("shards", { graceMs });
    const taken = [];
    const serve = () =>
      fanOut.serve({ concurrency: 1 }, async (task, run) => {
        taken.push(task);
        return { answer: await work(task, run), summary: `did ${task}` };
      });
    if (work) serve();
    await actors.start();
    return { actors, fanOut, taken, queue: actors.queues[0] };
  }

  it("spreads shards over replicas and answers in order", async () => {
    const both = gate();
    const replicas = await Promise.all([1, 2].map(() => replica((task) => both.opened.then(() => task * 10))));
    const gathering = replicas[0].fanOut.gather(shardsOf(1, 2, 3), within(30_000));
    await eventually(() => replicas.every(({ taken }) => taken.length === 1));
    both.open();
    assert.deepEqual(await gathering, [10, 20, 30].map(answered));
    await eventually(async () => {
      const results = (await replicas[0].queue.getCompleted()).map((job) => `${job.name}: ${job.returnvalue}`);
      assert.deepEqual(results.sort(), ["shard 1: did 1", "shard 2: did 2", "shard 3: did 3"]);
    });
  });

  it("runs a shard once for all who ask for it", async () => {
    const { fanOut, taken } = await replica((task) => task);
    const ask = () => fanOut.gather(shardsOf(1), within(30_000));
    const outcomes = [...(await Promise.all([ask(), ask()])), await ask()];
    assert.deepEqual(outcomes.flat(), [1, 1, 1].map(answered));
    assert.deepEqual(taken, [1]);
  });

  it("reports a failed shard beside the answers, and runs it again when asked again", async () => {
    let broken = true;
    const { fanOut } = await replica((task) => (task === 2 && broken ? assert.fail("no good") : task));
    assert.deepEqual(await fanOut.gather(shardsOf(1, 2), within(30_000)), [
      answered(1),
      { status: "failed", message: "no good" },
    ]);
    broken = false;
    assert.deepEqual(await fanOut.gather(shardsOf(2), within(30_000)), [answered(2)]);
  });

  it("gives up at the deadline on shards that nobody takes, and removes them", async () => {
    const { actors, fanOut, queue } = await replica();
    assert.deepEqual(await fanOut.gather(shardsOf(1, 2), within(100)), [{ status: "late" }, { status: "late" }]);
    assert.equal(await queue.getWaitingCount(), 0);
    assert.equal(await metricValue(actors.metrics, "drover_queue_timeouts_total"), 2);
  });

  it("removes its shards when the caller gives up", async () => {
    const { fanOut, queue } = await replica();
    const caller = new AbortController();
    const gathering = fanOut.gather(shardsOf(1), { ...within(600_000), signal: caller.signal });
    await eventually(async () => (await queue.getWaitingCount()) === 1);
    caller.abort(new Error("enough"));
    await assert.rejects(gathering, /enough/);
    assert.equal(await queue.getWaitingCount(), 0);
  });

  it("adds again the shards that a flush took", async () => {
    const { actors, fanOut, queue } = await replica();
    const gathering = fanOut.gather(shardsOf(1), within(30_000));
    await eventually(async () => (await queue.getWaitingCount()) === 1);
    await actors.store.redis.flushall();
    await replica((task) => task);
    assert.deepEqual(await gathering, [answered(1)]);
  });

  describe("over threads", () => {
    const module = new URL("./thread-work.js", import.meta.url);
    let threads;
    beforeEach(() => (threads = new Threads(1, assert.ifError)));
    afterEach(() => threads.close());
    const inThread = (task, run) => threads.run(module, task, run);

    it("takes what a busy thread has at the deadline, and keeps the thread", async () => {
      const { actors, fanOut } = await replica(inThread);
      await fanOut.gather(shardsOf("quick"), within(30_000));
      assert.deepEqual(await fanOut.gather(shardsOf("polite"), within(1000)), [answered({ how: "polite", calls: 2 })]);
      await eventually(async () => (await metricValue(actors.metrics, "drover_queue_timeouts_total")) === 1);
    });

    it("kills a thread that does not stop, and goes on with a new one", async () => {
      const { actors, fanOut, queue } = await replica(inThread, 100);
      const [{ status }] = await fanOut.gather(shardsOf("stubborn"), within(1000));
      assert.notEqual(status, "answered");
      await eventually(async () => assert.match((await queue.getFailed())[0].failedReason, /^timed out/));
      assert.equal(await metricValue(actors.metrics, "drover_queue_timeouts_total"), 1);
      assert.deepEqual(await fanOut.gather(shardsOf("quick"), within(30_000)), [answered({ how: "quick", calls: 1 })]);
    });

    it("shows a shard that kills its thread as failed, and answers the others", async () => {
      const { fanOut, queue } = await replica(inThread);
      const [killer, other] = await fanOut.gather(shardsOf("exit", "quick"), within(30_000));
      assert.match(killer.message, /exited with code: 3/);
      assert.equal(other.status, "answered");
      assert.equal((await queue.getFailed())[0].name, "shard exit");
    });
  });
});
