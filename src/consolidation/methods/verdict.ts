import { findCondition } from "../../cluster/conditions.js";
import {
  CAPACITY_TYPE_LABEL,
  CONSOLIDATABLE_CONDITION,
  INSTANCE_TYPE_LABEL,
  ZONE_LABEL,
} from "../../cluster/labels.js";
import { podKey } from "../../cluster/pod-roles.js";
import { count, perHour, someOf } from "../../format/wording.js";
import { CPU, MEMORY } from "../../scheduling/model/dimensions.js";
import type { LaunchOption } from "../../scheduling/model/launch-options.js";
import type { NodeVerdict } from "../plan.js";
import { messageOf, stageOf } from "../reasons.js";
import { type Blocker, blockersOf } from "../rules/index.js";
import type { Candidate } from "../state/candidates.js";
import { lostPods } from "../state/pods-where.js";
import type { RoundState } from "../state/round-state.js";

const MOST_OBJECTS_NAMED = 5;

/** What becomes of a node taken alone. `detail` has the figures behind it, short enough for an event. */
export type Verdict = { simulated?: true; detail?: string } & (
  | { verdict: "keep"; blocker: Blocker }
  | { verdict: "delete" }
  | { verdict: "replace"; option: LaunchOption }
  | { verdict: "unreached" }
);

export interface Screening {
  /** Nothing but a budget or a simulation can keep it. */
  eligible: boolean;
  /** Absent where it takes a simulation. */
  outcome?: Verdict;
}

export function screen(state: RoundState, candidate: Candidate): Screening {
  const blocker = blockersOf(state, candidate, "planning").next().value;
  if (blocker) return { eligible: stageOf(blocker.reason).isCandidate, outcome: { verdict: "keep", blocker } };
  return candidate.reason === "Empty" ? { eligible: true, outcome: { verdict: "delete" } } : { eligible: true };
}

export function describeOffer({ offering, poolType }: LaunchOption): string {
  return `${offering.capacityType} ${poolType.type.name} at ${perHour(offering.price)}`;
}

/** What could be done with a node that need not stay, to follow "Can" or "it can". */
export function describeRemoval(state: RoundState, candidate: Candidate, option?: LaunchOption): string {
  const lost = lostPods(candidate.reschedulablePods, state).map(podKey);
  const loss = lost.length > 0 ? `; ${someOf(lost)} would be lost, for lack of a controller` : "";
  if (option)
    return `be replaced by ${describeOffer(option)}, saving ${perHour(candidate.price - option.offering.price)}${loss}`;
  if (candidate.reason === "Empty") return `be deleted, since it is empty${loss}`;
  const moving = candidate.podsToMove.length - lost.length;
  return `be deleted${moving > 0 ? `: other nodes have room for its ${count(moving, "pod")}` : ""}${loss}`;
}

function describeVerdict(state: RoundState, candidate: Candidate, outcome: Verdict): string {
  if (outcome.verdict === "unreached") return "single-node consolidation did not reach this node";
  if (outcome.verdict === "keep") return messageOf(outcome.blocker);
  if (candidate.reason === "Empty") return "Node is empty";
  return `Can ${describeRemoval(state, candidate, outcome.verdict === "replace" ? outcome.option : undefined)}`;
}

/** Marking leaves an exempt NodeClaim with whatever condition it has, Karpenter's or ours. */
function isConsolidatable({ marking, claim }: Candidate): boolean {
  if (marking.consolidatable || marking.because !== "Exempt") return marking.consolidatable;
  return ["Consolidatable", CONSOLIDATABLE_CONDITION].some((type) => findCondition(claim, type)?.status === "True");
}

export function verdictOf(state: RoundState, candidate: Candidate, outcome: Verdict): NodeVerdict {
  const { stateNode, claim, nodeInfo, podInfos } = candidate;
  let [cpu, memory] = [0, 0];
  for (const { group } of podInfos) {
    cpu += group.requests[CPU] ?? 0;
    memory += group.requests[MEMORY] ?? 0;
  }
  const share = (requested: number, dimension: number): number =>
    Math.min(1, Math.round((requested / (nodeInfo.allocatable[dimension] || Infinity)) * 1000) / 1000);
  const blocker = outcome.verdict === "keep" ? outcome.blocker : undefined;
  return {
    name: stateNode.node ? stateNode.name : null,
    nodeClaim: claim.metadata.name,
    nodePool: stateNode.nodePool ?? null,
    instanceType: stateNode.labels[INSTANCE_TYPE_LABEL] ?? null,
    zone: stateNode.labels[ZONE_LABEL] ?? null,
    capacityType: stateNode.labels[CAPACITY_TYPE_LABEL] ?? null,
    price: candidate.isPriced ? candidate.price : null,
    pods: candidate.reschedulablePods.length,
    requested: { cpu: share(cpu, CPU), memory: share(memory, MEMORY) },
    empty: candidate.reason === "Empty",
    consolidatable: isConsolidatable(candidate),
    verdict: outcome.verdict === "unreached" ? "keep" : outcome.verdict,
    reason: outcome.verdict === "unreached" ? "NotEvaluated" : (blocker?.reason ?? null),
    blockedBy: blocker?.objects.slice(0, MOST_OBJECTS_NAMED) ?? [],
    message: `${outcome.simulated ? "single: " : ""}${describeVerdict(state, candidate, outcome)}`,
    detail: outcome.detail ?? null,
    replacementPrice: outcome.verdict === "replace" ? outcome.option.offering.price : null,
  };
}
