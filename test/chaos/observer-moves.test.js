import assert from "node:assert/strict";
import { DELETING, EVICTED, FedObserver, ledger, TRUE } from "./fed-observer.js";
import { unfinishedIn } from "./observer/end-state.js";
import { leftoversIn } from "./observer/leftovers.js";

const SURGING = "replicas of a surging Deployment";
const LAST = "last ready pod";
const IN_TURN = "one pod at a time";

describe("the observer of the chaos run, on moves", () => {
  let observer;
  let owner;

  const named = (kind, more) => ({ kind, metadata: { namespace: "shop", name: "web", uid: kind, ...more } });
  const referenceTo = (kind) => ({ ownerReferences: [{ kind, name: "web", uid: kind }] });

  function deployment(replicas, rollingUpdate = { maxSurge: "25%", maxUnavailable: "25%" }, template = "first") {
    const spec = { replicas, strategy: { rollingUpdate }, template };
    observer.put("deployments", "shop/web", { ...named("Deployment"), spec });
    observer.put("replicaSets", "shop/web", named("ReplicaSet", referenceTo("Deployment")));
    owner = "ReplicaSet";
  }

  function statefulSet(replicas) {
    observer.put("statefulSets", "shop/web", { ...named("StatefulSet"), spec: { replicas } });
    owner = "StatefulSet";
  }

  function edit(name, change) {
    const fresh = { metadata: { namespace: "shop", uid: name, labels: {}, ...referenceTo(owner) }, spec: {} };
    const pod = structuredClone(observer.cluster.pods.get(name)) ?? { ...fresh, status: { conditions: [] } };
    change(pod);
    observer.put("pods", name, pod);
  }

  const create = (name) => edit(name, () => {});
  const start = (...names) =>
    names.forEach((name) => edit(name, ({ status }) => status.conditions.push(TRUE("Ready"))));
  const detach = (name) => edit(name, ({ metadata }) => (metadata.labels["drover.sh/detached"] = "hash"));
  const giveBack = (name) => edit(name, ({ metadata }) => delete metadata.labels["drover.sh/detached"]);
  const remove = (name) => edit(name, ({ metadata }) => Object.assign(metadata, DELETING));
  function evict(name) {
    edit(name, ({ status }) => status.conditions.push(EVICTED));
    remove(name);
  }

  beforeEach(() => (observer = new FedObserver()));

  describe("of a Deployment that may surge", () => {
    beforeEach(() => {
      deployment(5);
      start("a", "b", "c", "d", "e");
    });

    it("sees a pod evicted first", () => observer.objectsTo(SURGING, () => evict("a")));

    it("sees a detached pod evicted before its successor is ready", () => {
      detach("a");
      create("a2");
      observer.objectsTo(SURGING, () => evict("a"));
    });

    it("sees two pods evicted for one successor", () => {
      detach("a");
      detach("b");
      start("a2");
      evict("b");
      observer.objectsTo(SURGING, () => evict("a"));
    });

    it("sees a ready pod deleted for one that was given back", () => {
      detach("a");
      create("a2");
      giveBack("a");
      remove("a2");
      detach("a");
      create("a3");
      giveBack("a");
      observer.objectsTo(SURGING, () => remove("b"));
    });

    it("allows for a scale-down, and no more", () => {
      detach("a");
      detach("b");
      deployment(4);
      evict("a");
      observer.objectsTo(SURGING, () => evict("b"));
    });

    it("allows for what a rollout may lack, and no more", () => {
      detach("a");
      detach("b");
      deployment(5, undefined, "second");
      evict("a");
      observer.objectsTo(SURGING, () => evict("b"));
    });

    it("allows for the same below a scale-down in mid-rollout, and no more", () => {
      detach("a");
      detach("b");
      deployment(5, undefined, "second");
      deployment(4, undefined, "second");
      evict("a");
      evict("b");
      detach("c");
      observer.objectsTo(SURGING, () => evict("c"));
    });

    it("does not blame a move for a later scale-up", () => {
      detach("a");
      start("a2");
      deployment(9);
      evict("a");
      observer.objectsTo(SURGING, () => evict("b"));
    });

    it("owes nothing to one that was deleted", () => {
      detach("a");
      observer.put("deployments", "shop/web", undefined);
      evict("a");
      assert.deepEqual(observer.violations, []);
      assert.equal(observer.seen["deletions in mid-move"], 1);
    });

    it("sees more pods detached than maxSurge", () => {
      detach("a");
      detach("b");
      observer.objectsTo("maxSurge", () => detach("c"));
    });
  });

  it("sees a lone replica go before its successor is ready", () => {
    deployment(1);
    start("a");
    detach("a");
    start("b");
    evict("a");
    detach("b");
    create("c");
    observer.objectsTo([SURGING, LAST], () => evict("b"));
  });

  for (const [what, declare] of Object.entries({
    "a StatefulSet": statefulSet,
    "a Deployment that may not surge": (replicas) => deployment(replicas, { maxSurge: 0, maxUnavailable: 1 }),
  })) {
    describe(`of ${what}`, () => {
      beforeEach(() => {
        declare(3);
        start("a", "b", "c");
      });

      it("sees a pod detached", () => observer.objectsTo("maxSurge", () => detach("a")));

      it("sees the last ready pod evicted", () => {
        remove("a");
        remove("b");
        observer.objectsTo(LAST, () => evict("c"));
      });

      it("sees a pod evicted while the successor of another is not ready", () => {
        evict("a");
        start("a2");
        evict("b");
        create("b2");
        observer.objectsTo(IN_TURN, () => evict("c"));
      });

      it("expects no successor after a scale-down", () => {
        evict("a");
        declare(2);
        evict("b");
        observer.objectsTo([LAST, IN_TURN], () => evict("c"));
      });
    });
  }

  it("lists what is left on pods, once no command moves them", () => {
    deployment(1);
    start("a");
    detach("a");
    edit("b", (pod) => {
      pod.metadata.labels["drover.sh/successor-of"] = "a";
      pod.spec.schedulingGates = [{ name: "drover.sh/steering" }];
      pod.status.nominatedNodeName = "node";
    });
    const record = (...commands) => observer.put("configMaps", "kube-system/drover-ledger", ledger(...commands));
    record({ id: "c1", replacements: [], moves: [{ underWay: { uid: "a" } }] });
    assert.deepEqual([...leftoversIn(observer.cluster)], []);

    record();
    assert.deepEqual(
      [...unfinishedIn(observer.cluster, new Date())],
      ["pod a is detached", "pod b is gated", "pod b is labelled as a successor", "pod b is nominated"],
    );
  });
});
