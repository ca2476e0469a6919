// The launch options that are worth a look: those that no cheaper one matches for the same pods.
import { groupBy, memo } from "../../../collections/memo.js";
import { type Bitset, has } from "../../../scheduling/model/bitset.js";
import { CPU, fits, MEMORY } from "../../../scheduling/model/dimensions.js";
import { type LaunchOption, type LaunchPool, offersAny } from "../../../scheduling/model/launch-options.js";
import { isLastResort } from "../../rules/replacement-price.js";
import { isSpotOption, SPOT_TO_SPOT_TYPES } from "../../rules/spot-to-spot.js";

export interface Offer {
  readonly option: LaunchOption;
  readonly price: number;
  /** The dearest that the type might cost, which is what the price rules go by. */
  readonly worstPrice: number;
}

const covers = (roomy: LaunchOption, other: LaunchOption): boolean => fits(other.poolType.room, roomy.poolType.room);

function paretoFront(options: LaunchOption[]): LaunchOption[] {
  const roomOf = ({ poolType }: LaunchOption, dimension: number): number => poolType.room[dimension] ?? 0;
  options.sort(
    (a, b) =>
      a.offering.price - b.offering.price || roomOf(b, CPU) - roomOf(a, CPU) || roomOf(b, MEMORY) - roomOf(a, MEMORY),
  );
  const front: LaunchOption[] = [];
  for (const option of options) if (!front.findLast((kept) => covers(kept, option))) front.push(option);
  // Where spot would serve, the replacement is pinned to it.
  const spot = front.filter(isSpotOption);
  return front.filter((option) => option.offering.capacityType !== "on-demand" || !spot.some((o) => covers(o, option)));
}

export function offerOf(option: LaunchOption): Offer {
  const { price, capacityType } = option.offering;
  const alike = option.poolType.options.filter(({ offering }) => offering.capacityType === capacityType);
  return { option, price, worstPrice: Math.max(...alike.map(({ offering }) => offering.price)) };
}

const flexibility = new WeakMap<Offer, number>();

/** What a lone spot node must cost more than, for enough spot types to be cheaper that hold what this offer does. */
export function leastFlexiblePrice(offer: Offer): number {
  return memo(flexibility, offer, () => {
    const { option } = offer;
    const roomy = option.poolType.pool.options.filter((other) => isSpotOption(other) && covers(other, option));
    // The dearest option of a type comes last.
    const worst = new Map(roomy.map(({ poolType, offering }) => [poolType, offering.price]));
    return [...worst.values()].sort((a, b) => a - b)[SPOT_TO_SPOT_TYPES - 1] ?? Infinity;
  });
}

function offersOf(pool: LaunchPool, sets: Bitset[], below: number): Offer[] {
  const affordable = pool.options.filter(({ offering }) => offering.price < below);
  // Options are rivals only where the same pods may use them, in the same zone.
  let rivals = [affordable];
  for (const set of sets) {
    rivals = rivals
      .flatMap((all) => [all.filter((o) => has(set, o.labelSet)), all.filter((o) => !has(set, o.labelSet))])
      .filter((options) => options.length > 0);
  }
  rivals = rivals.flatMap((all) => [...groupBy(all, isLastResort).values()]);
  const zones = [...new Set(affordable.map(({ offering }) => offering.zone))];
  return rivals
    .filter(([first]) => first && sets.some((set) => has(set, first.labelSet)))
    .flatMap((options) => zones.flatMap((zone) => paretoFront(options.filter((o) => o.offering.zone === zone))))
    .sort((a, b) => a.labelSet - b.labelSet)
    .map(offerOf);
}

export class Offers {
  private readonly known = new Map<string, Offer[]>();
  private readonly ids = new Map<Bitset, number>();
  private readonly usable = new Map<Bitset, LaunchPool[]>();

  constructor(private readonly pools: LaunchPool[]) {}

  /** Those with an option in the set, in the order in which Karpenter tries them. */
  poolsFor(set: Bitset): LaunchPool[] {
    return memo(this.usable, set, () => this.pools.filter((pool) => offersAny(pool, set)));
  }

  /** Cheapest first, for pods that may use these sets of options. It may leave out what costs more than `most`. */
  of(pool: LaunchPool, sets: Bitset[], most = Infinity): Offer[] {
    // Rounded up, so that parts share a list.
    let below = 1 / 8;
    while (below <= most && below < Infinity) below *= 2;
    const own = sets.filter((set) => this.poolsFor(set).includes(pool));
    const ids = own.map((set) => memo(this.ids, set, () => this.ids.size)).sort((a, b) => a - b);
    return memo(this.known, `${pool.name} ${below} ${ids.join()}`, () => offersOf(pool, own, below));
  }
}
