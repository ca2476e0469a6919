// What a Deployment has beside the ReplicaSet of a pod that is being moved, while that one holds only some of its replicas.
import { controllerOf } from "../../../cluster/pod-roles.js";
import type { KubeClient } from "../../../kube/client.js";
import { KINDS } from "../../../kube/kinds.js";
import { type LivePod, unlessForbidden } from "../reads.js";

export interface Rollout {
  /** The Deployment's replicas, less its `maxUnavailable`. */
  leastAvailable: number;
  /** Those of its other ReplicaSets. */
  pods: LivePod[];
}

export interface Owned {
  metadata: {
    uid: string;
    deletionTimestamp?: string;
    ownerReferences?: { kind: string; name: string; uid: string }[];
  };
}

interface Deployment extends Owned {
  spec: { replicas: number; strategy: { rollingUpdate?: { maxUnavailable: number | string } } };
}

/** As the Deployment controller rounds it. The strategy `Recreate` promises none. */
function leastAvailableOf({ spec: { replicas, strategy } }: Deployment): number {
  const value = strategy.rollingUpdate?.maxUnavailable ?? replicas;
  return replicas - (typeof value === "number" ? value : Math.floor((parseInt(value, 10) * replicas) / 100));
}

/** `listed` are the pods that `labelSelector` finds. Undefined where the ReplicaSet's own pods are enough. */
export async function readRollout(
  kube: KubeClient,
  { namespace, labelSelector, listed }: { namespace: string; labelSelector?: string; listed: LivePod[] },
  { metadata: own }: Owned,
  wanted: number,
): Promise<Rollout | undefined> {
  const owner = own.ownerReferences?.find(({ kind }) => kind === "Deployment");
  if (!owner) return undefined;
  const deployment = await unlessForbidden(
    kube.get<Deployment>({ kind: KINDS.Deployment, namespace, name: owner.name }),
  );
  if (deployment?.metadata.uid !== owner.uid || deployment.metadata.deletionTimestamp) return undefined;
  const leastAvailable = leastAvailableOf(deployment);
  if (leastAvailable <= wanted) return undefined;

  const replicaSets = await kube.list<Owned>({ kind: KINDS.ReplicaSet, namespace }, { labelSelector });
  const others = replicaSets.filter(
    ({ metadata }) => metadata.uid !== own.uid && metadata.ownerReferences?.some(({ uid }) => uid === owner.uid),
  );
  const pods = listed.filter((pod) => others.some(({ metadata }) => metadata.uid === controllerOf(pod)?.uid));
  return { leastAvailable, pods };
}
