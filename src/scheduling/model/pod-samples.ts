// Sorts a cluster's pods into shapes that placement cannot tell apart, and keeps one of each.
import type { Cluster } from "../../cluster/cluster.js";
import { evictionCost } from "../../cluster/eviction.js";
import { controllerOf } from "../../cluster/pod-roles.js";
import type { Container, Pod, PodSpec } from "../../cluster/pod.js";
import { heldRequests, isResizeInfeasible, successorRequests } from "../../cluster/requests.js";
import type { Resources } from "../../cluster/resources.js";
import { copyWith } from "../../collections/copy-with.js";
import { itemAt } from "../../collections/item-at.js";
import { haveSameFields, same } from "../../collections/same.js";
import type { PodTemplate } from "./pod-template.js";

export interface PodSample {
  /** Becomes the id of its shape. */
  readonly id: number;
  readonly pod: Pod;
  readonly template: PodTemplate;
  readonly held: Resources;
  readonly requests: Resources;
}

/** Those that are compared by themselves, or not at all. */
const OWN_IN_SPEC = new Set(["nodeName", "containers", "initContainers", "resources", "overhead", "volumes"]);
const OWN_IN_CONTAINER = new Set(["resources"]);

function differInResourcesAtMost(a: Container[] | undefined, b: Container[] | undefined): boolean {
  if (a === b) return true;
  if (!a || a.length !== b?.length) return false;
  return a.every((container, at) => haveSameFields(container, itemAt(b, at), OWN_IN_CONTAINER));
}

function haveSameOwners(a: Pod, b: Pod): boolean {
  const left = a.metadata.ownerReferences;
  const right = b.metadata.ownerReferences;
  if (left === right) return true;
  if (left?.length !== 1 || right?.length !== 1) return same(left, right);
  return (
    left[0]?.name === right[0]?.name && left[0]?.kind === right[0]?.kind && left[0]?.controller === right[0]?.controller
  );
}

function haveSameTemplate(a: Pod, b: Pod): boolean {
  return (
    a.metadata.namespace === b.metadata.namespace &&
    !a.metadata.deletionTimestamp === !b.metadata.deletionTimestamp &&
    !a.spec.nodeName === !b.spec.nodeName &&
    same(a.metadata.annotations, b.metadata.annotations) &&
    haveSameOwners(a, b) &&
    haveSameFields(a.spec, b.spec, OWN_IN_SPEC) &&
    differInResourcesAtMost(a.spec.containers, b.spec.containers) &&
    differInResourcesAtMost(a.spec.initContainers, b.spec.initContainers)
  );
}

function haveSameResources(a: Pod, b: Pod): boolean {
  return (
    same(a.spec.containers, b.spec.containers) &&
    same(a.spec.initContainers, b.spec.initContainers) &&
    same(a.spec.resources, b.spec.resources) &&
    same(a.spec.overhead, b.spec.overhead) &&
    same(a.status?.containerStatuses, b.status?.containerStatuses) &&
    same(a.status?.initContainerStatuses, b.status?.initContainerStatuses) &&
    isResizeInfeasible(a) === isResizeInfeasible(b)
  );
}

/** A DaemonSet pins each pod to its node by affinity, which matters to nothing but that pod's own placement. */
function unpinned(pod: Pod): Pod {
  const { affinity } = pod.spec;
  if (!affinity?.nodeAffinity) return pod;
  return copyWith(pod, { spec: copyWith(pod.spec, { affinity: { podAntiAffinity: affinity.podAntiAffinity } }) });
}

export class PodSamples {
  readonly list: PodSample[] = [];
  readonly templates: PodTemplate[] = [];
  private readonly lastOfOwner = new Map<string, PodSample>();
  private readonly ownerSpecs = new Map<string, PodSpec | undefined>();

  constructor({ replicaSets, statefulSets }: Pick<Cluster, "replicaSets" | "statefulSets">) {
    for (const { kind, metadata, spec } of [...replicaSets, ...statefulSets])
      this.ownerSpecs.set(`${kind}/${metadata.namespace}/${metadata.name}`, spec?.template?.spec);
  }

  add(pod: Pod, reschedulable: boolean): PodSample {
    return this.addOf(this.addTemplate(pod, reschedulable), pod);
  }

  /** Compares a pod with the last one of its owner only: a miss costs a spare shape, never a wrong one. */
  of(original: Pod, reschedulable: boolean): PodSample {
    const pod = reschedulable ? original : unpinned(original);
    const reference = pod.metadata.ownerReferences?.[0];
    const owner = reference?.uid ?? reference?.name ?? pod.metadata.namespace;
    const last = this.lastOfOwner.get(owner);
    const isSibling = last?.template.reschedulable === reschedulable && haveSameTemplate(last.pod, pod);
    const like = isSibling && haveSameResources(last.pod, pod) ? last : undefined;
    if (like && same(like.pod.metadata.labels, pod.metadata.labels) && same(like.pod.spec.volumes, pod.spec.volumes))
      return like;
    const sample = isSibling ? this.addOf(last.template, pod, like) : this.add(pod, reschedulable);
    this.lastOfOwner.set(owner, sample);
    return sample;
  }

  /** `like` has the same resources. */
  private addOf(template: PodTemplate, pod: Pod, like?: PodSample): PodSample {
    const held = like?.held ?? heldRequests(pod);
    const requests = like?.requests ?? (template.ownerSpec ? successorRequests(pod, template.ownerSpec) : held);
    const sample = { id: this.list.length, pod, template, held, requests };
    this.list.push(sample);
    return sample;
  }

  private addTemplate(pod: Pod, reschedulable: boolean): PodTemplate {
    const { metadata, spec } = pod;
    const ownerSpec = reschedulable && spec.nodeName ? this.ownerSpecOf(pod) : undefined;
    const template = {
      id: this.templates.length,
      sample: pod,
      namespace: metadata.namespace,
      spec,
      ownerSpec,
      reschedulable,
      terminating: metadata.deletionTimestamp !== undefined,
      bound: Boolean(spec.nodeName),
      evictionCost: evictionCost(pod),
    };
    this.templates.push(template);
    return template;
  }

  private ownerSpecOf(pod: Pod): PodSpec | undefined {
    const owner = this.ownerSpecs.size > 0 ? controllerOf(pod) : undefined;
    return owner && this.ownerSpecs.get(`${owner.kind}/${pod.metadata.namespace}/${owner.name}`);
  }
}
