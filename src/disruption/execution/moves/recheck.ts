// The checks before an eviction can take seconds, in which a workload may lose pods. So it is read once more at the end.
import { isReady } from "../../../cluster/pod-roles.js";
import { memo } from "../../../collections/memo.js";
import type { MoveUnderWay } from "../../ledger/move-schema.js";
import { availableBefore } from "../../ledger/short-workloads.js";
import type { StepContext } from "../context.js";
import type { LivePod } from "../reads.js";
import { whyNoneToSpare } from "./clearance.js";
import { nextAction } from "./next-action.js";
import { readReplicas, type Replicas } from "./replicas.js";

/** The function that it gives reads each owner once. Where it says no, the next run finds out what to do instead. */
export function recheckingWorkloads(context: StepContext): (move: MoveUnderWay, pod: LivePod) => Promise<boolean> {
  const { kube, limits, short, now } = context;
  const read = new Map<string, Promise<Replicas>>();
  return async (move, pod) => {
    const { stage, owner } = move.underWay;
    if (stage === "Chosen" && (move.how === "start-first" || !isReady(pod))) return true;
    const replicas = await memo(read, owner.uid, () => readReplicas(kube, pod.metadata.namespace, owner));
    if (stage === "Chosen") return !whyNoneToSpare(replicas, false, now(), availableBefore(short, owner.uid, now()));
    return nextAction(move, { replicas, limits, now: now(), hasReplacements: false }).do === "evict";
  };
}
