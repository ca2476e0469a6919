import assert from "node:assert/strict";
import { choiceOf } from "#src/pass/choice.js";
import { proposal } from "../support/disruption.js";

describe("whether a better round is worth waiting for", () => {
  const waitOf = (commands, { count = 5, changesAt = new Date(9000).toISOString() } = {}) =>
    choiceOf({ commands, candidates: { count, first: "a" }, changesAt }, 2000).betterInMs;

  it("is so where the round spares or only replaces the most expendable node", () => {
    assert.deepEqual([waitOf([proposal(["b"])]), waitOf([proposal(["a"], { launch: "small" })])], [7000, 7000]);
  });

  const otherwise = {
    "deletes that node": () => waitOf([proposal(["c"]), proposal(["b", "a"])]),
    "deletes empty nodes": () => waitOf([proposal(["e"], { method: "empty" }), proposal(["b"])]),
    "had many nodes to choose from": () => waitOf([proposal(["b"])], { count: 33 }),
    "has no change ahead of it": () => waitOf([proposal(["b"])], { changesAt: null }),
  };
  for (const [what, wait] of Object.entries(otherwise)) {
    it(`is not where the round ${what}`, () => assert.equal(wait(), undefined));
  }
});
