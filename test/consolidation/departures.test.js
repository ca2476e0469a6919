// Where drover finds what Karpenter does not, or refuses what it would do.
import assert from "node:assert/strict";
import {
  ARCH,
  instanceType,
  NODE_POOL,
  node,
  nodePool,
  pendingPod,
  pod,
  requirement,
  standardTypes,
} from "../support/objects.js";
import { outcomeOf, planOf, removedBy } from "../support/planning.js";

/** Two medium nodes that hold 3 CPUs each can only be merged, into the bargain. */
const types = [...standardTypes(), instanceType("bargain", 6, 0.3)];
const pair = (prefix, options, podOptions) =>
  [1, 2].map((n) => node(`${prefix}-${n}`, [pod(`${prefix}-${n}`, { cpu: 3, ...podOptions })], options));

describe("merges that a prefix of one order misses", () => {
  it("merges within each pool, in one round", () => {
    const pools = ["red", "blue"].map((pool) => [
      nodePool(pool),
      pair(pool, { pool }, { nodeSelector: { [NODE_POOL]: pool } }),
    ]);
    assert.deepEqual(planOf(pools, { types }).cost, { before: 0.8, after: 0.6 });
  });

  it("merges within each architecture", () => {
    const arm = [
      instanceType("arm", 4, 0.2, { arch: "arm64" }),
      instanceType("arm-bargain", 6, 0.3, { arch: "arm64" }),
    ];
    const nodes = [
      pair("x86", {}, { nodeSelector: { [ARCH]: "amd64" } }),
      pair("arm", { type: "arm", cpus: 4, labels: { [ARCH]: "arm64" } }, { nodeSelector: { [ARCH]: "arm64" } }),
    ];
    assert.equal(planOf([nodePool(), nodes], { types: [...types, ...arm], untilStable: true }).cost.after, 0.6);
  });

  it("merges behind full nodes", () => {
    const full = ["a", "b", "c"].map((name) => node(name, [pod(name, { cpu: 16 })], { type: "huge" }));
    assert.deepEqual(removedBy(planOf([nodePool(), full, pair("half")], { types })), ["half-1", "half-2"]);
  });

  it("merges where only the largest merge pays", () => {
    const nodes = ["a", "b", "c", "d", "e"].map((name) => node(name, [pod(name, { cpu: 3 })]));
    const plan = planOf([nodePool(), nodes], { types: [types[1], instanceType("huge", 16, 0.9)] });
    assert.deepEqual([plan.commands.map(({ method }) => method), plan.cost.after], [["multi"], 0.9]);
  });
});

describe("one node into several", () => {
  const objects = (pool) => [
    nodePool("default", pool),
    node("a", [pod("x", { cpu: 8 }), pod("y", { cpu: 2 })], { type: "huge" }),
  ];

  it("is a command, though the verdict allows one replacement", () => {
    const { nodes, commands, cost } = planOf(objects());
    assert.equal(nodes[0].reason, "NoCheaperReplacement");
    assert.deepEqual(
      [commands[0].replacements.map(({ instanceType }) => instanceType).sort(), cost.after],
      [["large", "small"], 0.5],
    );
  });

  it("keeps all the new nodes within the pool's limits", () => {
    assert.deepEqual(planOf(objects({ limits: { nodes: "1" } })).commands, []);
    assert.deepEqual(planOf(objects({ limits: { cpu: "9" } })).commands, []);
    assert.equal(planOf(objects({ limits: { cpu: "10" } })).cost.after, 0.5);
  });
});

describe("a pending pod", () => {
  const objects = (options) => [
    nodePool(),
    node("a", [pod("web", { cpu: 3 })], { type: "large" }),
    node("b", [], { pool: null }),
    pendingPod("waiting", options),
  ];

  it("is left out where no existing node could take it", () => {
    assert.equal(outcomeOf("a", objects({ cpu: 12 })), "delete");
    assert.deepEqual(removedBy(planOf(objects({ cpu: 12 }))), ["a"]);
  });

  it("counts where the candidate itself could take it", () => {
    assert.equal(outcomeOf("a", objects({ cpu: 5 })), "Nominated");
    assert.ok(planOf(objects({ cpu: 5 })).commands.every(({ decision }) => decision !== "delete"));
  });
});

describe("a pod that names its node in matchFields", () => {
  const naming = (operator, name) => {
    const nodeSelectorTerms = [{ matchFields: [requirement("metadata.name", operator, name)] }];
    const affinity = { nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms } } };
    return outcomeOf("a", [nodePool(), node("a", [pod("web", { affinity })]), node("b")]);
  };

  it("goes only where the field allows", () => {
    assert.deepEqual(
      [naming("In", "a"), naming("In", "b"), naming("NotIn", "b")],
      ["PodsUnschedulable", "delete", "replace"],
    );
  });
});

describe("savings that need luck", () => {
  it("are no command, where the emptiest node is the only one that a later pod can use, unless the pods are steered", () => {
    const pods = [pod("big", { cpu: 3 }), pod("picky", { cpu: 2, nodeSelector: { disk: "ssd" } })];
    const rooms = [
      node("b", [pod("resident", { cpu: 0.5 })], { pool: null }),
      node("c", [], { pool: null, labels: { disk: "ssd" } }),
    ];
    const deletionsWith = (steering) => {
      const plan = planOf([nodePool(), node("a", pods, { type: "large" }), rooms], { settings: { steering } });
      assert.equal(plan.nodes[0].verdict, "delete");
      return plan.commands.filter(({ decision }) => decision === "delete").length;
    };
    assert.deepEqual([deletionsWith(false), deletionsWith(true)], [0, 1]);
  });

  it("are no command either where no pod has a constraint, and only the smallest has places to spare", () => {
    const gpu = { "example.com/gpu": "1" };
    const pods = [pod("big", { cpu: 3 }), pod("picky", { cpu: 2, requests: gpu }), pod("tiny", { cpu: 0.1 })];
    const rooms = [
      node("b", [], { pool: null }),
      node("c", [], { pool: null, allocatable: gpu }),
      ["d", "e", "f"].map((name) => node(name, [], { pool: null, cpus: 1 })),
    ];
    const home = node("a", pods, { type: "large", allocatable: gpu });
    const plan = planOf([nodePool(), home, rooms], { settings: { steering: false } });
    assert.equal(plan.nodes[0].verdict, "delete");
    assert.deepEqual(
      plan.commands.filter(({ decision }) => decision === "delete"),
      [],
    );
  });
});
