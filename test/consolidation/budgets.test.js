import assert from "node:assert/strict";
import { Round } from "#src/consolidation/round.js";
import { minutesAgo, node, nodePool, pod } from "../support/objects.js";
import { planInput, planOf, removedBy } from "../support/planning.js";

const many = (count, make) => Array.from({ length: count }, (_, index) => make(index));
const emptyNodes = (count, options) => many(count, (index) => node(`empty-${index}`, [], options));
const lightNodes = (count, options) =>
  many(count, (index) => node(`light-${index}`, [pod(`web-${index}`, { cpu: 0.1 })], options));
const room = node("room", [], { pool: null, type: "huge" });
const removedUnder = (budgets, nodes, options) =>
  removedBy(planOf([nodePool("default", { budgets }), nodes, room], options)).length;
const skipsIn = ({ skipped }) => skipped.map(({ method, reason }) => `${method} ${reason}`).sort();

describe("budgets", () => {
  for (const [nodes, total, allowed] of [
    ["3", 10, 3],
    ["10%", 10, 1],
    ["10%", 11, 2],
    ["1%", 3, 1],
    ["0%", 5, 0],
    ["7%", 100, 7],
    ["50", 4, 4],
  ]) {
    it(`lets ${nodes} of ${total} nodes remove ${allowed}`, () => {
      assert.equal(removedUnder([{ nodes }], emptyNodes(total)), allowed);
      assert.equal(removedUnder([{ nodes }], lightNodes(total)), allowed);
    });
  }

  it("defaults to 10%, and has no limit with an empty list", () => {
    assert.equal(removedUnder(null, emptyNodes(20)), 2);
    assert.equal(removedUnder([], emptyNodes(20)), 20);
  });

  it("takes the smallest of those that name the reason, or name none", () => {
    const budgets = [{ nodes: "4" }, { nodes: "2", reasons: ["Empty"] }, { nodes: "0", reasons: ["Drifted"] }];
    assert.equal(removedUnder(budgets, emptyNodes(8)), 2);
    assert.equal(removedUnder(budgets, lightNodes(8)), 4);
  });

  it("spends a node taken for one reason for the other too", () => {
    assert.equal(removedUnder([{ nodes: "3" }], [emptyNodes(2), lightNodes(4)]), 3);
  });

  it("keeps a budget for each pool", () => {
    const other = [nodePool("other", { budgets: [{ nodes: "2" }] }), lightNodes(4, { pool: "other" })];
    assert.equal(removedUnder([{ nodes: "1" }], [emptyNodes(4), other]), 3);
  });

  it("counts initialized nodes that are not terminating, and spends on those deleting or not ready", () => {
    const { budgets } = planOf([
      nodePool("default", { budgets: [{ nodes: "50%" }] }),
      emptyNodes(5),
      node("booting", [], { initialized: false, ready: false }),
      node("terminating", [], { claim: { conditions: [{ type: "InstanceTerminating", status: "True" }] } }),
      node("deleting", [], { claim: { metadata: { deletionTimestamp: minutesAgo(1) } } }),
      node("sick", [], { ready: false }),
      node("both", [], { ready: false, taints: [{ key: "karpenter.sh/disrupted", effect: "NoSchedule" }] }),
    ]);
    const { total, allowed, spent, left } = budgets[0];
    assert.deepEqual({ total, allowed, spent, left }, { total: 8, allowed: 4, spent: 3, left: 1 });
  });

  it("judges each node alone, whatever budget the others use", () => {
    const plan = planOf([nodePool("default", { budgets: [{ nodes: "1" }] }), emptyNodes(3)]);
    assert.deepEqual(
      plan.nodes.map(({ verdict }) => verdict),
      ["delete", "delete", "delete"],
    );
  });

  it("refreshes them for each round", () => {
    const plan = planOf([nodePool("default", { budgets: [{ nodes: "50%" }] }), emptyNodes(7)], { untilStable: true });
    assert.deepEqual(
      plan.commands.map(({ round, nodes }) => [round, nodes.length]),
      [
        [1, 4],
        [2, 2],
        [3, 1],
      ],
    );
  });

  for (const unreadable of [
    { nodes: "many" },
    { nodes: "-1" },
    { nodes: "1.5" },
    { nodes: "5", schedule: "daily", duration: "1h" },
    { nodes: "5", schedule: "0 0 * * * *", duration: "1h" },
    { nodes: "5", schedule: "61 * * * *", duration: "1h" },
    { nodes: "5", schedule: "0 0 30 2 *", duration: "1h" },
    { nodes: "5", schedule: "0 0 * * 7", duration: "1h" },
    { nodes: "5", schedule: "*/0 * * * *", duration: "1h" },
    { nodes: "x", reasons: ["Drifted"] },
  ]) {
    it(`allows nothing beside ${JSON.stringify(unreadable)}`, () => {
      assert.equal(removedUnder([{ nodes: "100%" }, unreadable], [emptyNodes(2), lightNodes(2)]), 0);
    });
  }

  describe("the hand-over's lock", () => {
    const lock = { nodes: "0", reasons: ["Underutilized", "Empty"] };
    const removed = (consent, budgets) => {
      const metadata = { annotations: consent && { "drover.sh/consolidation": consent } };
      return removedBy(planOf([nodePool("default", { budgets, metadata }), emptyNodes(4)])).length;
    };

    it("is no budget on an annotated pool", () => {
      assert.deepEqual(
        ["observe", "enabled", undefined].map((consent) => removed(consent, [lock, { nodes: "2" }])),
        [2, 2, 0],
      );
    });

    it("leaves any other budget of zero in force", () => {
      assert.equal(removed("enabled", [lock, { nodes: "0" }]), 0);
      assert.equal(removed("enabled", [lock, { ...lock, schedule: "@daily", duration: "24h" }]), 0);
    });
  });
});

