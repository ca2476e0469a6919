import assert from "node:assert/strict";
import { Round } from "#src/consolidation/round.js";
import { instanceType, node, nodePool, pod, ZONE } from "../support/objects.js";
import { planInput } from "../support/planning.js";

describe("pods that are bound to their zones", () => {
  it("merge zone by zone, where no node alone can pay for a launch and the budget allows two", () => {
    const types = [instanceType("medium", 4, 0.2), instanceType("large", 8, 0.3)];
    const nodes = [0, 1, 2, 3].map((at) => {
      const zone = ["a", "b"][at % 2];
      return node(`node-${at}`, [pod(`db-${at}`, { cpu: 3, nodeSelector: { [ZONE]: zone } })], { zone });
    });
    const round = new Round(planInput([nodePool("default", { budgets: [{ nodes: "2" }] }), nodes], { types }));
    assert.deepEqual(
      round.search(0, () => false).steps.map((step) => step.nodes),
      [
        ["node-0", "node-2"],
        ["node-1", "node-3"],
      ],
    );
  });
});
