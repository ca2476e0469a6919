import assert from "node:assert/strict";
import { pino } from "pino";
import { Registry } from "prom-client";
import { KINDS } from "#src/kube/kinds.js";
import { freePort } from "#src/sandbox/ports.js";
import { webhookConfiguration } from "#src/sandbox/webhook.js";
import { probeWebhook } from "#src/steering/probe.js";
import { Steering } from "#src/steering/steering.js";
import * as successors from "#src/steering/successors.js";
import { certificatesIn } from "#src/steering/webhook/ca-bundle.js";
import { CERTIFICATE_LIFE_MS } from "#src/steering/webhook/certificate.js";
import { readConfiguration } from "#src/steering/webhook/configuration.js";
import { answeringProbe } from "#src/steering/webhook/review.js";
import { CertificateRotation } from "#src/steering/webhook/rotation.js";
import { listenForReviews } from "#src/steering/webhook/server.js";
import { startWebhook } from "#src/steering/webhook/webhook.js";
import { closeActors, connectActors } from "../support/actors.js";
import { useCluster } from "../support/cluster.js";
import { eventually } from "../support/eventually.js";
import { useRedis } from "../support/redis.js";

const { isGated, listSuccessors, nominateAndLift, predecessorUidOf, releaseSuccessor, sweepSuccessors } = successors;
const log = pino({ level: "silent" });

function node(name, taints) {
  const status = { allocatable: { cpu: "8", pods: "110" }, conditions: [{ type: "Ready", status: "True" }] };
  return { apiVersion: "v1", kind: "Node", metadata: { name }, spec: { taints }, status };
}

function replicaSet(name, { namespace = "default", ...more } = {}) {
  const labels = { app: name, "pod-template-hash": "abc" };
  const spec = { containers: [{ name, image: name, resources: { requests: { cpu: "1" } } }], ...more };
  const template = { metadata: { labels }, spec };
  const metadata = { name, namespace };
  return {
    apiVersion: "apps/v1",
    kind: "ReplicaSet",
    metadata,
    spec: { replicas: 0, selector: { matchLabels: labels }, template },
  };
}

