// The pods that come with a node: those of DaemonSets, and static pods.
import type { Cluster } from "../../cluster/cluster.js";
import { NODE_POOL_LABEL } from "../../cluster/labels.js";
import { keyOfRef } from "../../cluster/object-ref.js";
import { isActive, type OwnerReference } from "../../cluster/pod-roles.js";
import type { Pod, PodSpec } from "../../cluster/pod.js";
import { podRequests, raiseResources, withRequests } from "../../cluster/requests.js";
import type { Resources } from "../../cluster/resources.js";
import type { Requirement } from "../../cluster/selector.js";
import { copyWith } from "../../collections/copy-with.js";
import { groupBy, memo } from "../../collections/memo.js";
import { compareText } from "../../collections/order.js";
import { nodeRequirements, selectedLabelSets } from "../constraints/node-affinity.js";
import { toleratedLabelSets } from "../constraints/taints.js";
import { type Bitset, has, union } from "./bitset.js";
import { type LabelSet, type LabelSets, stableKey } from "./label-sets.js";
import type { PodSample, PodSamples } from "./pod-samples.js";
import type { StateNode } from "./state-nodes.js";

/** A pod that runs on a node of the cluster, and belongs to it. */
export interface RunningDaemon {
  pod: Pod;
  sample: PodSample;
  node: StateNode;
}

/** One DaemonSet, or one static pod of a pool's nodes. */
interface DaemonKind {
  /** One like those that it makes. */
  pod: Pod;
  running: RunningDaemon[];
  /** What it asks in each pool where it runs. */
  inPool: Map<string | undefined, Resources>;
  /** What it asks elsewhere. Absent where there is no template, so that it runs only in the pools where it is seen. */
  elsewhere?: Resources;
  /** What its newest pod asks, else its template. */
  latest?: Resources;
  /** What a pod that runs will ask at least, once a rollout that has begun gets to it. */
  rolledOut?: Resources;
}

/** What a daemon asks of the new nodes of some pools. */
interface DaemonVariant {
  sample: PodSample;
  kind: DaemonKind;
  pools: string[];
}

const ownerOf = ({ metadata }: Pod, kind: string): OwnerReference | undefined =>
  metadata.ownerReferences?.find((owner) => owner.kind === kind);

/** The kubelet appends the node's name. */
function staticPodName({ pod: { metadata }, node }: RunningDaemon): string {
  return metadata.name.endsWith(`-${node.name}`) ? metadata.name.slice(0, -node.name.length - 1) : metadata.name;
}

function newestOf(running: RunningDaemon[]): RunningDaemon | undefined {
  const bornAt = ({ pod }: RunningDaemon): string => pod.metadata.creationTimestamp ?? "";
  let newest: RunningDaemon | undefined;
  for (const each of running)
    if (!newest || (compareText(bornAt(each), bornAt(newest)) || compareText(each.node.name, newest.node.name)) > 0)
      newest = each;
  return newest;
}

function largestByPool(running: RunningDaemon[], least: Resources): Map<string | undefined, Resources> {
  const largest = new Map<string | undefined, Resources>();
  for (const [pool, own] of groupBy(running, ({ node }) => node.nodePool)) {
    const samples = [...new Set(own.map(({ sample }) => sample))];
    largest.set(
      pool,
      samples.reduce((peak, { held }) => raiseResources(peak, held), { ...least }),
    );
  }
  return largest;
}

function podLike(
  name: string,
  namespace: string,
  owner: string,
  labels: Pod["metadata"]["labels"],
  spec: PodSpec,
): Pod {
  const metadata = { name, namespace, labels, ownerReferences: [{ kind: owner, name }] };
  return { apiVersion: "v1", kind: "Pod", metadata, spec: copyWith(spec, { nodeName: undefined }) };
}

/** The DaemonSet controller gives these to each pod that it makes. */
function withDaemonTolerations(spec: PodSpec): PodSpec {
  const tolerating = (effect: string, conditions: string[]): NonNullable<PodSpec["tolerations"]> =>
    conditions.map((condition) => ({ key: `node.kubernetes.io/${condition}`, operator: "Exists", effect }));
  const pressures = ["disk-pressure", "memory-pressure", "pid-pressure", "unschedulable"];
  const tolerations = [
    ...(spec.tolerations ?? []),
    ...tolerating("NoExecute", ["not-ready", "unreachable"]),
    ...tolerating("NoSchedule", spec.hostNetwork ? [...pressures, "network-unavailable"] : pressures),
  ];
  return { ...spec, tolerations };
}

function daemonSetKinds({ daemonSets }: Cluster, ofOwner: Map<string, RunningDaemon[]>): DaemonKind[] {
  return daemonSets.map(({ metadata: { name, namespace }, spec: { template } }) => {
    const running = ofOwner.get(`${namespace}/${name}`) ?? [];
    // Its newest pod shows what admission adds to the template. That pod's own affinity pins it to one node.
    const newest = newestOf(running);
    const { metadata, spec } = newest?.pod ?? { ...template, spec: withDaemonTolerations(template.spec) };
    const stated = podRequests(template.spec);
    const latest = newest?.sample.held ?? stated;
    return {
      pod: podLike(name, namespace, "DaemonSet", metadata?.labels, { ...spec, affinity: template.spec.affinity }),
      running,
      inPool: largestByPool(running, stated),
      elsewhere: raiseResources({ ...stated }, latest),
      latest,
      rolledOut: Object.fromEntries(Object.entries(stated).map(([key, n]) => [key, Math.min(n, latest[key] ?? 0)])),
    };
  });
}

