import type { ObjectRef } from "../../cluster/object-ref.js";
import { groupBy } from "../../collections/memo.js";
import { type Candidate, poolRef, PRICE_EPSILON, priceOfAll } from "../state/candidates.js";
import type { RoundState } from "../state/round-state.js";
import { BEFORE_A_COMMAND, defineRule, namesIn } from "./rule.js";

const THRESHOLD = 0.5;

/** The shares of a pool's price and of its disruption cost that a command takes. */
export interface Score {
  nodePool: string;
  saved: number;
  disrupted: number;
}

/** One for each Balanced pool that loses nodes. Pools share the saving in proportion to the price that they lose. */
export function balancedScores(leaving: Candidate[], savings: number, state: RoundState): Score[] {
  const members = leaving.filter(({ pool }) => pool?.spec.disruption?.consolidationPolicy === "Balanced");
  if (members.length === 0) return [];
  return [...groupBy(members, (member) => poolRef(member).name)].flatMap(([nodePool, own]) => {
    const totals = state.totals.get(nodePool);
    if (!totals) return [];
    const saved = (savings * priceOfAll(own)) / priceOfAll(leaving) / totals.price || 0;
    const disrupted = own.reduce((sum, member) => sum + member.disruptionCost, 0) / totals.disruptionCost;
    return { nodePool, saved, disrupted };
  });
}

/** What a command must save by this node, in dollars an hour, to pass. */
export function leastBalancedSavings(candidate: Candidate, state: RoundState): number {
  const [score] = balancedScores([candidate], 1, state);
  return score?.saved ? (THRESHOLD * score.disrupted) / score.saved : 0;
}

const passes = ({ saved, disrupted }: Score): boolean => saved / disrupted >= THRESHOLD - PRICE_EPSILON;

export function describeScore(score: Score): string {
  const { saved, disrupted } = score;
  const comparison = `${(saved / disrupted).toFixed(2)} ${passes(score) ? ">=" : "<"} threshold ${THRESHOLD.toFixed(2)}`;
  const shares = `savings ${(saved * 100).toFixed(1)}%, disruption ${(disrupted * 100).toFixed(1)}%`;
  return `score ${comparison} (k: ${1 / THRESHOLD}, ${shares})`;
}

export function failingScores(
  leaving: Candidate[],
  savings: number,
  state: RoundState,
): { objects: ObjectRef[]; score: Score }[] {
  return balancedScores(leaving, savings, state)
    .filter((score) => !passes(score))
    .map((score) => ({ objects: [{ kind: "NodePool", name: score.nodePool }], score }));
}

export const balanced = defineRule<{ score: Score }>()({
  reason: "ScoreBelowThreshold",
  stage: "savings",
  heading: "The Balanced policy finds the saving too small for the disruption",
  phases: BEFORE_A_COMMAND,
  // A delete saves the most that the node can.
  check: (candidate, state) => (candidate.reason === "Empty" ? [] : failingScores([candidate], candidate.price, state)),
  checkCommand: (leaving, savings, state) => failingScores(leaving, savings, state)[0],
  message: ({ score }) => `Balanced policy: ${describeScore(score)}`,
  remedy: ({ objects }) =>
    `Set consolidationPolicy of NodePool ${namesIn(objects)} to WhenEmptyOrUnderutilized, which takes any saving.`,
});
