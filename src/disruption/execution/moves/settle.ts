// Ends a move that will not be finished. It needs neither the ledger nor Redis.
import { isDoNotDisrupt } from "../../../cluster/eviction.js";
import { DO_NOT_DISRUPT_ANNOTATION } from "../../../cluster/labels.js";
import { isActive, isDetached, isReady, podKey } from "../../../cluster/pod-roles.js";
import type { KubeClient } from "../../../kube/client.js";
import type { Siblings } from "../../ledger/move-schema.js";
import { getPod, type LivePod } from "../reads.js";
import { refusalOf } from "../refusals.js";
import { evict, isUnchanged, reattach } from "./pod-writes.js";
import { ownerOf, readReplicas } from "./replicas.js";
import { isCovered, isNeededByRollout } from "./successors.js";

export type Settled = { pod: string } & ({ was: "reattached" | "evicted" } | { was: "left"; because: string });

/** Undefined once it has been evicted or given back. */
export async function getDetachedPod(kube: KubeClient, key: string, uid: string): Promise<LivePod | undefined> {
  const pod = await getPod(kube, key);
  return pod?.metadata.uid === uid && isActive(pod) && isDetached(pod) ? pod : undefined;
}

/**
 * A pod whose successor is ready is evicted, and waits if that is refused: given back, it would make the ReplicaSet
 * delete a ready pod of its own choice, with no regard to a PodDisruptionBudget.
 */
export async function settleDetached(kube: KubeClient, pod: LivePod, now: Date, siblings?: Siblings): Promise<Settled> {
  const left = (because: string): Settled => ({ pod: podKey(pod), was: "left", because });
  const owner = ownerOf(pod);
  const replicas = owner && (await readReplicas(kube, pod.metadata.namespace, owner));
  const isSurplus = replicas && isCovered(replicas, { wasReady: isReady(pod), siblings }, now);
  if (isSurplus && isNeededByRollout(replicas, pod, siblings, now))
    return left("its Deployment's rollout is short of ready pods");
  const goes = isSurplus && replicas.wanted;
  if (goes && isDoNotDisrupt(pod, now)) return left(`it has the "${DO_NOT_DISRUPT_ANNOTATION}" annotation`);
  if (goes && !(await isUnchanged(kube, pod))) return left("it has just changed");
  const refusal = await refusalOf(goes ? evict(kube, pod, true) : reattach(kube, pod));
  return refusal ? left(refusal.message) : { pod: podKey(pod), was: goes ? "evicted" : "reattached" };
}