/** Static pods, and those of a DaemonSet that drover cannot read, such as OpenKruise's. */
function kindsWithoutTemplate(all: RunningDaemon[]): DaemonKind[] {
  const nameOf = (each: RunningDaemon): string => ownerOf(each.pod, "DaemonSet")?.name ?? staticPodName(each);
  const inPools = all.filter(({ pod, node }) => node.nodePool && isActive(pod));
  const byName = groupBy(inPools, (each) => `${each.pod.metadata.namespace}/${nameOf(each)}`);
  return [...byName.keys()].sort().flatMap((key) => {
    const running = byName.get(key) ?? [];
    const newest = newestOf(running);
    if (!newest) return [];
    const { metadata, spec } = newest.pod;
    const owner = ownerOf(newest.pod, "DaemonSet") ? "DaemonSet" : "Node";
    const pod = podLike(nameOf(newest), metadata.namespace, owner, metadata.labels, spec);
    return { pod, running, inPool: largestByPool(running, {}) };
  });
}

export class Daemons {
  private readonly kinds: DaemonKind[];
  private readonly variants: DaemonVariant[];

  /** Adds a sample for each size at which a daemon would come to a new node. */
  constructor(cluster: Cluster, running: RunningDaemon[], samples: PodSamples) {
    // Pods of one sample have one owner.
    const ownerKeys = new Map<PodSample, string>();
    const ofOwner = groupBy(running, ({ pod, sample }) =>
      memo(ownerKeys, sample, () => `${pod.metadata.namespace}/${ownerOf(pod, "DaemonSet")?.name}`),
    );
    const known = new Set(cluster.daemonSets.map(({ metadata }) => keyOfRef(metadata)));
    const others = [...ofOwner].flatMap(([owner, own]) => (known.has(owner) ? [] : own));
    this.kinds = [...daemonSetKinds(cluster, ofOwner), ...kindsWithoutTemplate(others)];
    const pools = cluster.nodePools.map(({ metadata }) => metadata.name).sort();
    this.variants = this.kinds.flatMap((kind) => {
      const requestsIn = (pool: string): Resources | undefined => kind.inPool.get(pool) ?? kind.elsewhere;
      return [...groupBy(pools, (pool) => JSON.stringify(requestsIn(pool))).values()].flatMap((alike) => {
        const requests = requestsIn(alike[0] ?? "");
        if (!requests) return [];
        const pod = { ...kind.pod, spec: withRequests(kind.pod.spec, requests) };
        return { sample: samples.add(pod, false), kind, pools: alike };
      });
    });
  }

  /** Where each would run. A test that the catalogue cannot answer is taken to pass. */
  onNewNodes(
    labelSets: LabelSets,
    offers: Map<string, readonly LabelSet[]>,
  ): { sample: PodSample; labelSets: Bitset }[] {
    const launchedWith = new Map<string, boolean>();
    const isSetAtLaunch = (pool: string, key: string): boolean =>
      memo(launchedWith, `${pool} ${key}`, () =>
        (offers.get(pool) ?? []).some((offer) => offer.label(stableKey(key)) !== undefined),
      );
    const inPools = (values: string[]): Bitset => labelSets.matching({ key: NODE_POOL_LABEL, operator: "In", values });

    return this.variants.map(({ sample, kind, pools }) => {
      if (!kind.elsewhere) return { sample, labelSets: inPools(pools) };
      const { spec } = sample.pod;
      const keys = nodeRequirements(spec).map(({ key }) => key);
      // If it runs in a pool whose nodes are launched without a label that it tests, something adds that label later.
      const lateKeysIn = (pool: string): string[] =>
        kind.inPool.has(pool) ? keys.filter((key) => !isSetAtLaunch(pool, key)) : [];
      const selected = [...groupBy(pools, (pool) => lateKeysIn(pool).join()).values()].map((alike) => {
        const late = lateKeysIn(alike[0] ?? "");
        const passing = (requirement: Requirement): Bitset =>
          late.includes(requirement.key) ? labelSets.all : labelSets.possiblyMatching(requirement);
        return labelSets.common([inPools(alike), selectedLabelSets(labelSets, spec, passing)]);
      });
      return {
        sample,
        labelSets: labelSets.common([toleratedLabelSets(labelSets, spec, "hard"), selected.reduce(union)]),
      };
    });
  }

  /** Calls `reserve` with what DaemonSets will ask of an existing node beyond what their pods hold there. */
  forEachOwed(labelSets: LabelSets, stateNodes: StateNode[], reserve: (id: number, owed: Resources) => void): void {
    for (const { pod, running, inPool, elsewhere, latest, rolledOut } of this.kinds) {
      if (!elsewhere || !latest) continue;
      const where = labelSets.common([
        toleratedLabelSets(labelSets, pod.spec, "hard"),
        selectedLabelSets(labelSets, pod.spec),
      ]);
      const present = new Map<StateNode, Resources>();
      for (const { node, sample } of running) present.set(node, sample.held);
      stateNodes.forEach((node, id) => {
        if (!has(where, id)) return;
        const held = present.get(node);
        if (!held) return reserve(id, node.initialized ? latest : (inPool.get(node.nodePool) ?? elsewhere));
        for (const name in rolledOut) {
          const growth = (rolledOut[name] ?? 0) - (held[name] ?? 0);
          if (growth > 0) reserve(id, { [name]: growth });
        }
      });
    }
  }
}
