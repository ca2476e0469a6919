// What each pod's volumes ask of a node, and how many volumes a node can attach.
import type { Cluster } from "../../cluster/cluster.js";
import { INSTANCE_TYPE_LABEL, REGION_LABEL, ZONE_LABEL } from "../../cluster/labels.js";
import { isActive, isFinished } from "../../cluster/pod-roles.js";
import { claimNameOf, type Pod, type PodVolume } from "../../cluster/pod.js";
import type { NodeSelectorTerm, Requirement } from "../../cluster/selector.js";
import {
  csiDriverOf,
  type CsiNode,
  inTreeDriverOf,
  type PersistentVolume,
  SELECTED_NODE_ANNOTATION,
  type StorageClass,
  type VolumeClaim,
} from "../../cluster/storage.js";
import { copyWith } from "../../collections/copy-with.js";
import { memo } from "../../collections/memo.js";
import type { NotModelled } from "../constraints/causes.js";
import { stableKey } from "./label-sets.js";
import type { StateNode } from "./state-nodes.js";

export interface Volume {
  /** `namespace/name` of the claim. */
  readonly claim: string;
  readonly driver?: string;
  /** Where it can be reached from. None means anywhere. */
  readonly terms: NodeSelectorTerm[];
  /** What its zone and region labels ask besides. */
  readonly zones?: Requirement[];
  /** Several pods use it, and a node attaches it once for all of them. */
  readonly shared?: boolean;
  /** Why drover cannot tell that a successor would get it. */
  readonly notModelled?: NotModelled;
}

interface ClaimInUse {
  object: VolumeClaim;
  /** The unfinished pods that mount it. */
  users: Pod[];
}

const NO_VOLUMES: readonly Volume[] = [];
const NO_PROVISIONER = "kubernetes.io/no-provisioner";

function unknown(claim: string, notModelled: NotModelled): Volume {
  return { claim, terms: [], notModelled };
}

/** A regional disk joins its zones with `__`. */
function zonesOf({ metadata: { labels } }: PersistentVolume): Requirement[] | undefined {
  return Object.entries(labels ?? {})
    .filter(([key]) => stableKey(key) === ZONE_LABEL || stableKey(key) === REGION_LABEL)
    .map(([key, value]) => ({ key, operator: "In", values: value.split("__") }));
}

function provisionedBy(claim: string, { provisioner, allowedTopologies = [] }: StorageClass): Volume {
  const terms = allowedTopologies.map(({ matchLabelExpressions = [] }) => ({
    matchExpressions: matchLabelExpressions.map(({ key, values }) => ({ key, operator: "In" as const, values })),
  }));
  return { claim, driver: provisioner && csiDriverOf(provisioner), terms };
}

export class Storage {
  /** Those that some CSINode lists. */
  readonly drivers = new Set<string>();
  /** By namespace, then by name. */
  private readonly claims = new Map<string, Map<string, ClaimInUse>>();
  private readonly volumes = new Map<string | undefined, PersistentVolume>();
  private readonly classes: Map<string | undefined, StorageClass>;
  private readonly csiNodes: Map<string, CsiNode>;
  /** By driver, then by instance type; under `undefined`, of all types. */
  private readonly lowestLimits = new Map<string, Map<string | undefined, number>>();

  constructor(cluster: Cluster, stateNodes: StateNode[]) {
    const newIndex = (): Map<string, ClaimInUse> => new Map();
    for (const object of cluster.volumeClaims)
      memo(this.claims, object.metadata.namespace, newIndex).set(object.metadata.name, { object, users: [] });
    for (const volume of cluster.volumes) this.volumes.set(volume.metadata.name, volume);
    this.classes = new Map(cluster.storageClasses.map((each) => [each.metadata.name, each]));
    this.csiNodes = new Map(cluster.csiNodes.map((csiNode) => [csiNode.metadata.name, csiNode]));
    for (const pod of this.claims.size > 0 ? cluster.pods : []) {
      if (!pod.spec.volumes || isFinished(pod)) continue;
      for (const { persistentVolumeClaim: used } of pod.spec.volumes)
        if (used) this.claimOf(pod, used.claimName)?.users.push(pod);
    }
    const typeOf = new Map(stateNodes.map(({ name, labels }) => [name, labels[INSTANCE_TYPE_LABEL]]));
    for (const { metadata, spec } of cluster.csiNodes) {
      for (const { name, allocatable } of spec?.drivers ?? []) {
        this.drivers.add(name);
        if (allocatable?.count === undefined) continue;
        const lowest = memo(this.lowestLimits, name, () => new Map<string | undefined, number>());
        for (const type of [typeOf.get(metadata.name), undefined])
          lowest.set(type, Math.min(lowest.get(type) ?? Infinity, allocatable.count));
      }
    }
  }

  isLimited(driver: string): boolean {
    return this.lowestLimits.has(driver);
  }

  /** The lowest limit seen on the type, else on any node. */
  limitOfType(driver: string, type: string | undefined): number | undefined {
    const lowest = this.lowestLimits.get(driver);
    return lowest?.get(type) ?? lowest?.get(undefined);
  }