describe("steering", function () {
  this.timeout(120_000);
  const cluster = useCluster();
  const redis = useRedis();
  let store;
  let steering;
  let clock;
  let servers;

  beforeEach(async () => {
    ({ store } = await connectActors(redis));
    clock = 0;
    servers = [];
    const settings = { startFirst: true, steering: true, dryRun: false };
    steering = new Steering({ kube: cluster.kube, store, log, metrics: new Registry(), settings, now: () => clock });
  });
  afterEach(async () => {
    await Promise.all(servers.map((server) => server.close()));
    await closeActors();
  });

  const probe = () => probeWebhook(cluster.kube);
  const trusted = async () =>
    certificatesIn((await readConfiguration(cluster.kube, "drover")).webhooks[0].clientConfig.caBundle);
  const recheck = () => ((clock += 60_000), steering.availability());

  async function serve(options) {
    const [configuration, port] = (await cluster.webhookFlags()).map((flag) => flag.split("=")[1]);
    const address = { host: "127.0.0.1", port: Number(port) };
    const webhook = await startWebhook({ kube: cluster.kube, store, log, configuration, ...address, ...options });
    servers.push(webhook);
    await eventually(probe);
    return webhook;
  }

  /** Announces a successor for each predecessor, and resolves with the pods once the ReplicaSet has made that many. */
  async function scale(manifest, replicas, ...predecessors) {
    const { metadata } = (await cluster.objects.get(manifest)) ?? (await cluster.objects.create(manifest));
    for (const predecessorUid of predecessors) await steering.announce({ replicaSetUid: metadata.uid, predecessorUid });
    await cluster.objects.patch(manifest, { spec: { replicas } });
    return eventually(async () => {
      const pods = await cluster.kube.list({ kind: KINDS.Pod }, { labelSelector: `app=${metadata.name}` });
      return pods.length === replicas && pods;
    });
  }

  const bound = (pod) => eventually(async () => (await cluster.objects.get(pod)).spec.nodeName ?? false);

  it("gates just the expected successors, through either of two replicas, and lands them on the fuller node", async () => {
    await cluster.load(node("empty"), node("full"));
    await scale(replicaSet("ballast", { nodeName: "full" }), 4);
    await Promise.all([serve(), serve()]);
    assert.equal((await trusted()).length, 2);
    await eventually(async () => (await Promise.all([probe(), probe(), probe(), probe()])).every(Boolean));

    const pods = await scale(replicaSet("web"), 4, "a", "b", "c");
    const gated = await listSuccessors(cluster.kube, "default");
    assert.deepEqual(gated.map(predecessorUidOf).sort(), ["a", "b", "c"]);
    assert.ok(gated.every(isGated));
    assert.equal(await bound(pods.find((pod) => !isGated(pod))), "empty");

    for (const pod of gated) await nominateAndLift(cluster.kube, pod, "full");
    assert.deepEqual(await Promise.all(gated.map(bound)), ["full", "full", "full"]);
    // These copies are stale, as a caller's may be.
    for (const pod of gated) {
      const { metadata, status } = await releaseSuccessor(cluster.kube, pod);
      assert.deepEqual(
        [metadata.labels, status.nominatedNodeName],
        [{ app: "web", "pod-template-hash": "abc" }, undefined],
      );
    }
  });

  it("lets kube-scheduler fall back from a node that will not do", async () => {
    await cluster.load(node("open"), node("tainted", [{ key: "no", effect: "NoSchedule" }]));
    await serve();
    const [pod] = await scale(replicaSet("web"), 1, "a");
    await nominateAndLift(cluster.kube, pod, "tainted");
    assert.equal(await bound(pod), "open");
  });

  it("leaves alone kube-system, pods that name a node, withdrawn successors and dry runs", async () => {
    await cluster.load(node("only"));
    await serve();
    await scale(replicaSet("dns", { namespace: "kube-system" }), 1, "a");
    await scale(replicaSet("pinned", { nodeName: "only" }), 1, "b");

    const web = replicaSet("web");
    await scale(web, 0, "kept", "withdrawn");
    const { uid } = (await cluster.objects.get(web)).metadata;
    await steering.withdraw({ replicaSetUid: uid, predecessorUid: "withdrawn" });
    const ownerReferences = [{ apiVersion: "apps/v1", kind: "ReplicaSet", name: "web", uid, controller: true }];
    const { metadata, spec } = web.spec.template;
    const trial = { metadata: { ...metadata, name: "trial", ownerReferences }, spec };
    assert.ok(!isGated(await cluster.kube.create({ kind: KINDS.Pod, namespace: "default" }, trial, { dryRun: true })));

    await scale(web, 2);
    assert.deepEqual((await listSuccessors(cluster.kube)).map(predecessorUidOf), ["kept"]);
  });

  it("sweeps a forgotten gate and nomination, and spares another's gate and an awaited successor", async () => {
    await serve();
    const theirs = { name: "example.com/queue" };
    const pods = await scale(replicaSet("web", { schedulingGates: [theirs] }), 3, "awaited", "gated", "nominated");
    const of = (uid) => pods.find((pod) => predecessorUidOf(pod) === uid);
    await nominateAndLift(cluster.kube, of("nominated"), "somewhere");

    await sweepSuccessors(cluster.kube, (pod) => predecessorUidOf(pod) === "awaited");
    assert.deepEqual((await listSuccessors(cluster.kube)).map(predecessorUidOf), ["awaited"]);
    for (const uid of ["gated", "nominated"]) {
      const { spec, status } = await cluster.objects.get(of(uid));
      assert.deepEqual([spec.schedulingGates, status.nominatedNodeName], [[theirs], undefined]);
    }
  });

  it("lifts by itself a gate that no command lifts", async () => {
    await cluster.load(node("only"));
    await serve({ maxGatedMs: 500 });
    const [pod] = await scale(replicaSet("web"), 1, "a");
    assert.equal(await bound(pod), "only");
    assert.deepEqual(await store.redis.keys("*/expected/*"), [], "the pod was taken for the successor");
  });

  it("stays on where one probe is lost, and goes off where two in a row are", async () => {
    await serve();
    let lost = 0;
    const kube = new Proxy(cluster.kube, {
      get: (client, name) =>
        name === "create"
          ? (ref, object, options) =>
              ref.kind === KINDS.Event && lost-- > 0 ? object : client.create(ref, object, options)
          : client[name].bind(client),
    });
    const settings = { startFirst: true, steering: true, dryRun: false };
    steering = new Steering({ kube, store, log, metrics: new Registry(), settings, now: () => clock });
    const steersAfterLosing = async (probes) => ((lost = probes), (await recheck()).steering);
    assert.deepEqual(
      [await steersAfterLosing(0), await steersAfterLosing(1), await steersAfterLosing(2)],
      [true, true, false],
    );
  });

  it("is off while the webhook is absent, down or without Redis, and pods are scheduled as ever", async () => {
    await cluster.load(node("only"));
    const [off, on] = [false, true].map((value) => ({ startFirst: true, steering: value }));
    assert.deepEqual(await steering.availability(), off);
    const webhook = await serve();
    assert.deepEqual(await steering.availability(), off, "the answer is kept for a while");
    assert.deepEqual(await recheck(), on);

    await scale(replicaSet("frozen"), 0, "a");
    redis.server.freeze();
    const [unsteered] = await scale(replicaSet("frozen"), 1);
    assert.deepEqual([await bound(unsteered), await recheck()], ["only", off]);
    redis.server.thaw();
    await eventually(async () => assert.deepEqual(await recheck(), on));

    await webhook.close();
    assert.deepEqual(await trusted(), []);
    const [pod] = await scale(replicaSet("web"), 1, "b");
    assert.deepEqual([await bound(pod), await recheck()], ["only", off]);
  });

  it("is off while it misses too often, and on again once that is forgotten", async () => {
    await serve();
    for (const outcome of ["hit", "miss", "miss", "ungated", "miss"]) await steering.record(outcome);
    assert.equal((await recheck()).steering, true);
    await steering.record("miss");
    assert.equal((await recheck()).steering, false);

    const key = store.key("steering/outcomes");
    assert.ok((await store.redis.ttl(key)) > 0);
    await store.redis.expire(key, 0);
    assert.equal((await recheck()).steering, true);
  });

  it("serves a new certificate only once it is trusted, and mends a bundle that was emptied", async () => {
    const port = await freePort();
    const server = await listenForReviews({ host: "127.0.0.1", port }, async (request) => answeringProbe(request));
    servers.push(server);
    const configuration = webhookConfiguration(`https://127.0.0.1:${port}/steer`);
    await cluster.objects.create(configuration);
    const rotation = new CertificateRotation("drover");
    async function step(now) {
      const pair = await rotation.step(cluster.kube, now);
      server.present(pair);
      await eventually(probe);
      return { serving: pair.cert, bundle: await trusted() };
    }

    const now = Date.now();
    const { serving: old } = await step(now - 0.6 * CERTIFICATE_LIFE_MS);
    const { serving, bundle } = await step(now);
    const renewed = bundle[1];
    assert.deepEqual([serving, bundle], [old, [old, renewed]]);
    assert.deepEqual(await step(now), { serving: renewed, bundle: [old, renewed] });
    assert.deepEqual(await step(now), { serving: renewed, bundle: [renewed] });

    await cluster.objects.patch(configuration, { webhooks: configuration.webhooks });
    await eventually(async () => !(await probe()));
    assert.deepEqual(await step(now), { serving: renewed, bundle: [renewed] });
  });
});
