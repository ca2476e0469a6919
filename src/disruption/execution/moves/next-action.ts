// What a move that is under way calls for, given its owner's pods as they are now.
import { findCondition } from "../../../cluster/conditions.js";
import { formatDuration } from "../../../cluster/duration.js";
import { isActive, isReady } from "../../../cluster/pod-roles.js";
import type { MoveUnderWay, UnderWay } from "../../ledger/move-schema.js";
import { abort, type Halt, type Limits } from "../context.js";
import type { LivePod } from "../reads.js";
import type { Replicas } from "./replicas.js";
import { havingServed, isCovered, isNeededByRollout, newPods } from "./successors.js";

export type Action =
  /** Detach it or evict it, if the checks allow. */
  | { do: "disturb"; pod: LivePod }
  | { do: "evict"; pod: LivePod }
  | { do: "reattach"; pod: LivePod }
  | { do: "enter"; stage: UnderWay["stage"] }
  | { do: "start over" }
  /** `wasEvicted`: by a worker that stopped before it could say so. */
  | { do: "finish"; wasEvicted: boolean }
  | { do: "halt"; halt: Halt; successorIs?: "absent" | "unschedulable" };

export interface Circumstances {
  replicas: Replicas;
  limits: Pick<Limits, "evictionTimeout" | "successorTimeout" | "readinessTimeout">;
  now: Date;
  /** Replacements may be tainted shut, so an unschedulable successor has a second chance once they are opened. */
  hasReplacements: boolean;
}

const isUnschedulable = (pod: LivePod): boolean =>
  !pod.spec.nodeName && findCondition(pod, "PodScheduled")?.reason === "Unschedulable";

const quoting = (cause: string | undefined): string => (cause ? `: ${cause}` : "");

const waitedMs = ({ underWay }: MoveUnderWay, now: Date): number => now.getTime() - Date.parse(underWay.since);

const waitFor = (why: string): Action => ({ do: "halt", halt: { wait: why } });

function awaitSuccessor(move: MoveUnderWay, { replicas, limits, now, hasReplacements }: Circumstances): Action {
  const { pod, from, underWay } = move;
  const waited = waitedMs(move, now);
  const made = newPods(replicas, underWay.siblings);
  // Once the successor is bound, a pod that is missing or has no node is a scale-up's, or another move's.
  const isBound = made.some(({ metadata }) => metadata.name === underWay.successor?.name);
  const stranded = isBound ? undefined : made.find(isUnschedulable);
  if (stranded) {
    // Karpenter would launch a node for it within seconds. While the old pod serves, giving up costs nothing.
    const isFinal = underWay.stage !== "Vacated" && (underWay.steered || !hasReplacements);
    const message = `the successor of ${pod} has no node${quoting(findCondition(stranded, "PodScheduled")?.message)}`;
    const halt = isFinal || waited >= limits.successorTimeout ? abort("PodStranded", message, from) : { wait: message };
    return { do: "halt", halt, successorIs: "unschedulable" };
  }
  const { wanted, pods } = replicas;
  if (!isBound && (wanted === undefined ? made.length === 0 : pods.filter(isActive).length < wanted)) {
    if (waited < limits.successorTimeout) return waitFor(`${pod} has no successor yet${quoting(replicas.failure)}`);
    const message = `${pod} has no successor after ${formatDuration(limits.successorTimeout)}`;
    return { do: "halt", halt: abort("PodStranded", message, from), successorIs: "absent" };
  }
  if (waited < limits.readinessTimeout) return waitFor(`the successor of ${pod} is not ready yet`);
  const late = made.find((other) => !isReady(other));
  const condition = late && findCondition(late, late.spec.nodeName ? "Ready" : "PodScheduled");
  const subject = made.length > 0 && !late ? `the workload of ${pod}` : `the successor of ${pod}`;
  const message = `${subject} is not ready after ${formatDuration(limits.readinessTimeout)}`;
  return { do: "halt", halt: abort("SuccessorNotReady", message + quoting(condition?.message), from) };
}

/** Each stage has a time of its own, so a successor that is ready on and off would otherwise hold the node for ever. */
function afterLosingCover({ pod, from, underWay }: MoveUnderWay, { limits, now }: Circumstances): Action {
  const waited = now.getTime() - Date.parse(underWay.detachedAt ?? underWay.since);
  if (waited < limits.readinessTimeout) return { do: "enter", stage: "Detached" };
  const message = `the successor of ${pod} has not stayed ready after ${formatDuration(limits.readinessTimeout)}`;
  return { do: "halt", halt: abort("SuccessorNotReady", message, from) };
}

function whileDetached(move: MoveUnderWay, circumstances: Circumstances): Action {
  const { replicas, now } = circumstances;
  const { uid, stage } = move.underWay;
  const isIt = (pod: LivePod): boolean => pod.metadata.uid === uid && isActive(pod);
  if (replicas.pods.some(isIt)) return { do: "start over" };
  const pod = replicas.detached.find(isIt);
  if (!pod) {
    if (!isCovered(replicas, move.underWay, now)) return { do: "enter", stage: "Vacated" };
    return { do: "finish", wasEvicted: replicas.wanted !== 0 };
  }
  const before = havingServed(pod, move.underWay);
  if (!isNeededByRollout(replicas, before, now)) {
    // Its owner then ends it as it ended the others, which no PodDisruptionBudget can hold up.
    if (replicas.wanted === 0) return { do: "reattach", pod };
    if (isCovered(replicas, before, now)) return { do: "evict", pod };
  }
  return stage === "Covered" ? afterLosingCover(move, circumstances) : awaitSuccessor(move, circumstances);
}

function whileTerminating(move: MoveUnderWay, { replicas, limits, now }: Circumstances): Action {
  const { pod, from, underWay } = move;
  const old = replicas.pods.find(({ metadata }) => metadata.uid === underWay.uid);
  // Until the pod has gone it keeps its room and its share of a quota, and a StatefulSet makes no other.
  if (!old || underWay.successor) return { do: "enter", stage: "Vacated" };
  if (waitedMs(move, now) < limits.evictionTimeout) return waitFor(`${pod} is terminating`);
  const { finalizers = [] } = old.metadata;
  const cause =
    finalizers.length > 0
      ? `it has the finalizers ${finalizers.join(", ")}`
      : `its grace period is ${old.spec.terminationGracePeriodSeconds}s`;
  const message = `${pod} is still terminating after ${formatDuration(limits.evictionTimeout)}, and has no successor on a node: ${cause}`;
  return { do: "halt", halt: abort("PodStranded", message, from) };
}

export function nextAction(move: MoveUnderWay, circumstances: Circumstances): Action {
  const { replicas, now } = circumstances;
  const { stage, uid } = move.underWay;
  if (stage === "Detached" || stage === "Covered") return whileDetached(move, circumstances);
  if (stage === "Chosen") {
    // A worker may have touched the pod and stopped before it could say so.
    if (replicas.detached.some(({ metadata }) => metadata.uid === uid)) return { do: "enter", stage: "Detached" };
    const pod = replicas.pods.find(({ metadata }) => metadata.uid === uid);
    if (pod && isActive(pod)) return { do: "disturb", pod };
    return move.how === "start-first" ? { do: "start over" } : { do: "enter", stage: "Evicted" };
  }
  if (isCovered(replicas, move.underWay, now)) return { do: "finish", wasEvicted: false };
  return stage === "Evicted" ? whileTerminating(move, circumstances) : awaitSuccessor(move, circumstances);
}