  /** A node that is booting has yet to register its drivers. */
  limitOn(driver: string, { name, labels, initialized }: StateNode): number | undefined {
    const registered = this.csiNodes.get(name)?.spec?.drivers?.find((each) => each.name === driver);
    if (registered || initialized) return registered?.allocatable?.count;
    return this.limitOfType(driver, labels[INSTANCE_TYPE_LABEL]);
  }

  /** kube-scheduler would bind a pod there, whose volume would then never be mounted. */
  lacksDriver(driver: string, { name, initialized }: StateNode): boolean {
    const csiNode = this.csiNodes.get(name);
    return initialized && csiNode !== undefined && !csiNode.spec?.drivers?.some((each) => each.name === driver);
  }

  /** What a new node of the type is expected to register. */
  csiNodeFor(name: string, type: string): CsiNode {
    const drivers = [...this.drivers].map((driver) => ({
      name: driver,
      allocatable: { count: this.limitOfType(driver, type) },
    }));
    return { apiVersion: "storage.k8s.io/v1", kind: "CSINode", metadata: { name }, spec: { drivers } };
  }

  /** The node for which a volume of an unbound pod is being made. kube-scheduler holds the pod's room there. */
  selectedNodeOf(pod: Pod): string | undefined {
    for (const volume of pod.spec.volumes ?? []) {
      const claim = this.claimOf(pod, claimNameOf(pod, volume))?.object;
      const selected = claim?.metadata.annotations?.[SELECTED_NODE_ANNOTATION];
      if (selected && !claim.spec?.volumeName) return selected;
    }
    return undefined;
  }

  /** Each once, as the pod's successor would have them. */
  volumesOf(pod: Pod): readonly Volume[] {
    if (!pod.spec.volumes?.length) return NO_VOLUMES;
    const volumes = pod.spec.volumes.map((volume) => this.volumeOf(pod, volume));
    if (volumes.length === 1) return volumes;
    return volumes.filter(({ claim }, at) => volumes.findIndex((other) => other.claim === claim) === at);
  }

  private claimOf({ metadata }: Pod, name: string): ClaimInUse | undefined {
    return this.claims.get(metadata.namespace)?.get(name);
  }

  private volumeOf(pod: Pod, volume: PodVolume): Volume {
    const name = claimNameOf(pod, volume);
    const claim = `${pod.metadata.namespace}/${name}`;
    const found = this.claimOf(pod, name);
    if (volume.persistentVolumeClaim)
      return found ? this.claimed(pod, claim, found) : unknown(claim, { because: "ClaimMissing", claim });
    if (volume.ephemeral)
      return this.ephemeral(claim, found?.object, volume.ephemeral.volumeClaimTemplate?.spec?.storageClassName);
    const notModelled: NotModelled = { because: "DiskWithoutClaim", volume: volume.name };
    return { claim, driver: inTreeDriverOf(volume), terms: [], notModelled };
  }

  /** It ends with its pod, and the successor gets a new one. The old claim shows which class is the default. */
  private ephemeral(
    claim: string,
    oldClaim: VolumeClaim | undefined,
    className = oldClaim?.spec?.storageClassName,
  ): Volume {
    const storageClass = this.classes.get(className);
    if (!storageClass) return unknown(claim, { because: "ClassMissing", claim });
    const volume = provisionedBy(claim, storageClass);
    const old = this.volumes.get(oldClaim?.spec?.volumeName);
    const isPlacedFirst = storageClass.volumeBindingMode === "Immediate" && old?.spec?.nodeAffinity !== undefined;
    if (!isPlacedFirst && storageClass.provisioner !== NO_PROVISIONER) return volume;
    return { ...volume, notModelled: { because: "ClassDecides", storageClass: storageClass.metadata.name } };
  }

  private claimed(pod: Pod, claim: string, { object: found, users }: ClaimInUse): Volume {
    const { volumeName, storageClassName, accessModes = [] } = found.spec ?? {};
    const others = users.filter(({ metadata }) => metadata.name !== pod.metadata.name);
    const shared = others.length > 0;
    if (!volumeName) {
      const storageClass = this.classes.get(storageClassName);
      if (!storageClass) return unknown(claim, { because: "ClassMissing", claim });
      return copyWith(provisionedBy(claim, storageClass), { shared });
    }
    const volume = this.volumes.get(volumeName);
    if (!volume) return unknown(claim, { because: "VolumeMissing", volume: volumeName });
    const driver = volume.spec?.csi?.driver ?? inTreeDriverOf(volume.spec);
    const terms = volume.spec?.nodeAffinity?.required?.nodeSelectorTerms ?? [];

    let notModelled: NotModelled | undefined;
    const neighbour = others.find((other) => isActive(other) && other.spec.nodeName === pod.spec.nodeName);
    const isOfOneNode = driver !== undefined && accessModes.length === 1 && accessModes[0] === "ReadWriteOnce";
    if (found.metadata.deletionTimestamp) notModelled = { because: "ClaimDeleting", claim };
    else if (neighbour && isOfOneNode && pod.spec.nodeName)
      notModelled = { because: "SharedClaim", claim, pod: neighbour.metadata.name };
    return { claim, driver, terms, zones: volume.metadata.labels && zonesOf(volume), shared, notModelled };
  }
}
