import assert from "node:assert/strict";
import { DEFAULT_PLANNER_SETTINGS as settings } from "#src/consolidation/settings.js";
import { restedAfter, restEnd } from "#src/pass/evaluate/rest.js";
import takeStep from "#src/pass/evaluate/round-thread.js";
import { packBlob } from "#src/snapshot/blobs.js";

const NOW = Date.parse("2026-01-01T00:00:00Z");
const restAfter = (restedAt, workMs) => Math.max(0, Math.round(restEnd(restedAfter(restedAt, workMs, NOW), NOW) - NOW));

describe("the rest between passes", () => {
  it("is none after a short pass, and at most a minute after a long one", () => {
    assert.deepEqual(
      [6000, 6300, 600_000].map((workMs) => restAfter(0, workMs)),
      [0, 10_000, 60_000],
    );
  });

  it("is not drawn out by a replica whose clock was an hour ahead", () => {
    const restedAt = restedAfter(0, 10, NOW + 3_600_000);
    assert.ok(restEnd(restedAt, NOW) <= NOW);
    assert.equal(restAfter(restedAt, 10), 0);
  });

  it("is not earned by a thread that stands still", async () => {
    const brief = { now: new Date(NOW), parts: [], settings, inFlight: [] };
    const roundBlobs = {
      brief: await packBlob(JSON.stringify(brief)),
      get parts() {
        Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 500);
        return [];
      },
    };
    const before = process.cpuUsage();
    const { workMs } = takeStep({ step: "survey", roundBlobs }, () => false);
    const { user, system } = process.cpuUsage(before);
    assert.ok(workMs > 0 && workMs <= (user + system) / 1000, `${workMs} ms were counted as work`);
  });
});
