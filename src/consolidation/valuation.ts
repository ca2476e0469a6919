// What capacity is worth, which decides the nodes that should survive and those to look at first.
import { addAmounts, type Amounts, CPU, MEMORY } from "../scheduling/dimensions.js";
import { groupBy } from "../scheduling/memo.js";
import type { Candidate } from "./candidates.js";
import type { Menus } from "./menu.js";
import type { Scene } from "./scene.js";

/** An eviction counts as this share of the hourly cost of an average pod. Found by `npm run bench`. */
const EVICTION_SHARE = Number(process.env.KAPPA ?? 0.2);

const GIB = 2 ** 30;

export function dot(a: Amounts, b: Amounts): number {
  let sum = 0;
  for (let index = 0; index < a.length; index++) sum += a[index]! * b[index]!;
  return sum;
}

/** Each resource alone, and cpu with memory at rates from 1 to 256 GiB for a core. */
function weightings(width: number): Amounts[] {
  const weighting = (entries: [number, number][]): Amounts => {
    const weights = new Float64Array(width);
    for (const [dimension, weight] of entries) weights[dimension] = weight;
    return weights;
  };
  const mixes = Array.from({ length: 33 }, (_, step) =>
    weighting([
      [CPU, 1e-3],
      [MEMORY, 1 / GIB / 2 ** (step / 4)],
    ]),
  );
  return [...mixes, ...Array.from({ length: width }, (_, dimension) => weighting([[dimension, 1]]))];
}

/**
 * Dollars an hour for a unit of each resource: of the prices under which no node is a bargain, those that value the
 * load highest. This is the dual of buying fractions of nodes, so the load's value is the least that it could cost.
 */
function shadowPrices(offers: { price: number; room: Amounts }[], load: Amounts): Amounts {
  let best: Amounts = new Float64Array(load.length);
  for (const weights of weightings(load.length)) {
    let rate = Infinity;
    for (const { price, room } of offers) if (dot(weights, room) > 0) rate = Math.min(rate, price / dot(weights, room));
    if (rate < Infinity && rate * dot(weights, load) > dot(best, load)) best = weights.map((weight) => weight * rate);
  }
  return best;
}

export interface Appraisal {
  /** What its pods would cost on ideal nodes. */
  loadValue: number;
  /** High where a node charges much for its capacity and holds few pods. The lowest should survive. */
  expendability: number;
  /** What one eviction counts as, in dollars an hour. */
  evictionPrice: number;
}

export function appraise(scene: Scene, menus: Menus): Map<Candidate, Appraisal> {
  const { model, input } = scene;
  const appraisals = new Map<Candidate, Appraisal>();
  for (const [name, members] of groupBy(scene.candidates, ({ machine }) => machine.nodePool)) {
    const offers = members.map(({ host, load, price }) => ({
      // Without prices, a node's size stands for its price.
      price: input.catalogue ? price : host.allocatable[CPU]!,
      room: addAmounts(model.freeOn(host).slice(), load),
    }));
    const pool = scene.pools.find((launching) => launching.name === name);
    const launchable = pool ? menus.of(pool, model.sites.all).singles : [];
    const load = members.reduce((sum, member) => addAmounts(sum, member.load), model.dimensions.amounts());
    const prices = shadowPrices(launchable.length > 0 ? launchable : offers.filter(({ price }) => price > 0), load);
    const pods = members.reduce((sum, { movers }) => sum + movers.length, 0);
    const evictionPrice = (EVICTION_SHARE * dot(prices, load)) / (pods || 1);
    members.forEach((member, index) => {
      const { price, room } = offers[index]!;
      const expendability = (price - evictionPrice * member.disruptionCost) / Math.max(dot(prices, room), 1e-9);
      appraisals.set(member, { loadValue: dot(prices, member.load), expendability, evictionPrice });
    });
  }
  return appraisals;
}
