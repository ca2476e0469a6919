import { isActive } from "../../../cluster/pod-roles.js";
import { groupBy } from "../../../collections/memo.js";
import type { KubeClient } from "../../../kube/client.js";
import { listSuccessors, predecessorUidOf, releaseSuccessor } from "../../../steering/successors.js";
import { type MoveUnderWay, namespaceOf } from "../../ledger/move-schema.js";
import type { Abort } from "../../ledger/schema.js";
import type { Outcome, StepContext } from "../context.js";
import { Batch } from "../moves/batch.js";
import { readReplicas } from "../moves/replicas.js";
import { getDetachedPod, settleDetached } from "../moves/settle.js";
import { newPods } from "../moves/successors.js";
import { getNode } from "../reads.js";
import { disposeOfReplacement } from "../replacement-clean-up.js";
import { commandOn, nextBackOff, untaintNode } from "../taints.js";

const NO_FAULT_OF_A_NODE: Abort["reason"][] = ["ConsentWithdrawn", "Released", "Paused"];

function blames({ reason, node }: Abort, name: string): boolean {
  return !NO_FAULT_OF_A_NODE.includes(reason) && (node ?? name) === name;
}

/** An owner that drover can read says how many pods it wants, and a successor that is not ready shows by itself. */
async function isMissingUnseen(kube: KubeClient, move: MoveUnderWay): Promise<boolean> {
  const { uid, owner, siblings } = move.underWay;
  if (move.how !== "evict-first") return false;
  const replicas = await readReplicas(kube, namespaceOf(move), owner);
  const isThere = replicas.pods.some((pod) => pod.metadata.uid === uid && isActive(pod));
  return replicas.wanted === undefined && !isThere && newPods(replicas, siblings).length === 0;
}

/** A detached pod that cannot be settled now is left to the sweep, which tries until it can. */
async function endMoves({ kube, entry, steering, now, fence }: StepContext): Promise<Outcome> {
  const batch = new Batch(entry, now);
  const moves = batch.underWay;
  for (const move of moves) {
    const { uid, owner, steered } = move.underWay;
    if (steered) await steering?.withdraw({ replicaSetUid: owner.uid, predecessorUid: uid });
    const pod = await getDetachedPod(kube, move.pod, uid);
    if (pod) {
      await fence();
      if ((await settleDetached(kube, pod, now(), move.underWay)).was === "evicted") batch.countEviction(move);
    }
    if (await isMissingUnseen(kube, move)) batch.news.withoutSuccessor.push(move);
    batch.amend(move, { underWay: undefined });
  }
  const steered = moves.filter(({ underWay }) => underWay.steered);
  for (const [namespace, own] of groupBy(steered, namespaceOf)) {
    for (const successor of await listSuccessors(kube, namespace)) {
      if (own.some(({ underWay }) => underWay.uid === predecessorUidOf(successor)))
        await releaseSuccessor(kube, successor);
    }
  }
  return batch.outcome();
}

/** Undoing our own writes needs no consent. */
export async function undoCommand(context: StepContext): Promise<Outcome> {
  const { kube, entry, limits, now } = context;
  if (entry.moves.some(({ underWay }) => underWay)) return endMoves(context);
  // Before the taints, since a replacement that cannot launch holds Karpenter up.
  const willComeUp = entry.abort?.reason !== "NeverInitialized";
  for (const { name } of entry.replacements)
    await disposeOfReplacement(kube, name, entry.id, { now: now(), willComeUp });
  for (const candidate of entry.candidates) {
    const node = await getNode(kube, candidate.node);
    if (!node || commandOn(node) !== entry.id) continue;
    const blamed = entry.abort && blames(entry.abort, candidate.node);
    await untaintNode(kube, node, blamed ? nextBackOff(node, limits.abortBackOff, now()) : {});
  }
  return { end: true };
}