describe("a budget's schedule", () => {
  // 15 January 2026 is a Thursday.
  for (const [schedule, duration, now, active] of [
    ["0 9 * * *", "3h", "2026-01-15T09:00:00Z", true],
    ["0 9 * * *", "3h", "2026-01-15T08:59:59.999Z", false],
    ["0 9 * * *", "3h", "2026-01-15T11:59:59.999Z", true],
    ["0 9 * * *", "3h", "2026-01-15T12:00:00Z", false],
    ["0 22 * * wed", "10h", "2026-01-15T07:00:00Z", true],
    ["0 9 * * mon-fri", "8h", "2026-01-17T10:00:00Z", false],
    ["0 9 * * SAT,SUN", "8h", "2026-01-17T10:00:00Z", true],
    ["*/20 * * * *", "5m", "2026-01-15T12:44:00Z", true],
    ["*/20 * * * *", "5m", "2026-01-15T12:45:00Z", false],
    ["10/20 * * * *", "5m", "2026-01-15T12:51:00Z", true],
    ["0 0 1 * thu", "24h", "2026-01-15T12:00:00Z", true],
    ["0 0 15 * mon", "24h", "2026-01-15T12:00:00Z", true],
    ["0 0 1 * mon", "24h", "2026-01-15T12:00:00Z", false],
    ["0 0 * feb-dec *", "1h30m", "2026-01-15T01:00:00Z", false],
    ["0 0 * jan ?", "1h30m", "2026-01-15T01:00:00Z", true],
    ["0,0,30 1-3,2 * * *", "10m", "2026-01-15T12:00:00Z", false],
    ["0 9-17,12 * * 4,thu", "10m", "2026-01-15T12:00:00Z", true],
    ["0 0 1-31 * mon", "24h", "2026-01-15T12:00:00Z", true],
    ["0 0 */2 * mon", "24h", "2026-01-15T12:00:00Z", true],
    ["0 0 1 * */1", "24h", "2026-01-15T12:00:00Z", false],
    ["0 0 29 2 *", "1h", "2028-02-29T00:30:00Z", true],
    ["@hourly", "10m", "2026-01-15T12:09:00Z", true],
    ["@midnight", "1h", "2026-01-15T00:30:00Z", true],
    ["@daily", "1h", "2026-01-15T01:00:00Z", false],
    ["@weekly", "24h", "2026-01-18T12:00:00Z", true],
    ["@monthly", "336h", "2026-01-15T12:00:00Z", false],
    ["@yearly", "360h", "2026-01-15T12:00:00Z", true],
    ["@annually", "336h", "2026-01-15T12:00:00Z", false],
  ]) {
    it(`"${schedule}" for ${duration} is ${active ? "" : "not "}active at ${now}`, () => {
      const budgets = [{ nodes: "1", schedule, duration }];
      assert.equal(removedUnder(budgets, emptyNodes(2), { now: new Date(now) }), active ? 1 : 2);
    });
  }

  it("tells when the answer next changes by itself", () => {
    const objects = [nodePool("default", { budgets: [{ nodes: "0", schedule: "0 9 * * *", duration: "4h" }] })];
    const changesAt = (now) => new Round(planInput(objects, { now: new Date(now) })).survey().changesAt;
    assert.equal(changesAt("2026-01-15T12:00:00Z"), "2026-01-15T13:00:00.000Z");
    assert.equal(changesAt("2026-01-15T13:00:00Z"), "2026-01-16T09:00:00.000Z");
  });
});

describe("skipped evaluators", () => {
  const skipsUnder = (budgets, nodes) => skipsIn(planOf([nodePool("default", { budgets }), nodes]));

  it("lists none where there is no candidate, or where all ran", () => {
    assert.deepEqual(skipsUnder([{ nodes: "0" }], lightNodes(2, { initialized: false })), []);
    assert.deepEqual(skipsUnder([{ nodes: "2" }], lightNodes(2)), []);
  });

  it("skips multi for exactly one candidate, not counting empty nodes", () => {
    assert.deepEqual(skipsUnder([], [lightNodes(1), emptyNodes(2)]), ["multi TooFewCandidates"]);
  });

  it("says so where the budgets admit fewer than two", () => {
    const { skipped } = planOf([nodePool("default", { budgets: [{ nodes: "5%" }] }), lightNodes(20)]);
    const message = "multi-node consolidation skipped, budget filtering reduced candidates below minimum of 2";
    assert.deepEqual(
      skipped.map((skip) => [skip.method, skip.reason, skip.message]),
      [["multi", "BudgetBelowMinimum", message]],
    );
  });

  it("adds up what the budgets of several pools admit", () => {
    const other = [nodePool("other", { budgets: [{ nodes: "1" }] }), node("b", [pod("b")], { pool: "other" })];
    assert.deepEqual(skipsUnder([{ nodes: "1" }], [lightNodes(2), other]), []);
  });

  it("judges on the budgets at the start of the round, before empty nodes spend them", () => {
    assert.deepEqual(skipsUnder([{ nodes: "2" }], [emptyNodes(2), lightNodes(2)]), []);
  });

  it("lists every method that a budget of zero holds", () => {
    const skips = skipsUnder([{ nodes: "0" }], [emptyNodes(1), lightNodes(2)]);
    assert.deepEqual(skips, ["empty BudgetExhausted", "multi BudgetBelowMinimum", "single BudgetExhausted"]);
  });
});
