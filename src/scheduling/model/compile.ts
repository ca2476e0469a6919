import type { Catalogue, InstanceType } from "../../catalogue/catalogue.js";
import type { Cluster } from "../../cluster/cluster.js";
import { HOSTNAME_LABEL } from "../../cluster/labels.js";
import { belongsToItsNode, isFinished, isReschedulable, isWaitingForNode } from "../../cluster/pod-roles.js";
import type { Pod } from "../../cluster/pod.js";
import { ownLabel } from "../../cluster/selector.js";
import { itemAt } from "../../collections/item-at.js";
import { memo } from "../../collections/memo.js";
import { PreferenceRank } from "../constraints/constraint.js";
import { compileConstraints, type PreferencePolicy } from "../constraints/index.js";
import { nodeRequirements } from "../constraints/node-affinity.js";
import { termsOf } from "../constraints/pod-terms.js";
import type { Relaxations } from "../constraints/relaxation.js";
import { Daemons, type RunningDaemon } from "./daemons.js";
import { addAmounts, type Amounts, Dimensions } from "./dimensions.js";
import { type LabelSet, LabelSets, NAME_FIELD, stableKey } from "./label-sets.js";
import { chargeDaemons, launchPoolsOf } from "./launch-options.js";
import { Model } from "./model.js";
import { Access, type EquivalenceGroup, type NodeInfo, type PodInfo } from "./node-info.js";
import { type PodSample, PodSamples } from "./pod-samples.js";
import { type PodShape, PodShapes } from "./pod-shapes.js";
import type { PodTemplate } from "./pod-template.js";
import { poolOffersOf } from "./pool-offers.js";
import type { StateNode } from "./state-nodes.js";
import { Storage } from "./storage.js";
import { TopologyGroups } from "./topology-groups.js";

export interface Compiled {
  model: Model;
  shapes: PodShapes;
  /** Pods that wait for kube-scheduler to find them a node. */
  pending: PodInfo[];
  /** Pods that wait to be bound to a node that it has found. The model has them there. */
  nominees: PodInfo[];
}

/** A pod of the model, and the position of its node. */
interface Resident {
  pod: Pod;
  sample: PodSample;
  nodeId: number | undefined;
}

function labelSetOf({ name, labels, taints }: StateNode): LabelSet {
  return {
    taints,
    label: (key) =>
      key === NAME_FIELD ? name : (ownLabel(labels, key) ?? (key === HOSTNAME_LABEL ? name : undefined)),
  };
}

function labelsNamedBy(templates: readonly PodTemplate[]): Map<string, Set<string>> {
  const named = new Map<string, Set<string>>();
  const valuesOf = (key: string): Set<string> => memo(named, stableKey(key), () => new Set());
  for (const { spec } of templates) {
    if (!spec.nodeSelector && !spec.affinity && !spec.topologySpreadConstraints) continue;
    for (const { key, values = [] } of nodeRequirements(spec)) {
      const known = valuesOf(key);
      for (const value of values) known.add(value);
    }
    for (const { topologyKey } of spec.topologySpreadConstraints ?? []) valuesOf(topologyKey);
    for (const { term } of termsOf(spec.affinity?.podAffinity, PreferenceRank.PodAffinity)) valuesOf(term.topologyKey);
    for (const { term } of termsOf(spec.affinity?.podAntiAffinity, PreferenceRank.PodAntiAffinity))
      valuesOf(term.topologyKey);
  }
  return named;
}

function residentsOf(
  pods: Pod[],
  stateNodes: StateNode[],
  samples: PodSamples,
  storage: Storage,
  mayMove: (pod: Pod) => boolean,
): Resident[] {
  const idOfNode = new Map<string | undefined, number>();
  stateNodes.forEach(({ node }, id) => node && idOfNode.set(node.metadata.name, id));
  const residents: Resident[] = [];
  for (const pod of pods) {
    const { nodeName } = pod.spec;
    if (nodeName) {
      const nodeId = idOfNode.get(nodeName);
      if (nodeId !== undefined && !isFinished(pod))
        residents.push({ pod, sample: samples.of(pod, mayMove(pod)), nodeId });
    } else if (isWaitingForNode(pod)) {
      const nominee = idOfNode.get(pod.status?.nominatedNodeName || storage.selectedNodeOf(pod));
      const nodeId = nominee !== undefined && !stateNodes[nominee]?.deleting ? nominee : undefined;
      if (nodeId !== undefined) residents.push({ pod, sample: samples.of(pod, false), nodeId });
      else if (mayMove(pod)) residents.push({ pod, sample: samples.of(pod, true), nodeId });
    }
  }
  return residents;
}

function runningDaemons(residents: Resident[], stateNodes: StateNode[]): RunningDaemon[] {
  const running: RunningDaemon[] = [];
  for (const { pod, sample, nodeId } of residents) {
    const node = nodeId === undefined || sample.template.reschedulable ? undefined : stateNodes[nodeId];
    if (node && belongsToItsNode(sample.pod)) running.push({ pod, sample, node });
  }
  return running;
}

