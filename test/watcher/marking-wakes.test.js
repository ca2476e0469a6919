import assert from "node:assert/strict";
import { MarkingWakes } from "#src/watcher/marking-wakes.js";
import { minutesAgo, node, nodePool, NOW } from "../support/objects.js";

const MARKED = [{ type: "drover.sh/Consolidatable", status: "True" }];
const poolWith = (consolidateAfter, consent = "observe") =>
  nodePool("default", { consolidateAfter, metadata: { annotations: { "drover.sh/consolidation": consent } } });
const claimWith = (conditions, quietMinutes = 60) =>
  node("a", [], { claim: { conditions, status: { lastPodEventTime: minutesAgo(quietMinutes) } } })[1];

describe("which changes wake marking", () => {
  let wakes, woken;
  beforeEach(
    () =>
      (wakes = new MarkingWakes(
        () => woken++,
        () => NOW,
      )),
  );
  const wakesAfter = (change) => ((woken = 0), change(), woken);
  const claim = (...how) => wakesAfter(() => wakes.setClaim("a", claimWith(...how)));
  const pool = (...how) => wakesAfter(() => wakes.setPool("default", poolWith(...how)));

  it("wakes a NodeClaim once its pool is known and consents, whichever comes first", () => {
    assert.deepEqual([claim([]), pool("5m", "no"), pool("5m")], [0, 0, 1]);
  });

  it("ignores our own write, and restores a condition that another has removed", () => {
    pool("5m");
    assert.deepEqual([claim([]), claim(MARKED), claim(MARKED, 30), claim([], 30)], [1, 0, 0, 1]);
  });

  it("wakes for a timer only when its time changes, or Redis may have lost it", () => {
    pool("5m");
    assert.deepEqual([claim(MARKED, 1), claim([], 1), claim([], 0), pool("5m"), pool("6m")], [1, 0, 1, 0, 1]);
    assert.equal(
      wakesAfter(() => wakes.resync()),
      1,
    );
  });

  it("wakes nothing at a resync of a settled cluster, nor for a NodeClaim that has gone", () => {
    pool("5m");
    claim(MARKED);
    assert.equal(
      wakesAfter(() => wakes.resync()),
      0,
    );
    wakes.setClaim("a", undefined);
    assert.equal(pool("Never"), 0);
  });
});
