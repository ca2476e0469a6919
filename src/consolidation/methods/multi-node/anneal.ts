// Ruin and recreate, under simulated annealing. Each turn changes which nodes are open, and places their pods again.
import type { Random } from "../../../scheduling/simulate/random.js";
import type { ShouldStop } from "../../results.js";
import { exchange } from "./exchange.js";
import type { Mover } from "./packing.js";
import { keepsToWeights } from "./pools.js";
import type { Problem } from "./problem.js";
import { recreate } from "./recreate.js";
import { ruinAtRandom } from "./ruin.js";
import { runsOf } from "./steps.js";

/** At first a turn may lose about this share of what an average pod costs. That falls to nothing. */
const TEMPERATURE = 0.5;
/** Free room counts as this share of its price, so that the search gathers it until a node can go. */
const ROOM_VALUE = 0.5;
/** The share of the effort that goes into turns which close nodes at random. */
const AT_RANDOM = 0.3;

/** The search goes on for this share of its effort each time that it gains `PROGRESS` of the load's ideal cost. */
const FURTHER_SHARE = 0.5;
const PROGRESS = 0.002;

export interface Allowance {
  /** In pod placements, with those that built the packing. */
  effort: number;
  /** The part of that which is spent even if it gains nothing. */
  trial: number;
  /** What a packing must gain to replace the one that the search began with. */
  margin: number;
}

/** Pods under a rule across zones have the fewest places, so they choose first. Then the largest do. */
const hardestFirst = (a: Mover, b: Mover): number =>
  Number(!a.siblings) - Number(!b.siblings) || b.size - a.size || a.order - b.order;

/** Leaves the packing as the best that it saw. False where it was stopped. */
export function anneal(
  problem: Problem,
  { effort, trial, margin }: Allowance,
  random: Random,
  shouldStop: ShouldStop,
): boolean {
  const { packing, shares, idealCost } = problem;
  const roomPrice = ROOM_VALUE * idealCost;
  const valueOfRoom = (): number => roomPrice * shares.usable(packing.freeRoom());
  let end = Math.min(trial, effort);
  let best = { cost: packing.cost - margin, snapshot: packing.snapshot() };
  let goal = best.cost - PROGRESS * idealCost;
  let room = valueOfRoom();
  let credit = 0;
  for (let turns = 1; packing.effort < end && (turns % 64 > 0 || !shouldStop()); turns++) {
    const [cost, begun, atRandom] = [packing.cost, packing.effort++, credit > 0];
    const temperature = (TEMPERATURE * ((effort - begun) / effort) * idealCost) / (packing.movers.length || 1);
    const most = -temperature * Math.log(1 - random());
    const ruin = atRandom ? ruinAtRandom(problem, random) : exchange(problem, roomPrice, most, random);
    const isPlaced = ruin && !recreate(problem, ruin.lifted.sort(hardestFirst), cost + most - packing.cost, random);
    const roomNow = isPlaced ? valueOfRoom() : 0;
    const isBest = packing.cost < best.cost - 1e-9;
    const isKept = isPlaced && (isBest || packing.cost - roomNow <= cost - room + most);
    if (isKept && Array.isArray(runsOf(problem)) && keepsToWeights(problem)) {
      packing.commit();
      room = roomNow;
      if (isBest) best = { cost: packing.cost, snapshot: packing.snapshot() };
      if (packing.cost < goal) {
        goal = packing.cost - PROGRESS * idealCost;
        end = Math.min(effort, Math.max(trial, packing.effort + effort * FURTHER_SHARE));
      }
    } else packing.undo();
    credit += (packing.effort - begun) * (AT_RANDOM - Number(atRandom));
  }
  packing.restore(best.snapshot);
  return packing.effort >= end;
}
