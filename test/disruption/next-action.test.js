import assert from "node:assert/strict";
import { nextAction } from "#src/disruption/execution/moves/next-action.js";
import { noteSiblings, pairSuccessors } from "#src/disruption/execution/moves/successors.js";
import { minutesAgo, NOW, pod } from "../support/objects.js";

const limits = { evictionTimeout: 300_000, successorTimeout: 15_000, readinessTimeout: 600_000 };
const condition = (type, status, more) => ({ conditions: [{ type, status, ...more }] });
const STATES = {
  ready: { nodeName: "b", status: condition("Ready", "True", { lastTransitionTime: NOW.toISOString() }) },
  starting: { nodeName: "b", status: condition("Ready", "False", { message: "the probe fails" }) },
  unschedulable: { status: condition("PodScheduled", "False", { reason: "Unschedulable", message: "0/2 nodes" }) },
};

const there = (name, state = "ready", metadata) =>
  pod(name, { ...STATES[state], metadata: { uid: name, ...metadata } });
const made = (name, state, metadata) => there(name, state, { creationTimestamp: NOW.toISOString(), ...metadata });
const old = there("old");
const terminating = there("old", "ready", { deletionTimestamp: minutesAgo(0), finalizers: ["example.com/hold"] });

/** The move of `old`, which had these siblings when it was chosen. */
function moveOf(how, stage, siblings = [], more = {}) {
  const before = noteSiblings(old, { pods: [old, ...siblings], minReadyMs: 0 }, NOW);
  const underWay = { stage, since: NOW.toISOString(), uid: "old", siblings: before, wasReady: true, steered: true };
  return { pod: "default/old", from: "a", to: "b", how, underWay: { ...underWay, ...more } };
}

function outcome(move, replicas, { seconds = 0, hasReplacements = false } = {}) {
  const action = nextAction(move, {
    replicas: { wanted: 1, isChanging: false, minReadyMs: 0, pods: [], detached: [], ...replicas },
    limits,
    now: new Date(NOW.getTime() + 1000 * seconds),
    hasReplacements,
  });
  if (action.do !== "halt") return action.stage ?? action.do;
  return action.halt.abort ? `${action.halt.abort.reason}: ${action.halt.abort.message}` : "wait";
}

