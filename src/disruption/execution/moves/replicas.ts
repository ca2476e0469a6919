// A pod's owner with all of its pods, read afresh.
import type { Condition } from "../../../cluster/conditions.js";
import { TEMPLATE_HASH_LABEL } from "../../../cluster/labels.js";
import { controllerOf, isActive, isDetached } from "../../../cluster/pod-roles.js";
import type { Pod } from "../../../cluster/pod.js";
import type { LabelSelector } from "../../../cluster/selector.js";
import { compareText } from "../../../collections/order.js";
import { hasStatus } from "../../../kube/api-error.js";
import type { KubeClient } from "../../../kube/client.js";
import { KINDS } from "../../../kube/kinds.js";
import type { Owner } from "../../ledger/move-schema.js";
import { type LivePod, unlessForbidden } from "../reads.js";
import { type Owned, readRollout, type Rollout } from "./rollout.js";
import { hasPodsToDelete, type StatefulSet } from "./stateful-set.js";

export interface Replicas {
  /** How many pods the owner wants: 0 once it has gone. Undefined for an owner that drover cannot read. */
  wanted?: number;
  /** Its controller has not finished with the latest change, and may be about to delete pods. */
  isChanging: boolean;
  minReadyMs: number;
  /** Those that it controls, terminating and finished ones too. */
  pods: LivePod[];
  detached: LivePod[];
  /** Read only while a pod is detached. */
  rollout?: Rollout;
  /** Why it cannot create a pod, where it says so. */
  failure?: string;
}

export interface Selecting {
  spec: { selector: LabelSelector };
}

interface Controller {
  metadata: Owned["metadata"] & { generation?: number };
  spec: Selecting["spec"] &
    StatefulSet["spec"] & {
      minReadySeconds?: number;
      parallelism?: number;
      completions?: number;
      suspend?: boolean;
    };
  status?: StatefulSet["status"] & { observedGeneration?: number; succeeded?: number; conditions?: Condition[] };
}

const KNOWN_OWNERS = [KINDS.ReplicaSet, KINDS.StatefulSet, KINDS.Job];

/** A detached pod's is the ReplicaSet that it was taken from. */
export function ownerOf(pod: Pod): Owner | undefined {
  const reference = isDetached(pod)
    ? pod.metadata.ownerReferences?.find(({ kind }) => kind === "ReplicaSet")
    : controllerOf(pod);
  if (!reference) return undefined;
  const { apiVersion = "", kind, name, uid = "" } = reference;
  return { apiVersion, kind, name, uid };
}

/** Without the template hash, so that it also finds detached pods. */
export function selectorText({ matchLabels = {}, matchExpressions = [] }: LabelSelector): string {
  const equalities = Object.entries(matchLabels).filter(([key]) => key !== TEMPLATE_HASH_LABEL);
  const sets = matchExpressions.map(({ key, operator, values = [] }) => {
    if (operator === "Exists") return key;
    return operator === "DoesNotExist" ? `!${key}` : `${key} ${operator.toLowerCase()} (${values.join()})`;
  });
  return [...equalities.map(([key, value]) => `${key}=${value}`), ...sets].join();
}

const holding = ({ status }: Controller, ...types: string[]): Condition | undefined =>
  status?.conditions?.find((condition) => types.includes(condition.type) && condition.status === "True");

function wantedBy(controller: Controller, kind: string): number {
  const { metadata, spec, status } = controller;
  if (metadata.deletionTimestamp) return 0;
  if (kind !== "Job") return spec.replicas ?? 1;
  if (spec.suspend || holding(controller, "Complete", "Failed", "FailureTarget")) return 0;
  return Math.min(spec.parallelism ?? 1, (spec.completions ?? Infinity) - (status?.succeeded ?? 0));
}

async function readController(
  kube: KubeClient,
  namespace: string,
  owner: Owner,
): Promise<Controller | "gone" | "unknown"> {
  const kind = KNOWN_OWNERS.find((known) => known.apiVersion === owner.apiVersion && known.kind === owner.kind);
  if (!kind) return "unknown";
  try {
    const controller = await kube.get<Controller>({ kind, namespace, name: owner.name });
    return controller?.metadata.uid === owner.uid ? controller : "gone";
  } catch (error) {
    if (hasStatus(error, 403)) return "unknown";
    throw error;
  }
}

export async function readReplicas(kube: KubeClient, namespace: string, owner: Owner): Promise<Replicas> {
  const controller = await readController(kube, namespace, owner);
  const labelSelector = typeof controller === "object" ? selectorText(controller.spec.selector) : undefined;
  const listed = await kube.list<LivePod>({ kind: KINDS.Pod, namespace }, { labelSelector });
  const own = listed.filter((pod) => ownerOf(pod)?.uid === owner.uid);
  const pods = { pods: own.filter((pod) => !isDetached(pod)), detached: own.filter(isDetached) };
  if (typeof controller !== "object") {
    return { ...pods, wanted: controller === "gone" ? 0 : undefined, isChanging: false, minReadyMs: 0 };
  }
  const { metadata, spec, status } = controller;
  const wanted = wantedBy(controller, owner.kind);
  const isBehind = owner.kind !== "Job" && (status?.observedGeneration ?? 0) < (metadata.generation ?? 0);
  return {
    ...pods,
    wanted,
    rollout: pods.detached.some(isActive)
      ? await readRollout(kube, { namespace, labelSelector, listed }, controller, wanted)
      : undefined,
    isChanging: isBehind || (owner.kind === "StatefulSet" && hasPodsToDelete(controller, pods.pods)),
    minReadyMs: 1000 * (spec.minReadySeconds ?? 0),
    failure: holding(controller, "ReplicaFailure")?.message,
  };
}

/** Only a ReplicaSet has a condition for it. Other controllers publish an event. */
export async function readLastFailure(kube: KubeClient, namespace: string, owner: Owner): Promise<string | undefined> {
  const fieldSelector = `involvedObject.uid=${owner.uid},type=Warning`;
  const events = await unlessForbidden(
    kube.list<{ message?: string; lastTimestamp?: string | null }>({ kind: KINDS.Event, namespace }, { fieldSelector }),
  );
  return events?.sort((a, b) => compareText(a.lastTimestamp ?? "", b.lastTimestamp ?? "")).at(-1)?.message;
}
