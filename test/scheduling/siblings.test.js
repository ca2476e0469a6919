import assert from "node:assert/strict";
import { Round } from "#src/consolidation/round.js";
import { preFilter } from "#src/scheduling/constraints/relaxation.js";
import { DO_NOT_DISRUPT, NOW, ZONE } from "../support/objects.js";
import { planInput } from "../support/planning.js";
import { Dice, forSeeds, RANDOM_TYPES as types, randomCluster } from "../support/random-cluster.js";

const CHANGES = [
  () => {},
  ({ metadata }) => (metadata.labels.own = metadata.name),
  ({ metadata }) => (metadata.labels.hash = "other"),
  ({ metadata }) => (metadata.labels.app = "other"),
  ({ metadata }) => (metadata.annotations = { [DO_NOT_DISRUPT]: "true" }),
  ({ spec }) => (spec.containers[0].resources.requests.cpu = "50m"),
  ({ spec }) => (spec.containers[0].ports = [{ hostPort: 80 }]),
  ({ spec }) => (spec.initContainers = [{ restartPolicy: "Always", ports: [{ hostPort: 81 }] }]),
  ({ spec }) => (spec.overhead = { cpu: "20m" }),
  ({ spec }) => (spec.resources = { requests: { memory: "1Mi" } }),
  ({ spec }) => (spec.nodeSelector = { [ZONE]: "a" }),
  ({ spec }) => (spec.tolerations = [{ operator: "Exists" }]),
  ({ spec }) => (spec.restartPolicy = "Never"),
  ({ spec }) => (spec.priority = -2_000_000_000),
  ({ spec }) => (spec.volumes = [{ name: "data", persistentVolumeClaim: { claimName: "missing" } }]),
  ({ metadata }) => (metadata.deletionTimestamp = NOW.toISOString()),
  ({ metadata }) => (metadata.ownerReferences[0].controller = false),
  ({ status }) => (status.containerStatuses = [{ name: "main", resources: { requests: { cpu: "1600m" } } }]),
];

const isReplica = ({ kind, metadata }) => kind === "Pod" && metadata.ownerReferences[0]?.kind === "ReplicaSet";

/** Each pod's requests, the nodes that take it at each relaxation, and each node's verdict. */
function answersOf(objects) {
  const round = new Round(planInput(objects, { types }));
  const { model } = round.state;
  const podInfos = model.nodeInfos.flatMap(({ pods }) => pods);
  const pods = podInfos.map((podInfo) => ({
    name: podInfo.pod.metadata.name,
    requests: model.dimensions.resources(podInfo.group.requests),
    nodes: podInfo.group.relaxations.map((relaxation) =>
      model.nodesFor(podInfo, preFilter(relaxation, "scheduler")).map(({ name }) => name),
    ),
  }));
  const findings = { verdicts: round.judge(round.candidates(), () => false), searches: [] };
  const { nodes } = round.report(findings, { commands: [], unfinished: [] });
  const count = (of) => new Set(podInfos.map(({ group }) => of(group))).size;
  return { answers: { pods, nodes }, sharing: count((group) => group) - count(({ template }) => template) };
}

describe("the pods of one controller", function () {
  this.timeout(0);

  it("are each placed as if compiled alone, however they differ", () => {
    let sharing = 0;
    forSeeds(150, (seed) => {
      const { pick, maybe } = new Dice(seed);
      const objects = JSON.parse(JSON.stringify(randomCluster(seed)));
      const replicas = objects.filter(isReplica);
      // A StatefulSet's terminating pod still needs a place, so only its deletion time tells it from its siblings.
      if (seed % 2 === 0) for (const { metadata } of replicas) metadata.ownerReferences[0].kind = "StatefulSet";
      for (const pod of replicas) (maybe(0.4, pick(...CHANGES.slice(1, 4))) ?? pick(...CHANGES))(pod);
      const together = answersOf(objects);
      // Only pods with the same owner's uid are compared with each other.
      for (const { metadata } of replicas) metadata.ownerReferences[0].uid = metadata.name;
      assert.deepEqual(together.answers, answersOf(objects).answers);
      sharing += together.sharing;
    });
    assert.ok(sharing > 100, `only ${sharing} shapes shared a template`);
  });
});