describe("the next action of a move", () => {
  describe("whose pod is detached", () => {
    const given = (pods, replicas, when, move = moveOf("start-first", "Detached")) =>
      outcome(move, { detached: [old], pods, ...replicas }, when);

    it("evicts it once the successor has been ready for minReadySeconds", () => {
      assert.equal(given([made("new", "starting")]), "wait");
      assert.equal(given([made("new")]), "evict");
      assert.equal(given([made("new")], { minReadyMs: 30_000 }, { seconds: 29 }), "wait");
      assert.equal(given([made("new")], { minReadyMs: 30_000 }, { seconds: 30 }), "evict");
    });

    it("does not count on pods that their owner may be about to delete", () => {
      assert.equal(given([made("new")], { isChanging: true }), "wait");
    });

    it("gives each way of failing its own time, and quotes the cause", () => {
      assert.equal(given([], {}, { seconds: 14 }), "wait");
      assert.match(given([], {}, { seconds: 15 }), /^PodStranded: .* no successor after 15s/);
      assert.equal(given([made("new", "starting")], {}, { seconds: 599 }), "wait");
      assert.match(given([made("new", "starting")], {}, { seconds: 600 }), /^SuccessorNotReady: .*the probe fails/);
      assert.match(given([made("new", "unschedulable")]), /^PodStranded: .*0\/2 nodes/);
    });

    it("gives an unsteered successor time where a replacement can be opened for it", () => {
      const move = moveOf("start-first", "Detached", [], { steered: false });
      const pods = [made("new", "unschedulable")];
      assert.equal(given(pods, {}, { hasReplacements: true }, move), "wait");
      assert.match(given(pods, {}, { hasReplacements: true, seconds: 15 }, move), /^PodStranded/);
    });

    it("does not wait for a sibling that was not ready before, nor take it for the successor", () => {
      const move = moveOf("start-first", "Detached", [there("sick", "starting")]);
      assert.equal(given([there("sick", "starting"), made("new")], { wanted: 2 }, {}, move), "evict");
      assert.equal(given([there("sick"), made("new", "starting")], { wanted: 2 }, {}, move), "wait");
    });

    it("keeps the last ready pod when a scale-down leaves only a sibling that is not ready", () => {
      const move = moveOf("start-first", "Detached", [there("sick", "starting")]);
      assert.equal(given([there("sick", "starting")], { wanted: 1 }, {}, move), "wait");
      assert.equal(given([there("sick")], { wanted: 1 }, {}, move), "evict");
    });

    it("waits for a scale-up's pod that has no node, and does not take it for the successor", () => {
      const move = moveOf("start-first", "Detached", [], { successor: { name: "new", node: "b" } });
      assert.equal(given([made("new"), made("extra", "unschedulable")], { wanted: 2 }, {}, move), "wait");
    });

    it("does not say that the successor is missing when a scale-up's pod is", () => {
      const move = moveOf("start-first", "Detached", [], { successor: { name: "new", node: "b" } });
      assert.equal(given([made("new", "starting")], { wanted: 2 }, { seconds: 60 }, move), "wait");
      assert.match(given([], { wanted: 2 }, { seconds: 60 }, move), /^PodStranded/);
    });

    it("keeps a pod that has served while its probe fails, and not one that never has", () => {
      const failing = { detached: [there("old", "starting")] };
      const neverReady = moveOf("start-first", "Detached", [], { wasReady: false });
      assert.equal(given([made("new", "starting")], failing), "wait");
      assert.equal(given([made("new")], failing), "evict");
      assert.equal(given([], { ...failing, wanted: 0, rollout: { leastAvailable: 1, pods: [] } }), "wait");
      assert.equal(given([made("new", "starting")], failing, {}, neverReady), "evict");
      assert.equal(given([made("new", "starting")], {}, {}, neverReady), "wait");
    });

    it("gives it back to an owner that wants no pod", () => {
      assert.equal(given([], { wanted: 0 }), "reattach");
    });

    it("goes back to waiting where the successor stops being ready while the eviction is refused", () => {
      assert.equal(given([made("new", "starting")], {}, {}, moveOf("start-first", "Covered")), "Detached");
    });
  });

  describe("whose pod was evicted first", () => {
    const sibling = there("sibling");
    const given = (stage, pods, replicas, when) =>
      outcome(moveOf("evict-first", stage, [sibling]), { wanted: 2, pods: [sibling, ...pods], ...replicas }, when);

    it("starts the successor's time only when the pod has gone", () => {
      assert.equal(given("Evicted", [terminating], {}, { seconds: 299 }), "wait");
      assert.match(given("Evicted", [terminating], {}, { seconds: 300 }), /^PodStranded: .*example.com\/hold/);
      assert.equal(given("Evicted", []), "Vacated");
    });

    it("ends only with a ready successor, or an owner that wants fewer pods", () => {
      assert.equal(given("Vacated", [made("new", "starting")]), "wait");
      assert.equal(given("Vacated", [made("new")]), "finish");
      assert.equal(given("Vacated", [], { wanted: 1 }), "finish");
    });

    it("needs a new ready pod from an owner that drover cannot read", () => {
      assert.match(given("Vacated", [], { wanted: undefined }, { seconds: 15 }), /^PodStranded/);
      assert.equal(given("Vacated", [made("new")], { wanted: undefined }), "finish");
    });
  });

  it("takes up what a worker did just before it stopped", () => {
    assert.equal(outcome(moveOf("start-first", "Chosen"), { pods: [old] }), "disturb");
    assert.equal(outcome(moveOf("start-first", "Chosen"), { detached: [old] }), "Detached");
    assert.equal(outcome(moveOf("evict-first", "Chosen"), { pods: [terminating] }), "Evicted");
    assert.equal(
      outcome(moveOf("start-first", "Detached"), { detached: [terminating], pods: [made("new")] }),
      "finish",
    );
    assert.equal(outcome(moveOf("start-first", "Detached"), { pods: [old] }), "start over");
  });
});

describe("pairing successors with the moves of one owner", () => {
  it("goes by the webhook's label, then by the planned node, and gives no pod to two moves", () => {
    const moves = ["one", "two", "three"].map((uid) => moveOf("start-first", "Detached", [], { uid }));
    const elsewhere = { ...made("elsewhere"), spec: { nodeName: "z" } };
    const labelled = made("labelled", "ready", { labels: { "drover.sh/successor-of": "three" } });
    const pods = [old, labelled, made("on-b"), elsewhere];
    const pairs = pairSuccessors(moves, { pods }, ({ underWay }) => (underWay.uid === "one" ? "c" : "b"));
    assert.deepEqual(
      moves.map((move) => pairs.get(move).metadata.name),
      ["elsewhere", "on-b", "labelled"],
    );
  });
});
