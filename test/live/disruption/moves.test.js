import assert from "node:assert/strict";
import { release } from "#src/disruption/hand-over/release.js";
import { sweepPods } from "#src/disruption/hand-over/sweep-pods.js";
import { sweep } from "#src/disruption/hand-over/sweep.js";
import { LEDGER, readLedger, updateLedger } from "#src/disruption/ledger/ledger.js";
import { KINDS } from "#src/kube/kinds.js";
import {
  assertSettled,
  atStep,
  defaults,
  evicted,
  EXCLUDED,
  inStage,
  intercepted,
  isWrite,
  landed,
  markedPods,
  RECREATE,
  waitingFor,
} from "../../support/disruption.js";
import { eventually } from "../../support/eventually.js";
import { disruptionBudget, HOSTNAME, podAntiAffinity } from "../../support/objects.js";
import { isReady, useScenes } from "../../support/scenes.js";

const OPT_IN = { "drover.sh/start-first": "true" };

describe("moving pods", () => {
  const scene = useScenes();

  /** `a` holds the pods, and `b` has room for them. */
  const twoNodes = (s, pods) => [s.machine("a", pods), s.machine("b", [s.pod("resident", { cpu: 0.1 })])];
  const lone = { objects: (s) => twoNodes(s, s.replicas("web", 1)), deployments: { web: {} } };
  const budget = (s, spec, annotations) => {
    const { metadata, ...rest } = disruptionBudget("web", { app: "web" }, { namespace: s.name, ...spec });
    return { ...rest, metadata: { ...metadata, annotations } };
  };

  async function assertFinishes(s, id, claims = s.claims("b")) {
    const entry = await s.drover.finish(id);
    assert.equal(entry.abort, undefined, entry.abort?.message);
    await assertSettled(s.kube, claims);
    return entry;
  }

  async function assertAborts(s, id, reason) {
    const entry = await s.drover.finish(id);
    assert.equal(entry.abort?.reason, reason, entry.abort?.message);
    await assertSettled(s.kube, s.claims("a", "b"));
    return entry;
  }

  /** Leaves `web-0` detached, with a successor that is bound and not ready. */
  async function toMidMove(s) {
    s.holdSuccessors();
    const id = await s.begin(["a"]);
    await s.drover.until(id, landed);
    assert.deepEqual(await markedPods(s.kube), ["web-0"]);
    return id;
  }

  async function letSuccessorsStart(s) {
    await s.hold(() => false);
    await eventually(async () => (await s.pods()).every(isReady));
  }

  const assertBackInPlace = (s) =>
    eventually(async () => {
      const [old, ...more] = (await s.pods()).filter(({ metadata }) => metadata.labels.app === "web");
      const { name, labels, ownerReferences } = old.metadata;
      assert.deepEqual(
        [name, labels["pod-template-hash"], ownerReferences[0].controller, more],
        ["web-0", "abc", true, []],
      );
      assert.equal(s.fewestReady.web, 1);
    });

  const setReady = (s, name, status) =>
    s.kube.patch(
      { ...s.ref("Pod", name), subresource: "status" },
      { status: { conditions: [{ type: "Ready", status }] } },
    );

  const deleteLedger = (s) => s.kube.delete(LEDGER);

  scene("starts a lone replica's successor first, on the planned node", lone, async (s) => {
    const id = await toMidMove(s);
    const { metadata } = await s.kube.get(s.ref("Pod", "web-0"));
    assert.deepEqual([metadata.labels["drover.sh/detached"], metadata.labels["pod-template-hash"]], ["abc", undefined]);
    await s.drover.until(id, waitingFor(/successor of .*web-0 is not ready/));
    await s.hold(() => false);
    assert.equal((await assertFinishes(s, id)).evictions, 1);
    assert.equal(s.fewestReady.web, 1);
    assert.equal((await s.kube.get(s.ref("Deployment", "web"))).metadata.generation, 1);
  });

  scene("waits out minReadySeconds", { ...lone, deployments: { web: { minReadySeconds: 120 } } }, async (s) => {
    const id = await toMidMove(s);
    await letSuccessorsStart(s);
    assert.match((await s.drover.step(id)).why, /not ready yet/);
    s.drover.skip(120_000);
    await assertFinishes(s, id);
  });

  const thirty = (s) => Array.from({ length: 30 }, (_, n) => s.replicas(`app${n}`, 1, { cpu: 0.1, memory: "64Mi" }));
  scene(
    "drains 30 pods in two batches, where the plan says, with few writes of the ledger and no list while it waits",
    { objects: (s) => [twoNodes(s, thirty(s).flat()), s.machine("c", [s.pod("other", { cpu: 0.1 })])] },
    async (s) => {
      const calls = [];
      s.drover = s.hire(intercepted(s.kube, (call, send) => (calls.push(call), send())));
      const id = await s.begin(["a"]);
      const landings = [];
      const allBound = (count) => (progress) => landings.push(...(progress.news?.landings ?? [])) === count;
      for (const [bound, detached] of [
        [20, 20],
        [30, 10],
      ]) {
        s.holdSuccessors();
        await s.drover.until(id, inStage("Detached"));
        // Successors are nominated in one run, once they all exist, and are all bound by the next.
        const successors = async () =>
          (await s.pods()).filter(({ metadata }) => metadata.labels["drover.sh/successor-of"]);
        await eventually(async () => (await successors()).length === detached);
        await s.drover.until(id, allBound(bound));
        const polled = calls.length;
        assert.equal((await s.drover.step(id)).state, "waiting");
        assert.deepEqual(
          calls.slice(polled).filter(({ verb, ref }) => verb === "list" && !ref.namespace),
          [],
        );
        await letSuccessorsStart(s);
      }
      assert.equal((await assertFinishes(s, id, s.claims("b", "c"))).evictions, 30);
      assert.deepEqual((await readLedger(s.kube)).steered, { hit: 30, miss: 0, ungated: 0 });
      assert.deepEqual([s.mostDetached, new Set(Object.values(s.fewestReady))], [defaults.parallelMoves, new Set([1])]);
      assert.ok(calls.filter((call) => isWrite(call) && call.ref.kind.kind === "ConfigMap").length < 30);
    },
  );

  const surging = { web: { strategy: { rollingUpdate: { maxSurge: 2 } } } };
  scene(
    "moves as many pods of one Deployment at once as its maxSurge",
    { objects: (s) => twoNodes(s, s.replicas("web", 5)), deployments: surging },
    async (s) => {
      await assertFinishes(s, await s.begin(["a"]));
      assert.deepEqual([s.mostDetached, s.fewestReady.web], [2, 5]);
    },
  );

  scene(
    "moves them one by one where they repel each other",
    {
      objects(s) {
        const [first, second] = s.replicas("web", 2, podAntiAffinity({ app: "web" }, HOSTNAME));
        const stays = (name) => s.machine(name, [s.pod(`on-${name}`)]);
        return [s.machine("a", [first]), s.machine("b", [second]), stays("c"), stays("d")];
      },
      deployments: surging,
    },
    async (s) => {
      await assertFinishes(s, await s.begin(["a", "b"]), s.claims("c", "d"));
      assert.deepEqual([s.mostDetached, s.fewestReady.web], [1, 2]);
    },
  );

  scene(
    "evicts one pod of a workload at a time, across commands",
    {
      objects(s) {
        const [first, second, third] = s.replicas("db", 3, { kind: "StatefulSet" });
        return [s.machine("a", [first]), s.machine("b", [second]), s.machine("c", [third])];
      },
    },
    async (s) => {
      s.holdSuccessors();
      const [first, second] = (await s.drover.admit(s.proposal(["a"]), s.proposal(["b"]))).admitted.map(({ id }) => id);
      await s.drover.step(second);
      await s.drover.until(first, landed);
      await s.drover.until(second, waitingFor(new RegExp(`command ${first} is moving a pod`)));
      await s.hold(() => false);
      await Promise.all([first, second].map(s.drover.finish));
      await assertSettled(s.kube, s.claims("c"));
      assert.equal(s.fewestReady.db, 2);
    },
  );

  scene(
    "takes no second pod from an owner that it cannot read and that made no successor, until it is whole",
    { objects: (s) => ["a", "b", "c"].map((name) => s.machine(name, [s.pod(`on-${name}`, { owner: null })])) },
    async (s) => {
      const ownerReferences = [
        { apiVersion: "apps.example.com/v1", kind: "CloneSet", name: "cache", uid: "cache", controller: true },
      ];
      const own = (name) => s.kube.patch(s.ref("Pod", name), { metadata: { ownerReferences } });
      await Promise.all(["on-a", "on-b", "on-c"].map(own));
      const first = await s.begin(["a"]);
      await s.drover.until(first, inStage("Vacated"));
      s.drover.skip(defaults.successorTimeout);
      assert.equal((await s.drover.finish(first)).abort.reason, "PodStranded");

      const second = await s.begin(["b"]);
      await s.drover.until(second, waitingFor(/on-b waits for its workload, which is 1 short/));
      const { metadata, spec } = s.pod("late", { owner: null, nodeName: s.node("c") });
      await s.kube.create(s.ref("Pod"), { metadata: { name: metadata.name, ownerReferences }, spec });
      await s.drover.until(second, evicted(1));
    },
  );

  scene(
    "gives up within a minute on a pod whose owner has gone without ending it",
    { objects: (s) => twoNodes(s, s.replicas("db", 2, { kind: "StatefulSet" })) },
    async (s) => {
      const id = await s.begin(["a"]);
      // As when the garbage collector is stalled, which it cannot be for one scene alone.
      const stalled = async ({ verb, ref }, send) =>
        verb === "get" && ref.kind.kind === "StatefulSet" ? undefined : send();
      s.drover = s.hire(intercepted(s.kube, stalled));
      const { entry } = await s.drover.until(id, waitingFor(/no longer wanted by its owner/));
      assert.deepEqual(entry.cleared, []);
      s.drover.skip(60_000);
      assert.equal((await assertAborts(s, id, "EvictionBlocked")).evictions, 0);
    },
  );

  const STATEFUL_SET_CHANGES = {
    "scaled down": { replicas: 2 },
    updated: { updateStrategy: { type: "RollingUpdate" }, template: { metadata: { labels: { version: "2" } } } },
  };
  for (const [change, spec] of Object.entries(STATEFUL_SET_CHANGES)) {
    scene(
      `evicts no pod of a StatefulSet that is being ${change}`,
      {
        objects(s) {
          const [first, ...others] = s.replicas("db", 4, { kind: "StatefulSet" });
          const labels = { app: "db" };
          const template = { metadata: { labels }, spec: { ...first.spec } };
          // The sandbox would invent one that deletes its pods all at once.
          const ordered = {
            apiVersion: "apps/v1",
            kind: "StatefulSet",
            metadata: { namespace: s.name, name: "db" },
            spec: { replicas: 4, selector: { matchLabels: labels }, template },
          };
          return [ordered, s.machine("a", [first]), s.machine("b", others)];
        },
      },
      async (s) => {
        await s.hold(({ metadata }) => metadata.deletionTimestamp);
        const id = await s.begin(["a"]);
        await s.drover.until(id, inStage("Chosen"));
        await s.kube.patch(s.ref("StatefulSet", "db"), { spec });
        await s.drover.until(id, waitingFor(/db-0 waits for its workload, which is being scaled or updated/));
        await s.hold(() => false);
        assert.ok((await s.drover.finish(id)).evictions <= 1);
        assert.equal(s.fewestReady.db, (spec.replicas ?? 4) - 1);
      },
    );
  }

  for (const [how, strategy] of Object.entries({ detached: "RollingUpdate", evicted: "Recreate" })) {
    const status = { conditions: [{ type: "Ready", status: "False" }] };
    scene(
      `needs only a bound successor for a pod that was not ready when it was ${how}`,
      {
        objects: (s) => twoNodes(s, s.replicas("web", 2, { status })),
        deployments: { web: { strategy: { type: strategy } } },
      },
      async (s) => {
        s.holdSuccessors();
        assert.equal((await assertFinishes(s, await s.begin(["a"]))).evictions, 2);
      },
    );
  }

  for (const spec of [{ minAvailable: 1 }, { maxUnavailable: 0 }, { minAvailable: "100%" }]) {
    scene(
      `passes a closed PDB of ${JSON.stringify(spec)} with its consent, since the successor opens it`,
      { objects: (s) => [lone.objects(s), budget(s, spec, OPT_IN)] },
      async (s) => {
        // The disruption controller calls its result undefined for a pod without a controller. This is what we rely on.
        const assertStatus = (expected) =>
          eventually(async () => {
            const { currentHealthy, desiredHealthy, disruptionsAllowed } = (
              await s.kube.get(s.ref("PodDisruptionBudget", "web"))
            ).status;
            assert.deepEqual([currentHealthy, desiredHealthy, disruptionsAllowed], expected);
          });
        await assertStatus([1, 1, 0]);
        const id = await toMidMove(s);
        await assertStatus([1, 1, 0]);
        await letSuccessorsStart(s);
        await assertStatus([2, 1, 1]);
        await assertFinishes(s, id);
        await assertStatus([1, 1, 0]);
        assert.equal(s.fewestReady.web, 1);
      },
    );
  }

  scene(
    "spends no PDB on a pod that changes just before its eviction",
    {
      objects: (s) => [twoNodes(s, s.replicas("web", 2)), budget(s, { maxUnavailable: 1 })],
      deployments: { web: RECREATE },
    },
    async (s) => {
      const refusals = [];
      const touching = async (call, send) => {
        if (call.ref.subresource !== "eviction" || !isWrite(call)) return send();
        await s.kube.patch(s.ref("Pod", call.ref.name), {
          metadata: { annotations: { touched: `${refusals.length}` } },
        });
        return send().catch((error) => Promise.reject((refusals.push(error.status), error)));
      };
      s.drover = s.hire(intercepted(s.kube, touching));
      await assertFinishes(s, await s.begin(["a"]));
      assert.ok(!refusals.includes(409));
    },
  );

  scene("never evicts first a last ready pod that can no longer start first", lone, async (s) => {
    const id = await s.begin(["a"]);
    await s.drover.until(id, inStage("Chosen"));
    await s.kube.patch(s.ref("Deployment", "web"), { spec: { strategy: { type: "Recreate", rollingUpdate: null } } });
    await s.drover.until(id, waitingFor(/last ready one.*Recreate/));
    s.drover.skip(defaults.evictionTimeout);
    assert.equal((await assertAborts(s, id, "EvictionBlocked")).evictions, 0);
    assert.equal(s.mostDetached, 0);
  });

  scene(
    "evicts first a pod that has a sibling and can no longer start first",
    { objects: (s) => twoNodes(s, s.replicas("web", 2)) },
    async (s) => {
      const id = await s.begin(["a"]);
      await s.kube.patch(s.ref("Deployment", "web"), {
        spec: { strategy: { rollingUpdate: { maxSurge: 0, maxUnavailable: 1 } } },
      });
      await assertFinishes(s, id);
      assert.deepEqual([s.mostDetached, s.fewestReady.web], [0, 1]);
    },
  );

  scene(
    "launches and evicts nothing for a pod that was planned during a rollout, while that lasts",
    { objects: (s) => s.machine("a", s.replicas("web", 2), { type: "large" }), deployments: { web: {} } },
    async (s) => {
      s.holdSuccessors();
      await s.kube.patch(s.ref("Deployment", "web"), {
        spec: { template: { metadata: { labels: { version: "2" } } } },
      });
      await eventually(async () => (await s.pods()).filter(({ spec }) => spec.nodeName).length === 3);
      const id = await s.begin(["a"], { launch: "small" });
      assert.equal((await s.drover.until(id, waitingFor(/web-\d is being rolled out/))).entry.step, "Launching");
      s.drover.skip(60_000);
      assert.equal((await s.drover.finish(id)).abort.reason, "EvictionBlocked");
      await assertSettled(s.kube, s.claims("a"));
      assert.equal(s.fewestReady.web, 2);
    },
  );

  scene("in mid-move, lets a rollout end the old pod", lone, async (s) => {
    const id = await toMidMove(s);
    const oldRevision = ({ metadata }) => !metadata.deletionTimestamp && !metadata.labels.version;
    await s.hold(oldRevision);
    await s.kube.patch(s.ref("Deployment", "web"), { spec: { template: { metadata: { labels: { version: "2" } } } } });
    await assertFinishes(s, id);
    const web = (await s.pods()).filter(({ metadata }) => metadata.labels.app === "web");
    assert.deepEqual([web.map(({ metadata }) => metadata.labels.version), s.fewestReady.web], [["2"], 1]);
  });

  /** The second rollout makes the Deployment delete the successor, which is its oldest pod that is not ready. */
  async function toOvertakenRollout(s, replicas) {
    const id = await toMidMove(s);
    const versions = async () => (await s.pods()).map(({ metadata }) => metadata.labels.version);
    for (const version of ["2", "3"]) {
      await s.kube.patch(s.ref("Deployment", "web"), { spec: { template: { metadata: { labels: { version } } } } });
      await eventually(async () => assert.ok((await versions()).includes(version)));
    }
    await eventually(async () => {
      const sets = await s.kube.list({ kind: KINDS.ReplicaSet });
      const { metadata, spec, status } = sets.find(
        ({ spec }) => spec.template.metadata.labels.app === "web" && !spec.template.metadata.labels.version,
      );
      assert.deepEqual(
        [spec.replicas, status.replicas, status.observedGeneration],
        [replicas - 1, replicas - 1, metadata.generation],
      );
    });
    await s.drover.until(id, waitingFor(/web-0 is not ready yet/));
    return id;
  }

  for (const replicas of [1, 2]) {
    const objects = (s) => {
      const [first, ...others] = s.replicas("web", replicas);
      return [s.machine("a", [first]), s.machine("b", [s.pod("resident", { cpu: 0.1 }), ...others])];
    };

    scene(
      `in mid-move, keeps the old pod of ${replicas} while one rollout overtakes another`,
      { ...lone, objects },
      async (s) => {
        const id = await toOvertakenRollout(s, replicas);
        await s.hold(() => false);
        await assertFinishes(s, id);
        assert.equal(s.fewestReady.web, replicas);
      },
    );

    scene(
      `leaves the old pod of ${replicas} to the sweep, where such a rollout outlasts the command`,
      { ...lone, objects },
      async (s) => {
        const id = await toOvertakenRollout(s, replicas);
        s.drover.skip(defaults.readinessTimeout);
        assert.equal((await s.drover.finish(id)).abort.reason, "SuccessorNotReady");
        const sweepNow = async () => (await sweepPods(s.kube, new Date())).pods.map(({ was }) => was);
        assert.deepEqual(await sweepNow(), ["left"]);
        await s.hold(() => false);
        await eventually(async () => (await sweepNow(), assert.deepEqual(await markedPods(s.kube), [])));
        assert.equal(s.fewestReady.web, replicas);
      },
    );
  }

  scene(
    "in mid-move, needs no successor after a scale-down",
    { objects: (s) => [s.machine("a", s.replicas("web", 1)), s.machine("b", s.replicas("web", 2).slice(1))] },
    async (s) => {
      const id = await toMidMove(s);
      await s.kube.patch(s.ref("Deployment", "web"), { spec: { replicas: 1 } });
      await assertFinishes(s, id);
      assert.deepEqual(await s.podNames(), ["web-1"]);
    },
  );

  scene("in mid-move, lets the old pod go with a deleted Deployment", lone, async (s) => {
    const id = await toMidMove(s);
    await s.kube.delete(s.ref("Deployment", "web"));
    await eventually(async () => assert.deepEqual(await s.podNames(), ["resident"]));
    assert.equal((await assertFinishes(s, id)).evictions, 0);
  });

  scene("in mid-move, gives the pod back when its successor never becomes ready", lone, async (s) => {
    const id = await toMidMove(s);
    s.drover.skip(defaults.readinessTimeout);
    await assertAborts(s, id, "SuccessorNotReady");
    await assertBackInPlace(s);
  });

  scene("in mid-move, keeps a covered pod for as long as a PDB that has just come is closed", lone, async (s) => {
    const id = await toMidMove(s);
    const closed = budget(s, { minAvailable: 2 }, OPT_IN);
    await s.cluster.objects.create(closed);
    await letSuccessorsStart(s);
    await s.drover.until(id, inStage("Covered"));
    s.drover = s.hire();
    assert.equal((await s.drover.step(id)).state, "waiting");
    assert.deepEqual(await markedPods(s.kube), ["web-0"]);
    await s.cluster.objects.delete(closed);
    assert.deepEqual([(await assertFinishes(s, id)).evictions, s.fewestReady.web], [1, 1]);
  });

  scene("in mid-move, gives up on a successor that is ready on and off under a closed PDB", lone, async (s) => {
    const id = await toMidMove(s);
    await s.cluster.objects.create(budget(s, { minAvailable: 2 }, OPT_IN));
    await letSuccessorsStart(s);
    s.holdSuccessors();
    const successor = (await s.podNames()).find((name) => name.startsWith("web-abc"));
    await s.drover.until(id, inStage("Covered"));
    await setReady(s, successor, "False");
    await s.drover.until(id, inStage("Detached"));
    s.drover.skip(defaults.readinessTimeout);
    await setReady(s, successor, "True");
    await s.drover.until(id, inStage("Covered"));
    await setReady(s, successor, "False");
    assert.match((await s.drover.step(id)).entry.abort.message, /has not stayed ready/);
    await assertAborts(s, id, "SuccessorNotReady");
    await assertBackInPlace(s);
  });

  for (const [by, end] of Object.entries({
    "an abort": (s) => release(s.drover.context, () => {}),
    "the sweep": async (s) => (await deleteLedger(s), sweep(s.kube)),
  })) {
    scene(`in mid-move, evicts no pod whose probe fails for a moment, nor does ${by}`, lone, async (s) => {
      const id = await toMidMove(s);
      await s.hold(() => true);
      await setReady(s, "web-0", "False");
      assert.match((await s.drover.step(id)).why, /not ready yet/);
      const evictions = [];
      s.kube = intercepted(
        s.kube,
        (call, send) => (call.ref.subresource === "eviction" && evictions.push(call), send()),
      );
      s.drover = s.hire(s.kube);
      await end(s);
      assert.deepEqual(evictions, []);
      await assertSettled(s.kube, s.claims("a", "b"));
    });
  }

  scene(
    "in mid-move, leaves the pod to the sweep while its successor is within minReadySeconds",
    { ...lone, deployments: { web: { minReadySeconds: 120 } } },
    async (s) => {
      const id = await toMidMove(s);
      await letSuccessorsStart(s);
      await updateLedger(s.kube, (ledger) => ({
        ...ledger,
        pause: { reason: "incident", since: new Date().toISOString() },
      }));
      assert.equal((await s.drover.finish(id)).abort.reason, "Paused");
      const sweepIn = async (ms) => (await sweepPods(s.kube, new Date(Date.now() + ms))).pods.map(({ was }) => was);
      assert.deepEqual([await sweepIn(0), await sweepIn(120_000)], [["left"], ["evicted"]]);
    },
  );

  /** Takes one step, in which `name` stops being ready after its workload was read. Gives the pods that are left. */
  async function stepWhileFailing(s, id, name) {
    await s.hold(() => true);
    let failed;
    const failing = async ({ ref }, send) => {
      if (ref.kind.kind === "PodDisruptionBudget") await (failed ??= setReady(s, name, "False"));
      return send();
    };
    await s.hire(intercepted(s.kube, failing)).step(id);
    assert.ok(failed);
    return s.podNames();
  }

  scene("keeps a detached pod whose successor fails during the last checks", lone, async (s) => {
    const id = await toMidMove(s);
    await letSuccessorsStart(s);
    const successor = (await s.podNames()).find((name) => name.startsWith("web-abc"));
    assert.ok((await stepWhileFailing(s, id, successor)).includes("web-0"));
  });

  scene(
    "evicts no pod first whose sibling fails during the last checks",
    {
      objects(s) {
        const [first, ...others] = s.replicas("db", 3, { kind: "StatefulSet" });
        return [s.machine("a", [first]), s.machine("b", others)];
      },
    },
    async (s) => {
      const id = await s.begin(["a"]);
      await s.drover.until(id, inStage("Chosen"));
      assert.ok((await stepWhileFailing(s, id, "db-1")).includes("db-0"));
    },
  );

  scene("in mid-move, finishes although Redis has lost the expectation", lone, async (s) => {
    const flushing = async (call, send) => {
      if (call.verb === "patch" && call.ref.name === "web-0") {
        const { uid } = (await s.kube.get(s.ref("ReplicaSet", "web-abc"))).metadata;
        // As a flush would, but for the other scenes.
        assert.equal(await s.store.redis.del(s.store.key(`steering/expected/${uid}`)), 1);
      }
      return send();
    };
    s.drover = s.hire(intercepted(s.kube, flushing));
    const id = await s.begin(["a"]);
    await assertFinishes(s, id);
    assert.deepEqual((await readLedger(s.kube)).steered, { hit: 0, miss: 0, ungated: 1 });
    assert.equal(s.fewestReady.web, 1);
  });

  scene("in mid-move, sweeps up a detached pod and a gated successor whose ledger was deleted", lone, async (s) => {
    s.holdSuccessors();
    await s.drover.until(await s.begin(["a"]), inStage("Detached"));
    await eventually(async () => (await s.pods()).some(({ spec }) => spec.schedulingGates));
    assert.deepEqual((await sweep(s.kube)).pods, []);
    await deleteLedger(s);
    assert.deepEqual((await sweep(s.kube)).pods[0], { pod: `${s.name}/web-0`, was: "reattached" });
    await assertSettled(s.kube, s.claims("a", "b"));
    await assertBackInPlace(s);
  });

  scene("in mid-move, evicts a covered pod whose ledger was deleted", lone, async (s) => {
    await toMidMove(s);
    await letSuccessorsStart(s);
    await deleteLedger(s);
    assert.deepEqual((await sweep(s.kube)).pods, [{ pod: `${s.name}/web-0`, was: "evicted" }]);
    await assertSettled(s.kube, s.claims("a", "b"));
    assert.equal(s.fewestReady.web, 1);
  });

  scene("gives a sweep nothing to report when the move ends between its reads", lone, async (s) => {
    const id = await toMidMove(s);
    await letSuccessorsStart(s);
    const overtaken = async ({ ref }, send) => {
      if (ref.kind.kind === "ConfigMap") await s.drover.until(id, evicted(1));
      return send();
    };
    assert.deepEqual(await sweepPods(intercepted(s.kube, overtaken), new Date()), { moving: [], pods: [] });
  });

  scene("in mid-move, is undone by release", lone, async (s) => {
    await toMidMove(s);
    await release(s.drover.context, () => {});
    assert.equal(await s.kube.get(LEDGER), undefined);
    await assertSettled(s.kube, s.claims("a", "b"));
    await assertBackInPlace(s);
  });

  scene("in mid-move, ends on a pause with no back-off, and admits nothing until that is over", lone, async (s) => {
    const id = await toMidMove(s);
    await letSuccessorsStart(s);
    const [since, until] = [0, 60_000].map((ms) => new Date(Date.now() + ms).toISOString());
    await updateLedger(s.kube, (ledger) => ({ ...ledger, pause: { reason: "incident", since, until } }));
    const { abort, evictions } = await assertAborts(s, id, "Paused");
    assert.deepEqual([abort.message.endsWith(": incident"), evictions, s.fewestReady.web], [true, 1, 1]);
    await release(s.drover.context, () => {});
    assert.equal((await readLedger(s.kube)).pause.reason, "incident");
    assert.deepEqual(await s.drover.admit(s.proposal(["a"], { method: "empty" })), { admitted: [], rejected: [] });
    s.drover.skip(60_000);
    await s.begin(["a"], { method: "empty" });
  });

  const exclusionOf = async (s, node) => (await s.kube.get(s.ref("Node", s.node(node)))).metadata.labels[EXCLUDED];

  scene(
    "takes a node out of its load balancers when its drain begins, and leaves another's label alone",
    {
      objects: (s) => [
        s.machine("a", s.replicas("web", 1)),
        s.machine("b", s.replicas("api", 1), { labels: { [EXCLUDED]: "" } }),
        s.machine("c", [s.pod("resident")]),
      ],
    },
    async (s) => {
      s.holdSuccessors();
      const id = await s.begin(["a", "b"]);
      await s.drover.until(id, atStep("Evicting"));
      assert.equal(await exclusionOf(s, "a"), undefined);
      await s.drover.until(id, inStage("Detached"));
      assert.deepEqual([await exclusionOf(s, "a"), await exclusionOf(s, "b")], ["drover", ""]);
      await release(s.drover.context, () => {});
      assert.deepEqual([await exclusionOf(s, "a"), await exclusionOf(s, "b")], [undefined, ""]);
    },
  );

  scene("leaves it in them while a pod is reached only through it", lone, async (s) => {
    const spec = { type: "NodePort", externalTrafficPolicy: "Local", selector: { app: "web" }, ports: [{ port: 80 }] };
    await s.kube.create(s.ref("Service"), { metadata: { name: "web" }, spec });
    const id = await toMidMove(s);
    assert.equal(await exclusionOf(s, "a"), undefined);
    await s.hold(() => false);
    await s.drover.until(id, atStep("Deleting"));
    assert.equal(await exclusionOf(s, "a"), "drover");
  });

  const withJob = {
    objects(s) {
      const status = { startTime: new Date().toISOString() };
      return twoNodes(s, [...s.replicas("web", 1), s.pod("report", { owner: null, restartPolicy: "Never", status })]);
    },
  };
  async function beginAfterJob(s) {
    const moves = [{ pod: `${s.name}/report`, to: s.node("b"), how: "finish" }];
    const id = await s.drover.begin({ ...s.proposal(["a"]), moves });
    await s.drover.until(id, waitingFor(/report must finish first/));
    s.drover.skip(defaults.jobWait - 60_000);
    assert.deepEqual(
      [(await s.drover.step(id)).state, s.mostDetached, await exclusionOf(s, "a")],
      ["waiting", 0, undefined],
    );
    return id;
  }

  scene("lets a pod that runs once finish before any other moves", withJob, async (s) => {
    const id = await beginAfterJob(s);
    await s.kube.patch({ ...s.ref("Pod", "report"), subresource: "status" }, { status: { phase: "Succeeded" } });
    assert.equal((await assertFinishes(s, id)).evictions, 1);
  });

  scene("gives the node back if it outlasts jobWait", withJob, async (s) => {
    const id = await beginAfterJob(s);
    s.drover.skip(60_000);
    assert.equal((await assertAborts(s, id, "JobsUnfinished")).evictions, 0);
  });

  const FORMAT_1_EVICTIONS = {
    "is about to evict a pod": { reached: inStage("Chosen"), eviction: () => ({ evicted: false }) },
    "has evicted a pod": { reached: evicted(1), eviction: () => ({ evicted: true }) },
    "has seen an evicted pod go": { reached: inStage("Vacated"), eviction: (goneAt) => ({ evicted: true, goneAt }) },
  };
  for (const [state, { reached, eviction }] of Object.entries(FORMAT_1_EVICTIONS)) {
    scene(
      `finishes a command of format 1 that ${state}, and starts its lone replica first`,
      {
        objects: (s) => twoNodes(s, [...s.replicas("db", 2, { kind: "StatefulSet", cpu: 1 }), ...s.replicas("web", 1)]),
      },
      async (s) => {
        s.holdSuccessors();
        const id = await s.begin(["a"]);
        const { entry } = await s.drover.until(id, reached);
        const { pod, underWay } = entry.moves[0];
        const { newestAt, newest } = underWay.siblings;
        const old = {
          ...entry,
          lost: undefined,
          cameUpAs: undefined,
          cost: undefined,
          moves: entry.moves.map(({ pod, to }) => ({ pod, to })),
          eviction: {
            pod,
            uid: underWay.uid,
            siblings: { ownerUid: underWay.owner.uid, labels: {}, newestAt, newest },
            ...eviction(underWay.since),
          },
        };
        const text = JSON.stringify({ format: 1, admissions: 1, commands: [old], avoided: [] });
        await s.kube.patch(LEDGER, { data: { "ledger.json": text } });
        await s.drover.until(id, waitingFor(/successor of .*db-\d is not ready/));
        await s.hold(() => false);
        assert.equal((await assertFinishes(s, id)).evictions, 3);
        assert.deepEqual([s.fewestReady.db, s.fewestReady.web], [1, 1]);
      },
    );
  }

  scene(
    "waits for a replacement's CSI driver before any pod moves",
    {
      objects(s) {
        const csi = { driver: "disk.example.com", volumeHandle: "1" };
        const common = { accessModes: ["ReadWriteMany"], storageClassName: "" };
        const [namespace, name, storage] = [s.name, `${s.name}-data`, "1Gi"];
        const volumes = [{ name: "data", persistentVolumeClaim: { claimName: name } }];
        const annotations = { "pv.kubernetes.io/bind-completed": "yes" };
        const status = { phase: "Bound" };
        return [
          s.machine("a", s.replicas("web", 1, { volumes }), { type: "large" }),
          {
            apiVersion: "v1",
            kind: "PersistentVolume",
            metadata: { name },
            spec: { ...common, capacity: { storage }, csi },
            status,
          },
          {
            apiVersion: "v1",
            kind: "PersistentVolumeClaim",
            metadata: { namespace, name, annotations },
            spec: { ...common, volumeName: name, resources: { requests: { storage } } },
            status,
          },
        ];
      },
    },
    async (s) => {
      const register = (name, driver) =>
        s.kube.create(
          { kind: KINDS.CSINode },
          { metadata: { name }, spec: { drivers: [{ name: driver, nodeID: name }] } },
        );
      const id = await s.begin(["a"], { launch: "small" });
      await s.drover.until(id, atStep("Waiting"));
      const replacement = `${s.name}-${id}-1`;
      await eventually(async () => (await s.kube.get(s.ref("NodeClaim", replacement))).status?.nodeName ?? false);
      // Only now, or the stand-in for the cloud would give the new node the same drivers.
      await register(s.node("a"), "disk.example.com");
      await s.drover.until(id, waitingFor(/CSI driver disk.example.com has not registered/));
      await register(`node-${replacement}`, "disk.example.com");
      await assertFinishes(s, id, [replacement]);
    },
  );
});
