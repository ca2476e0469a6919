// Whether a pod has been made up for. Unless it was steered, nothing links a pod to its successor, so pods are counted.
import { findCondition } from "../../../cluster/conditions.js";
import { isActive, isReady } from "../../../cluster/pod-roles.js";
import { predecessorUidOf } from "../../../steering/successors.js";
import type { MoveUnderWay, Siblings } from "../../ledger/move-schema.js";
import type { LivePod } from "../reads.js";
import type { Replicas } from "./replicas.js";

/** It keeps the ledger small. A move waits for any beyond these. */
const MAX_UNREADY_NOTED = 50;

const shortUid = ({ metadata }: LivePod): string => metadata.uid.slice(0, 8);
const createdAt = ({ metadata }: LivePod): string => metadata.creationTimestamp;

/** Ready for the owner's `minReadySeconds`, as its controller counts. */
function isAvailable(pod: LivePod, { minReadyMs }: Replicas, now: Date): boolean {
  if (!isReady(pod)) return false;
  const readyAt = Date.parse(findCondition(pod, "Ready")?.lastTransitionTime ?? "");
  return minReadyMs === 0 || readyAt + minReadyMs <= now.getTime();
}

const countAvailable = (replicas: Replicas, now: Date): number =>
  replicas.pods.filter((pod) => isAvailable(pod, replicas, now)).length;

/** To be taken before the pod is touched. */
export function noteSiblings(pod: LivePod, replicas: Replicas, now: Date): Siblings {
  const { pods } = replicas;
  const newestAt = pods.map(createdAt).reduce((a, b) => (a > b ? a : b), createdAt(pod));
  const unready = pods.filter((other) => isActive(other) && !isAvailable(other, replicas, now));
  return {
    newestAt,
    newest: pods.filter((other) => createdAt(other) === newestAt).map(shortUid),
    unready: unready.slice(0, MAX_UNREADY_NOTED).map(shortUid),
    available: countAvailable(replicas, now),
  };
}

/** The pods that the owner has made since. One that has run to its end counts. */
export function newPods({ pods }: Replicas, before: Siblings): LivePod[] {
  return pods.filter(
    (pod) =>
      (isActive(pod) || pod.status?.phase === "Succeeded") &&
      createdAt(pod) >= before.newestAt &&
      !before.newest.includes(shortUid(pod)),
  );
}

/** How many pods the workload is short of, as far as can be told. */
export function shortfallOf(replicas: Replicas, now: Date, availableBefore = 0): number {
  const present = replicas.pods.filter(({ status }) => status?.phase !== "Succeeded" && status?.phase !== "Failed");
  const wanted = replicas.wanted ?? Math.max(present.length, availableBefore);
  return Math.max(0, wanted - countAvailable(replicas, now));
}

/** What was noted of a pod before it was touched. */
export interface Before {
  wasReady: boolean;
  siblings?: Siblings;
}

/** A detached pod that has served at any time counts as serving: a probe that fails now may pass in a moment. */
export function havingServed(pod: LivePod, { wasReady, siblings }: Before): Before {
  return { wasReady: wasReady || isReady(pod), siblings };
}

/**
 * Whether the owner does as well without the pod as it did with it. The pod must already be detached or evicted.
 * One that was not ready gave no service, so its successor need only have a node.
 */
export function isCovered(replicas: Replicas, { wasReady, siblings }: Before, now: Date): boolean {
  const { wanted, pods, isChanging } = replicas;
  const serves = (other: LivePod): boolean =>
    wasReady ? isAvailable(other, replicas, now) : other.spec.nodeName !== undefined;
  if (wanted === undefined) {
    const made = siblings ? newPods(replicas, siblings) : [];
    return made.some((other) => serves(other) || other.status?.phase === "Succeeded");
  }
  const counted = pods.filter(
    (other) => isActive(other) && (serves(other) || siblings?.unready.includes(shortUid(other))),
  );
  // A scale-down may delete the successor and spare a pod that never was ready, which must not pass for cover.
  const isAsAvailable = !wasReady || countAvailable(replicas, now) >= Math.min(wanted, siblings?.available ?? wanted);
  return wanted === 0 || (!isChanging && counted.length >= wanted && isAsAvailable);
}

/**
 * Whether the Deployment would fall short without a detached pod that its ReplicaSet no longer wants. A rollout that
 * overtakes another deletes the unready pods of the oldest ReplicaSet first, and with them the pod's successor.
 */
export function isNeededByRollout(replicas: Replicas, { wasReady, siblings }: Before, now: Date): boolean {
  const { rollout, pods } = replicas;
  if (!rollout || !wasReady) return false;
  const available = countAvailable({ ...replicas, pods: [...pods, ...rollout.pods] }, now);
  return available < Math.min(rollout.leastAvailable, siblings?.available ?? Infinity);
}

/**
 * For the moves of one owner whose successors are not yet known to be bound. The webhook's label decides, and the other
 * new pods are shared out, each first to a move that was planned to its node.
 */
export function pairSuccessors(
  moves: MoveUnderWay[],
  replicas: Replicas,
  plannedNode: (move: MoveUnderWay) => string | undefined,
): Map<MoveUnderWay, LivePod> {
  const taken = new Set(moves.map(({ underWay }) => underWay.successor?.name));
  const open = moves.filter(({ underWay }) => underWay.stage !== "Chosen" && !underWay.successor);
  const pairs = new Map<MoveUnderWay, LivePod>();
  const ways: ((move: MoveUnderWay, pod: LivePod) => boolean)[] = [
    (move, pod) => predecessorUidOf(pod) === move.underWay.uid,
    (move, pod) => predecessorUidOf(pod) === undefined && pod.spec.nodeName === plannedNode(move),
    (_, pod) => predecessorUidOf(pod) === undefined,
  ];
  for (const belongs of ways) {
    for (const move of open.filter((each) => !pairs.has(each))) {
      const made = newPods(replicas, move.underWay.siblings);
      const successor = made.find((pod) => !taken.has(pod.metadata.name) && belongs(move, pod));
      if (!successor) continue;
      pairs.set(move, successor);
      taken.add(successor.metadata.name);
    }
  }
  return pairs;
}
