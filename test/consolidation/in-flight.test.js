import assert from "node:assert/strict";
import { HOSTNAME, node, nodePool, pod, podAntiAffinity } from "../support/objects.js";
import { outcomeOf, planOf, removedBy } from "../support/planning.js";

const moving = (to, replacements = []) => ({
  inFlight: [{ nodes: ["going"], replacements, moves: [{ pod: "default/mover", to }] }],
});
const going = (options) => node("going", [pod("mover", { cpu: 2, ...options })]);
const other = (cpu, options) => node("a", [pod("web", { cpu, ...options })], { type: "large" });

describe("a command in flight", () => {
  it("makes its nodes Deleting and its destinations Nominated, and spends the budget", () => {
    const { nodes, commands, budgets } = planOf([nodePool(), going(), node("target")], moving("target"));
    assert.deepEqual(
      [nodes.map(({ reason }) => reason), commands, budgets[0].spent],
      [["Deleting", "Nominated"], [], 1],
    );
  });

  it("counts its pods once, where they are going", () => {
    const outcomes = [2, 2.001].map((cpu) =>
      outcomeOf("a", [nodePool(), going(), node("target"), other(cpu)], moving("target")),
    );
    assert.deepEqual(outcomes, ["delete", "replace"]);
  });

  it("counts a pod once after it has arrived", () => {
    const objects = [nodePool(), node("going"), node("target", [pod("successor", { cpu: 2 })]), other(2)];
    assert.equal(outcomeOf("a", objects, moving("target")), "delete");
  });

  it("counts its pods in the topology where they are going", () => {
    const shy = podAntiAffinity({ app: "mover" }, HOSTNAME);
    assert.equal(
      outcomeOf(
        "a",
        [nodePool(), going({ labels: { app: "mover" } }), node("target"), other(1, shy)],
        moving("target"),
      ),
      "replace",
    );
  });

  it("has its pods compete for room where their destination has gone", () => {
    const outcomes = [2, 2.001].map((cpu) =>
      outcomeOf("a", [nodePool(), going(), node("spare"), other(cpu)], moving("lost")),
    );
    assert.deepEqual(outcomes, ["delete", "replace"]);
  });

  describe("with a replacement", () => {
    const replacement = {
      name: "fresh-claim",
      nodePool: "default",
      instanceType: "medium",
      zone: "a",
      capacityType: "on-demand",
      price: 0.2,
      labels: {},
      pinnedLabels: {},
    };
    const launching = moving("fresh-claim", [replacement]);
    const [, unlaunched] = node("fresh", [], {
      initialized: false,
      claim: { status: { providerID: undefined, capacity: undefined, allocatable: undefined } },
    });
    const stages = {
      "not created": [],
      "not launched": unlaunched,
      booting: node("fresh", [], { initialized: false }),
      initialized: node("fresh"),
    };

    for (const [stage, objects] of Object.entries(stages)) {
      it(`counts it once against the pool's limits while it is ${stage}`, () => {
        const within = (cpu) =>
          outcomeOf("a", [nodePool("default", { limits: { cpu } }), going(), objects, other(3)], launching);
        assert.deepEqual([within("8"), within("7")], ["replace", "PodsUnschedulable"]);
      });
    }

    it("does not remove it while it is still empty", () => {
      assert.deepEqual(removedBy(planOf([nodePool(), going(), node("fresh")], launching)), []);
    });

    it("sends no other pod to it before it exists", () => {
      assert.equal(outcomeOf("a", [nodePool(), going(), other(1)], launching), "replace");
    });
  });
});
