import type { ObjectRef } from "../../cluster/object-ref.js";
import { monthly } from "../../format/money.js";
import { count, HOURS_A_MONTH, perHour } from "../../format/wording.js";
import { type Candidate, nodeRef, PRICE_EPSILON, priceOfAll } from "../state/candidates.js";
import { podsThatMustFinish } from "../state/pods-where.js";
import type { RoundState } from "../state/round-state.js";
import { BEFORE_A_COMMAND, defineRule } from "./rule.js";

export interface Found {
  objects: ObjectRef[];
  /** Dollars an hour. */
  savings: number;
  required: number;
  /** Set where the floor for each eviction is what binds. */
  evictions?: number;
}

/** What one eviction must save, in dollars an hour. */
export function evictionFloor({ input }: RoundState): number {
  return input.settings.minSavingsPerEviction / HOURS_A_MONTH;
}

/** A pod that is left to finish is not evicted. */
function countEvictions(leaving: Candidate[], state: RoundState): number {
  let evictions = 0;
  for (const { reschedulablePods } of leaving)
    evictions += reschedulablePods.length - podsThatMustFinish(reschedulablePods, state).length;
  return evictions;
}

/** In dollars an hour, for a command that moves pods. Where a price is unknown, nothing can be asked. */
export function requiredSavings(
  state: RoundState,
  leaving: Candidate[],
  evictions = countEvictions(leaving, state),
): number {
  if (!leaving.every(({ isPriced }) => isPriced)) return 0;
  const { minSavings, minSavingsPercent } = state.input.settings;
  return Math.max(minSavings, (priceOfAll(leaving) * minSavingsPercent) / 100, evictions * evictionFloor(state));
}

/** A node's verdict stays Karpenter's, so it is asked with no `evictions`. */
export function shortfall(leaving: Candidate[], savings: number, state: RoundState, evictions = 0): Found | undefined {
  const required = requiredSavings(state, leaving, evictions);
  // What saves nothing at all is for the price rules to refuse.
  if (required === 0 || (savings <= 0 && leaving.some(({ price }) => price > 0)) || savings >= required - PRICE_EPSILON)
    return undefined;
  const isFloor = required === evictions * evictionFloor(state);
  return { objects: leaving.map(nodeRef), savings, required, ...(isFloor && { evictions }) };
}

export const minSavings = defineRule<Found>()({
  reason: "SavingTooSmall",
  stage: "savings",
  heading: "The saving is below the minimum",
  phases: BEFORE_A_COMMAND,
  checkCommand: (leaving, savings, state) => shortfall(leaving, savings, state, countEvictions(leaving, state)),
  message: ({ savings, required, evictions }) =>
    evictions
      ? `Saving of ${monthly(savings)} a month is below the minimum of ${monthly(required)} for ${count(evictions, "eviction")}`
      : `Saving of ${perHour(savings)} is below the minimum of ${perHour(required)}`,
  remedy: ({ evictions }) =>
    evictions ? "Lower --min-savings-per-eviction." : "Lower --min-savings or --min-savings-percent.",
});
