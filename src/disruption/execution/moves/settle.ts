// Ends a move that will not be finished. It needs neither the ledger nor Redis.
import { isDoNotDisrupt } from "../../../cluster/eviction.js";
import { DO_NOT_DISRUPT_ANNOTATION } from "../../../cluster/labels.js";
import { isActive, isDetached, isReady, podKey } from "../../../cluster/pod-roles.js";
import type { KubeClient } from "../../../kube/client.js";
import { getPod, type LivePod } from "../reads.js";
import { refusalOf } from "../refusals.js";
import { evict, isUnchanged, reattach } from "./pod-writes.js";
import { ownerOf, readReplicas, type Replicas } from "./replicas.js";
import { type Before, havingServed, isCovered, isNeededByRollout } from "./successors.js";

export type Settled = { pod: string } & ({ was: "reattached" | "evicted" } | { was: "left"; because: string });

/** Undefined once it has been evicted or given back. */
export async function getDetachedPod(kube: KubeClient, key: string, uid: string): Promise<LivePod | undefined> {
  const pod = await getPod(kube, key);
  return pod?.metadata.uid === uid && isActive(pod) && isDetached(pod) ? pod : undefined;
}

const UNRECORDED: Before = { wasReady: true };

const hasAllReady = ({ wanted, pods }: Replicas): boolean => !!wanted && pods.filter(isReady).length >= wanted;

/**
 * A pod whose successor is ready is evicted, and waits until it can be: given back, it would make the ReplicaSet delete
 * a ready pod of its own choice, with no regard to a PodDisruptionBudget or to `minReadySeconds`.
 */
export async function settleDetached(
  kube: KubeClient,
  pod: LivePod,
  now: Date,
  noted: Before = UNRECORDED,
): Promise<Settled> {
  const left = (because: string): Settled => ({ pod: podKey(pod), was: "left", because });
  const owner = ownerOf(pod);
  const replicas = owner && (await readReplicas(kube, pod.metadata.namespace, owner));
  const before = havingServed(pod, noted);
  const isSurplus = replicas && isCovered(replicas, before, now);
  if (isSurplus && isNeededByRollout(replicas, before, now))
    return left("its Deployment's rollout is short of ready pods");
  if (replicas && !isSurplus && hasAllReady(replicas))
    return left("its successor is ready, but does not count as available yet");
  const goes = isSurplus && replicas.wanted;
  if (goes && isDoNotDisrupt(pod, now)) return left(`it has the "${DO_NOT_DISRUPT_ANNOTATION}" annotation`);
  if (goes && !(await isUnchanged(kube, pod))) return left("it has just changed");
  const refusal = await refusalOf(goes ? evict(kube, pod, true) : reattach(kube, pod));
  return refusal ? left(refusal.message) : { pod: podKey(pod), was: goes ? "evicted" : "reattached" };
}
