import assert from "node:assert/strict";
import { KINDS } from "#src/kube/kinds.js";
import { examples, useCluster } from "../support/cluster.js";
import { eventually } from "../support/eventually.js";

const conditionOf = (object, type) => object?.status?.conditions?.find((condition) => condition.type === type);

describe("the sandbox's stand-ins", () => {
  const cluster = useCluster();
  const claim = (name) => cluster.kube.get({ kind: KINDS.NodeClaim, name });
  const node = (name) => cluster.kube.get({ kind: KINDS.Node, name });
  const podsOf = (app) => cluster.kube.list({ kind: KINDS.Pod, namespace: "shop" }, { labelSelector: `app=${app}` });
  const deleteClaim = (name) => cluster.kube.delete({ kind: KINDS.NodeClaim, name });

  const launch = (...types) =>
    cluster.objects.create({
      apiVersion: "karpenter.sh/v1",
      kind: "NodeClaim",
      metadata: { name: "new", labels: { "karpenter.sh/nodepool": "general" } },
      spec: {
        requirements: [{ key: "node.kubernetes.io/instance-type", operator: "In", values: types }],
        resources: { requests: { cpu: "3" } },
        taints: [{ key: "dedicated", effect: "NoSchedule" }],
      },
    });

  it("launch the cheapest allowed type that holds the requests, with the claim's labels and taints", async () => {
    await launch("small", "medium", "large");

    await eventually(async () => assert.equal(conditionOf(await claim("new"), "Initialized")?.status, "True"));
    const { status } = await claim("new");
    const { metadata, spec } = await node(status.nodeName);
    assert.equal(metadata.labels["node.kubernetes.io/instance-type"], "medium");
    assert.equal(metadata.labels["karpenter.sh/nodepool"], "general");
    assert.deepEqual(spec, { providerID: status.providerID, taints: [{ key: "dedicated", effect: "NoSchedule" }] });
  });

  it("fail the launch of an unknown type", async () => {
    await launch("enormous");
    await eventually(async () => assert.equal(conditionOf(await claim("new"), "Launched")?.reason, "LaunchFailed"));
  });

  it("delete a NodeClaim for which there is no capacity", async () => {
    cluster.cloud.launches = "no-capacity";
    assert.ok(await launch("medium"));
    await eventually(async () => assert.equal(await claim("new"), undefined));
  });

  it("fail a launch, then hold its machine back, for as long as they are told to", async () => {
    cluster.cloud.launches = "fail";
    await launch("medium");
    await eventually(async () => assert.equal(conditionOf(await claim("new"), "Launched")?.status, "Unknown"));
    assert.equal((await claim("new")).status.providerID, undefined);

    Object.assign(cluster.cloud, { launches: "never-register", launchDelayMs: 0 });
    await eventually(async () => assert.equal(conditionOf(await claim("new"), "Launched")?.status, "True"));
    await assert.rejects(eventually(async () => Boolean(await node("node-new")), { timeout: 600 }));

    cluster.cloud.launches = "succeed";
    await eventually(async () => Boolean(await node("node-new")));
  });

  it("drain a deleted NodeClaim's node, start the successors, and stamp the nodes that take them", async () => {
    await cluster.load(examples.cluster);

    await deleteClaim("general-3");

    await eventually(async () =>
      assert.deepEqual([await claim("general-3"), await node("node-3")], [undefined, undefined]),
    );
    await eventually(async () => {
      const workers = await podsOf("worker");
      assert.deepEqual(
        workers.map((pod) => conditionOf(pod, "Ready")?.status),
        ["True", "True"],
      );
      const takers = new Set(workers.map(({ spec }) => spec.nodeName));
      const claims = await cluster.kube.list({ kind: KINDS.NodeClaim });
      const stamped = claims.filter(({ status }) => status.lastPodEventTime).map(({ status }) => status.nodeName);
      assert.deepEqual(new Set(stamped), takers);
    });
    assert.equal(cluster.cloud.unplannedLaunches, 0);
  });

  it("wait for a do-not-disrupt pod and for a closed PodDisruptionBudget", async () => {
    await cluster.load(examples.cluster);
    const budget = {
      apiVersion: "policy/v1",
      kind: "PodDisruptionBudget",
      metadata: { name: "web", namespace: "shop" },
    };
    await cluster.load({ ...budget, spec: { maxUnavailable: 0, selector: { matchLabels: { app: "web" } } } });

    await Promise.all(["general-5", "general-6"].map(deleteClaim));

    for (const name of ["node-5", "node-6"]) {
      await eventually(async () => assert.equal((await node(name)).spec.taints?.[0].key, "karpenter.sh/disrupted"));
    }
    await assert.rejects(eventually(async () => !(await node("node-5")) || !(await node("node-6")), { timeout: 1000 }));

    await cluster.objects.delete(budget);
    await eventually(async () => assert.equal(await claim("general-6"), undefined));
    assert.deepEqual(
      (await podsOf("report")).map(({ metadata }) => metadata.name),
      ["report-1"],
    );
  });

  it("launch one node, in a zone that suits, for pods that fit nowhere", async () => {
    cluster.cloud.provisionDelayMs = 0;
    await cluster.load(examples.cluster);
    const spec = {
      nodeSelector: { "topology.kubernetes.io/zone": "zone-b" },
      containers: [{ name: "big", image: "big", resources: { requests: { cpu: "7" } } }],
    };

    await cluster.load({
      apiVersion: "v1",
      kind: "Pod",
      metadata: { name: "big", namespace: "shop", labels: { app: "big" } },
      spec,
    });

    await eventually(async () => assert.equal((await podsOf("big"))[0].status.phase, "Running"));
    assert.match((await podsOf("big"))[0].spec.nodeName, /unplanned/);
    assert.equal(cluster.cloud.unplannedLaunches, 1);
  });
});
