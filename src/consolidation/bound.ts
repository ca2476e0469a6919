// A cost that no layout of the pods goes below, by weak duality.
//
// Put a price on each resource, and call a pod's requests at those prices its value. No node holds more value than its
// room has. So if no launch option's room is worth more than it costs, the pods cost at least their value, less what
// the existing nodes' room is worth beyond their price. Any prices give a true bound; this climbs to good ones.
import { memo } from "../collections/memo.js";
import { type Bitset, has } from "../scheduling/model/bitset.js";
import { addAmounts, type Amounts } from "../scheduling/model/dimensions.js";
import type { PodInfo } from "../scheduling/model/node-info.js";
import { Offers } from "./methods/multi-node/offers.js";
import { roundPrice } from "./state/candidates.js";
import type { RoundState } from "./state/round-state.js";

/** The climb ends when a step of this share of a price gains nothing. */
const FINEST_STEP = 0.002;

/** Pods that may run in the same places. */
interface Demand {
  labelSets: Bitset;
  load: Amounts;
  /** The launch options that it may use. */
  offers: Supply[];
  /** Those that are priced together with it, itself among them. */
  market: Set<Demand>;
}

interface Supply {
  price: number;
  room: Amounts;
}

interface NodeSupply extends Supply {
  users: Demand[];
}

function valueOf(amounts: Amounts, prices: number[]): number {
  let value = 0;
  for (let at = 0; at < prices.length; at++) value += Math.max(0, amounts[at] ?? 0) * (prices[at] ?? 0);
  return value;
}

/** A demand whose cheapest launch costs less than its room is worth has its prices scaled down to that. */
function boundAt(prices: number[], demands: Demand[], nodes: NodeSupply[]): number {
  const scales = new Map<Demand, number>();
  let bound = 0;
  for (const demand of demands) {
    let scale = 1;
    for (const { price, room } of demand.offers) {
      const value = valueOf(room, prices);
      if (value * scale > price) scale = price / value;
    }
    scales.set(demand, scale);
    bound += scale * valueOf(demand.load, prices);
  }
  for (const { price, room, users } of nodes) {
    const scale = users.reduce((most, user) => Math.max(most, scales.get(user) ?? 0), 0);
    bound -= Math.max(0, scale * valueOf(room, prices) - price);
  }
  return bound;
}

function bestBound(demands: Demand[], nodes: NodeSupply[]): number {
  const [total] = demands.map(({ load }) => load.map(() => 0));
  if (!total) return 0;
  for (const { load } of demands) addAmounts(total, load);
  // The climb is over the dollars that each resource accounts for, and starts from an even split of today's cost.
  const cost = nodes.reduce((sum, { price }) => sum + price, 0);
  const asked = [...total.keys()].filter((at) => total[at]);
  const measure = (dollars: number[]): number =>
    boundAt(
      dollars.map((amount, at) => amount / (total[at] || Infinity)),
      demands,
      nodes,
    );
  let dollars = Array.from(total, (amount) => (amount ? cost / asked.length : 0));
  let best = measure(dollars);
  for (let step = cost / 2; step > cost * FINEST_STEP ** 2 && step > Math.max(0, best) * FINEST_STEP;) {
    const shifted = (up: number, down: number): number[] =>
      dollars.map((amount, at) => Math.max(0, amount + (at === up ? step : 0) - (at === down ? step : 0)));
    const scaled = (by: number): number[] => dollars.map((amount) => amount * (1 + (by * step) / cost));
    const tries = [
      scaled(1),
      scaled(-1),
      ...[-1, ...asked].flatMap((up) => [-1, ...asked].map((down) => shifted(up, down))),
    ];
    const before = best;
    for (const tried of tries) {
      const bound = measure(tried);
      if (bound > best + 1e-9) [dollars, best] = [tried, bound];
    }
    if (best === before) step /= 2;
  }
  return Math.max(0, best);
}

/** In dollars an hour. It ignores all that keeps a node, the budgets, the limits and the rules between pods. */
export function lowerBoundOf(state: RoundState): number | null {
  const { model, input, workloads } = state;
  if (!input.catalogue) return null;
  // Other pods may go with their nodes.
  const needsRoom = ({ group, reschedulable, displaced }: PodInfo): boolean =>
    reschedulable && !displaced && group.template.evictionCost > 0 && workloads.moveKindOfShape(group) !== "lost";
  const demands = new Map<Bitset, Demand>();
  const demandOf = ({ group }: PodInfo): Demand =>
    memo(demands, group.required.labelSets, () => {
      const demand: Demand = {
        labelSets: group.required.labelSets,
        load: model.dimensions.amounts(),
        offers: [],
        market: new Set(),
      };
      demand.market.add(demand);
      return demand;
    });
  const rooms = model.nodeInfos.map((nodeInfo) => {
    const room = model.freeOn(nodeInfo).map((amount) => Math.max(0, amount));
    for (const podInfo of nodeInfo.pods) {
      if (podInfo.reschedulable) addAmounts(room, podInfo.group.requests);
      if (needsRoom(podInfo)) addAmounts(demandOf(podInfo).load, podInfo.group.requests);
    }
    return { nodeInfo, room, residents: new Set(nodeInfo.pods.filter(needsRoom).map(demandOf)) };
  });

  const all = [...demands.values()];
  const share = ([first, ...others]: Demand[]): void => {
    for (const { market } of others) {
      if (!first || market === first.market) continue;
      for (const member of market) first.market.add(member);
      for (const member of market) member.market = first.market;
    }
  };
  const nodes = rooms.map(({ nodeInfo, room, residents }): NodeSupply => {
    const users = all.filter((demand) => residents.has(demand) || has(demand.labelSets, nodeInfo.labelSet));
    share(users);
    return { price: state.candidate(nodeInfo.name)?.price ?? 0, room, users };
  });
  const offers = new Offers(model.pools);
  for (const pool of model.pools) {
    const users = all.filter(({ labelSets }) => offers.poolsFor(labelSets).includes(pool));
    share(users);
    for (const demand of users) {
      const cheapest = new Map(
        pool.options
          .filter((o) => has(demand.labelSets, o.labelSet))
          .reverse()
          .map((o) => [o.poolType, o]),
      );
      for (const [{ room }, { offering }] of cheapest) demand.offers.push({ price: offering.price, room });
    }
  }
  const markets = [...new Set(all.map(({ market }) => market))];
  const bounds = markets.map((market) =>
    bestBound(
      [...market],
      nodes.filter(({ users: [user] }) => user && market.has(user)),
    ),
  );
  return roundPrice(Math.floor(bounds.reduce((sum, bound) => sum + bound, 0) * 1e6) / 1e6);
}
