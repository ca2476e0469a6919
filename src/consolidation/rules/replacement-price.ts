// The rules that say which types may replace some nodes.
import { itemAt } from "../../collections/item-at.js";
import { memo } from "../../collections/memo.js";
import { type LaunchOption, poolTypesOf, unmetMinValues } from "../../scheduling/model/launch-options.js";
import { type ClaimOptions, serves } from "../../scheduling/simulate/new-node-claim.js";
import type { PlannerSettings } from "../settings.js";
import { type Candidate, PRICE_EPSILON } from "../state/candidates.js";
import type { minValues } from "./min-values.js";
import { type BlockerOf, defineRule } from "./rule.js";
import {
  isBarredSpotToSpot,
  isSpotOption,
  isSpotToSpot,
  SPOT_TO_SPOT_TYPES,
  type spotFlexibility,
  type spotToSpotDisabled,
} from "./spot-to-spot.js";

/** In a command, `unused` is a new node on which no pod would land, and `tooDear` one that breaks the price rules. */
export const noCheaperReplacement = defineRule<{ unused?: string; tooDear?: string }>()({
  reason: "NoCheaperReplacement",
  stage: "simulation",
  heading: "No cheaper node holds the pods",
  phases: [],
  message({ unused, tooDear }) {
    if (unused) return `No pod would land on the new ${unused}`;
    return tooDear ? `${tooDear} does not pass the price rules` : "Can't replace with a cheaper node";
  },
  remedy: () => "",
});

type PriceBlocker = BlockerOf<
  typeof noCheaperReplacement | typeof minValues | typeof spotToSpotDisabled | typeof spotFlexibility
>;

const isReserved = ({ offering }: LaunchOption): boolean => offering.capacityType === "reserved";

const spotOptions = new WeakMap<LaunchOption[], LaunchOption[]>();

/** The options that serve, cheapest first. Where spot is among them, the replacement is not on-demand. */
export function purchasable(claimOptions: ClaimOptions, below = Infinity): LaunchOption[] {
  const { options } = claimOptions.pool;
  const spot = memo(spotOptions, options, () => options.filter(isSpotOption)).some((o) => serves(claimOptions, o));
  const found: LaunchOption[] = [];
  for (const option of options) {
    if (option.offering.price >= below && found.length > 0) break;
    if ((isSpotOption(option) === spot || isReserved(option)) && serves(claimOptions, option)) found.push(option);
  }
  return found;
}

/** The dearest offering at which the cloud might launch the option's type. */
export function worstPrice(claimOptions: ClaimOptions, { poolType, offering }: LaunchOption): number {
  for (let at = poolType.options.length - 1; at >= 0; at--) {
    const other = itemAt(poolType.options, at);
    if (other.offering.capacityType === offering.capacityType && serves(claimOptions, other))
      return other.offering.price;
  }
  return offering.price;
}

/** The provider drops GPU and metal types from a claim that allows another, unless the claim has `minValues`. */
export function isLastResort({ type, poolType }: LaunchOption): boolean {
  return Boolean(type.exotic) && poolType.pool.minValues.length === 0;
}

function launchedAmong(options: LaunchOption[]): LaunchOption[] {
  const plain = options.filter((option) => !isLastResort(option));
  return plain.length > 0 ? plain : options;
}

function passingOnTheMarket(
  claimOptions: ClaimOptions,
  options: LaunchOption[],
  leaving: Candidate[],
  ceiling: number,
  settings: PlannerSettings,
  launches: number,
): LaunchOption[] | PriceBlocker {
  const [cheapest] = options;
  const objects = [{ kind: "NodePool", name: claimOptions.pool.name }];
  if (cheapest && isBarredSpotToSpot(leaving, cheapest, settings)) return { reason: "SpotToSpotDisabled", objects };

  const below = (limit: number): LaunchOption[] =>
    options.filter((option) => worstPrice(claimOptions, option) < limit - PRICE_EPSILON);
  let passing = below(ceiling);
  if (leaving.length > 1 && launches === 1) {
    // Launching a type that is being removed is a delete with extra evictions.
    const isPassing = ({ type }: Candidate): boolean => passing.some((option) => option.type.name === type?.name);
    const least = Math.min(
      ...leaving
        .filter(({ price }) => price < ceiling)
        .filter(isPassing)
        .map(({ price }) => price),
    );
    if (least < ceiling) passing = below(least);
  }
  passing = launchedAmong(passing);
  if (!cheapest || passing.length === 0) return { reason: "NoCheaperReplacement", objects };

  const { pool } = claimOptions;
  const keys = pool.minValues.length > 0 ? unmetMinValues(pool, poolTypesOf(passing)) : [];
  if (keys.length > 0) return { reason: "MinValuesUnmet", objects, keys };
  const types = leaving.length === 1 && isSpotToSpot(leaving, cheapest) ? poolTypesOf(passing).length : Infinity;
  if (types < SPOT_TO_SPOT_TYPES) return { reason: "SpotFlexibilityTooLow", objects, types };
  return passing;
}

/** The options, cheapest first, of the types that pass at a price strictly below `ceiling`; or why there are none. */
export function passingOptions(
  claimOptions: ClaimOptions,
  leaving: Candidate[],
  ceiling: number,
  settings: PlannerSettings,
  launches = 1,
): LaunchOption[] | PriceBlocker {
  const options = purchasable(claimOptions, ceiling);
  if (claimOptions.pool.reservations.size === 0)
    return passingOnTheMarket(claimOptions, options, leaving, ceiling, settings, launches);
  const forSale = options.filter((option) => !isReserved(option));
  const reserved = options.filter((option) => isReserved(option) && option.offering.price < ceiling - PRICE_EPSILON);
  const passing = passingOnTheMarket(claimOptions, forSale, leaving, ceiling, settings, launches);
  if (reserved.length === 0) return passing;
  return "reason" in passing ? reserved : [...reserved, ...passing];
}
