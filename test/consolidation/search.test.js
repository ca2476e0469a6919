// What the search makes of the choices that the rules leave open.
import assert from "node:assert/strict";
import { Round } from "#src/consolidation/round.js";
import { instanceType, node, nodePool, pod } from "../support/objects.js";
import { planInput, planOf } from "../support/planning.js";

const many = (count, make) => Array.from({ length: count }, (_, index) => make(index));
const evictedBy = ({ commands }) => commands.flatMap(({ moves }) => moves.map((move) => move.pod));
const halfFull = (count, options) =>
  many(count, (n) =>
    node(
      `old-${n}`,
      many(2, (m) => pod(`app-${n}-${m}`)),
      options,
    ),
  );

describe("the search", () => {
  it("keeps the nodes that are good value, and evicts none of their pods", () => {
    const types = [instanceType("medium", 4, 0.2), instanceType("dear", 4, 0.3)];
    const good = many(3, (n) =>
      node(
        `good-${n}`,
        many(2, (m) => pod(`settled-${n}-${m}`)),
      ),
    );
    const plan = planOf([nodePool(), good, halfFull(3, { type: "dear", cpus: 4 })], { types, untilStable: true });
    assert.equal(plan.cost.after, 0.6);
    assert.deepEqual(
      evictedBy(plan).filter((name) => name.includes("settled")),
      [],
    );
  });

  it("buys the type that a pool will end on before it packs the doomed nodes", () => {
    const types = [instanceType("medium", 4, 0.2), instanceType("bargain", 8, 0.2)];
    const plan = planOf([nodePool("default", { budgets: [{ nodes: "4" }] }), halfFull(40)], {
      types,
    });
    assert.equal(plan.commands[0].replacements[0]?.instanceType, "bargain");
  });

  it("finds the same layout whatever the pods' UIDs, which differ once a dump is loaded into the sandbox", () => {
    const movesWith = (uidOf) => {
      const pods = (n) => many(3, (m) => pod(`app-${n}-${m}`, { metadata: { uid: `${n}-${uidOf(m)}` } }));
      return planOf([nodePool(), many(8, (n) => node(`old-${n}`, pods(n)))]).commands.flatMap(({ moves }) => moves);
    };
    const moves = movesWith((m) => m);
    assert.ok(moves.length > 0);
    assert.deepEqual(
      movesWith((m) => 9 - m),
      moves,
    );
  });

  it("keeps to a standing layout, unless another is clearly better", () => {
    const launchedAfter = (price) => {
      const objects = [nodePool("default", { budgets: [{ nodes: "2" }] }), halfFull(4, { type: "dear", cpus: 2 })];
      const types = [instanceType("dear", 2, 20), instanceType("planned", 2, 10)];
      const first = new Round(planInput(objects, { types }));
      const { layout } = first.decide({ searches: [first.search(0, () => false)] });
      const next = new Round(
        planInput(objects, { types: [...types, instanceType("new", 4, price)], layout, effort: 100 }),
      );
      return new Set(
        next.search(0, () => false).steps.flatMap(({ launches }) => launches.map((each) => each.instanceType)),
      );
    };
    assert.deepEqual([launchedAfter(19.9), launchedAfter(18)], [new Set(["planned"]), new Set(["new"])]);
  });

  it("plans no pod onto an empty node that only waits for its budget", () => {
    const types = [instanceType("medium", 4, 0.2), instanceType("dear", 4, 0.9)];
    const empty = many(3, (n) => node(`empty-${n}`));
    const objects = [nodePool("default", { budgets: [{ nodes: "1" }] }), empty, halfFull(1, { type: "dear", cpus: 4 })];
    const { steps } = new Round(planInput(objects, { types })).search(0, () => false);
    assert.deepEqual(
      steps.flatMap(({ moves }) => moves.map(({ to }) => to)),
      ["old-0 1", "old-0 1"],
    );
  });

  it("splits a node only for a saving that is worth its evictions", () => {
    const splits = (price) => {
      const types = [instanceType("large", 8, 0.4), instanceType("medium", 4, price)];
      const full = node(
        "full",
        many(8, (n) => pod(`app-${n}`)),
        { type: "large" },
      );
      return planOf([nodePool(), full], { types }).commands.length;
    };
    assert.deepEqual([splits(0.199), splits(0.15)], [0, 1]);
  });
});

describe("a tight packing", () => {
  // The first pod is best off on `roomy`, and the second fits only `tiny`, which is also where the first one would go
  // to keep away from its sibling.
  const unsteered = { settings: { steering: false } };
  const cluster = (owner) => {
    const web = (name) => pod(name, { cpu: 2, owner, labels: { app: "web" } });
    const picky = pod("picky", { cpu: 1.5, nodeSelector: { disk: "fast" } });
    return [
      nodePool(),
      node("leaving", [web("web-1"), picky], { labels: { disk: "fast" } }),
      node("roomy", [web("web-2")], { pool: null, cpus: 16 }),
      node("tiny", [], { pool: null, cpus: 3, zone: "b", labels: { disk: "fast" } }),
    ];
  };

  it("is refused where kube-scheduler's spreading of replicas would strand a pod", () => {
    const { nodes, commands, rejected } = planOf(cluster("ReplicaSet/web"), unsteered);
    assert.deepEqual([nodes[0].verdict === "keep", commands], [false, []]);
    assert.match(rejected[0].message, /picky finds no place .* kube-scheduler scores highest/);
  });

  it("is taken where the pods are steered", () => {
    const [{ moves }] = planOf(cluster("ReplicaSet/web")).commands;
    assert.deepEqual(moves.map(({ to }) => to).sort(), ["roomy", "tiny"]);
  });

  it("is taken where the pods are not spread", () => {
    assert.deepEqual(planOf(cluster("Workflow/web"), unsteered).commands[0].nodes, ["leaving"]);
  });
});