function shapesOf(samples: PodSample[], storage: Storage): { list: PodShape[]; dimensions: Dimensions } {
  const volumesOf = samples.map(({ pod }) => storage.volumesOf(pod));
  const drivers = new Set<string>();
  // A volume that pods share cannot be summed. `constraints/volumes.ts` counts those.
  const attachedOf = volumesOf.map((volumes) => {
    if (volumes.length === 0) return undefined;
    const attached: string[] = [];
    for (const { driver, shared } of volumes) if (driver && !shared && storage.isLimited(driver)) attached.push(driver);
    for (const driver of attached) drivers.add(driver);
    return attached;
  });
  // A successor asks for every resource that its predecessor holds.
  const dimensions = new Dimensions(
    samples.map(({ requests }) => requests),
    drivers,
  );
  const list = samples.map(({ id, pod, template, held, requests }): PodShape => {
    const attached = attachedOf[id];
    const amounts = dimensions.requested(requests, attached);
    return {
      id,
      template,
      sample: pod,
      namespace: template.namespace,
      labels: pod.metadata.labels ?? {},
      spec: pod.spec,
      requests: amounts,
      held: held === requests ? amounts : dimensions.requested(held, attached),
      volumes: itemAt(volumesOf, id),
      reschedulable: template.reschedulable,
      terminating: template.terminating,
    };
  });
  return { list, dimensions };
}

/** Field by field, since objects made by spreading are slower to read, and the search reads these most. */
function groupOf(
  shape: PodShape,
  relaxed: Relaxations,
  topologies: TopologyGroups,
): EquivalenceGroup & { podInfos: PodInfo[] } {
  return {
    id: shape.id,
    template: shape.template,
    sample: shape.sample,
    namespace: shape.namespace,
    labels: shape.labels,
    spec: shape.spec,
    requests: shape.requests,
    held: shape.held,
    volumes: shape.volumes,
    reschedulable: shape.reschedulable,
    terminating: shape.terminating,
    relaxations: relaxed.relaxations,
    required: relaxed.required,
    notModelled: relaxed.notModelled,
    topologies: topologies.including(shape),
    onDetach: topologies.onDetach(shape),
    podInfos: [],
  };
}

function nodeInfoOf(stateNode: StateNode, id: number, allocatable: Amounts): NodeInfo {
  return {
    id,
    labelSet: id,
    pods: [],
    name: stateNode.name,
    nodePool: stateNode.nodePool,
    stateNode,
    option: undefined,
    allocatable,
    initialized: stateNode.initialized,
    access: stateNode.deleting ? Access.None : Access.All,
    tainted: stateNode.deleting,
  };
}

/** The model is sealed. Constraints are compiled only for the pods that `mayMove`. */
export function compile(
  cluster: Cluster,
  stateNodes: StateNode[],
  catalogue: Catalogue | undefined,
  preferencePolicy: PreferencePolicy,
  mayMove: (pod: Pod) => boolean = isReschedulable,
): Compiled {
  const storage = new Storage(cluster, stateNodes);
  const samples = new PodSamples(cluster);
  const residents = residentsOf(cluster.pods, stateNodes, samples, storage, mayMove);
  const daemons = new Daemons(cluster, runningDaemons(residents, stateNodes), samples);
  const { list, dimensions } = shapesOf(samples.list, storage);
  const shapes = new PodShapes(list, samples.templates, cluster.namespaces);

  const poolOffers = poolOffersOf(cluster, catalogue, labelsNamedBy(samples.templates));
  const allocatableOf = ({ name, allocatable }: InstanceType): Amounts =>
    dimensions.allocatable(allocatable, (driver) => storage.limitOfType(driver, name));
  const pools = launchPoolsOf(poolOffers, stateNodes.length, allocatableOf);
  const labelSets = new LabelSets(stateNodes.map(labelSetOf).concat(...pools.map(({ options }) => options)));
  const located = daemons.onNewNodes(labelSets, new Map(pools.map(({ name, options }) => [name, options])));
  chargeDaemons(
    pools,
    located.map(({ sample, labelSets }) => ({ shape: itemAt(list, sample.id), labelSets })),
  );

  const topologies = new TopologyGroups(labelSets, shapes);
  const context = { cluster, stateNodes, labelSets, shapes, topologies, storage, pools };
  // A later shape's constraints can add to the counts that include an earlier one.
  const relaxed = list.map(compileConstraints(context, preferencePolicy));
  const groups = list.map((shape, id) => groupOf(shape, itemAt(relaxed, id), topologies));

  const nodeInfos = stateNodes.map((node, id) =>
    nodeInfoOf(
      node,
      id,
      dimensions.allocatable(node.allocatable, (driver) => storage.limitOn(driver, node)),
    ),
  );
  const model = new Model({
    dimensions,
    labelSets,
    storage,
    pools,
    daemons: located.map(({ sample, labelSets }) => ({ pod: sample.pod, group: itemAt(groups, sample.id), labelSets })),
    nodeTopologies: topologies.ofNodes,
    nodeInfos,
  });
  const pending: PodInfo[] = [];
  const nominees: PodInfo[] = [];
  for (const { pod, sample, nodeId } of residents) {
    const group = itemAt(groups, sample.id);
    const { reschedulable } = group;
    const home = nodeId === undefined ? undefined : nodeInfos[nodeId];
    const podInfo: PodInfo = { pod, group, reschedulable, home, nodeInfo: undefined, displaced: !home };
    // Many groups have one pod, and a first `push` reserves room for seventeen.
    if (reschedulable && group.podInfos.length === 0) group.podInfos = [podInfo];
    else if (reschedulable) group.podInfos.push(podInfo);
    if (home) model.bind(podInfo, home);
    if (!sample.template.bound) (home ? nominees : pending).push(podInfo);
  }
  daemons.forEachOwed(labelSets, stateNodes, (id, owed) =>
    addAmounts(model.freeOn(itemAt(nodeInfos, id)), dimensions.amounts(owed), -1),
  );
  model.seal();
  return { model, shapes, pending, nominees };
}
