// Whether a chosen pod may be touched now, and how. Room is looked for afterwards, as that takes more reads.
import { isActive, isReady, podKey } from "../../../cluster/pod-roles.js";
import type { Pod } from "../../../cluster/pod.js";
import { matchesSelector } from "../../../cluster/selector.js";
import type { MoveUnderWay } from "../../ledger/move-schema.js";
import type { Abort } from "../../ledger/schema.js";
import { abort } from "../context.js";
import { abortFor, concerns, type Inspection } from "../judge.js";
import type { Replicas } from "./replicas.js";
import { shortfallOf } from "./successors.js";

export type Clearance =
  /** Each way that is allowed, best first. */
  | { ways: ("start-first" | "evict-first")[] }
  /** It may pass by waiting, and otherwise ends the command. */
  | { blocked: { abort: Abort } }
  | { instead: "evict-first" | "with-node" };

const UNWANTED = "is no longer wanted by its owner, which has not ended it";

export function isUnderBudget({ metadata }: Pod, { cluster }: Inspection): boolean {
  return cluster.disruptionBudgets.some(
    (budget) =>
      budget.metadata.namespace === metadata.namespace && matchesSelector(metadata.labels, budget.spec?.selector),
  );
}

/**
 * Why a workload cannot do without a ready pod now, if it cannot. An aborted command may have left it short, and a
 * PodDisruptionBudget that allows more is no reason to repeat that. In a rollout, one ReplicaSet says nothing of the whole.
 */
export function whyNoneToSpare(
  replicas: Replicas,
  isRollingOut: boolean,
  now: Date,
  availableBefore?: number,
): string | undefined {
  if (replicas.wanted === 0) return UNWANTED;
  if (isRollingOut) return "is being rolled out";
  if (replicas.isChanging) return "waits for its workload, which is being scaled or updated";
  const shortfall = shortfallOf(replicas, now, availableBefore);
  const cause = replicas.failure ? `: ${replicas.failure}` : "";
  return shortfall > 0 ? `waits for its workload, which is ${shortfall} short of its ready pods${cause}` : undefined;
}

/** `underWay` are all of the command's moves that have begun. */
export function clearanceOf(
  move: MoveUnderWay,
  underWay: MoveUnderWay[],
  inspection: Inspection,
  replicas: Replicas,
  now: Date,
  availableBefore?: number,
): Clearance {
  const { workloads, pods, passing } = inspection;
  const blocked = (why: string): Clearance => ({ blocked: abort("EvictionBlocked", `${move.pod} ${why}`, move.from) });
  const pod = pods.find((each) => podKey(each) === move.pod && each.metadata.uid === move.underWay.uid);
  if (!pod) return blocked("cannot be read");
  if (replicas.wanted === 0) return blocked(UNWANTED);
  const kind = workloads.moveKindOf(pod);
  if (kind === "with-node" || kind === "lost") return { instead: "with-node" };
  const fault = passing.find((each) => concerns(each, move.pod));
  if (fault) return { blocked: abortFor(fault) };
  const isOwn = ({ metadata }: Pod): boolean => underWay.some((each) => each.underWay.uid === metadata.uid);
  const leftOver = replicas.detached.find((other) => isActive(other) && !isOwn(other));
  if (leftOver) return blocked(`waits for ${podKey(leftOver)}, which an earlier command detached`);

  if (move.how === "start-first") {
    if (kind === "start-first" && !workloads.hasAssumedStrategy(pod)) return { ways: [kind] };
    if (kind === "start-first") return blocked("has lost its Deployment");
    // Its Deployment may surge, so it must not fall short. The rollout will most likely replace the pod anyway.
    if (workloads.startFirstObstacle(pod) === "RolloutUnderWay") return blocked("is being rolled out");
    return { instead: "evict-first" };
  }

  const mayStartFirst = kind === "start-first" && !workloads.hasAssumedStrategy(pod);
  if (workloads.mustStartFirst(pod)) return mayStartFirst ? { ways: ["start-first"] } : blocked("has no ready sibling");
  const why = isReady(pod) ? whyNoneToSpare(replicas, workloads.isRollingOut(pod), now, availableBefore) : undefined;
  if (why) return blocked(why);
  return { ways: mayStartFirst ? ["start-first", "evict-first"] : ["evict-first"] };
}
