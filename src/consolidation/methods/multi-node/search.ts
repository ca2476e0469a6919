// The multi-node search of one part: from the standing layout or a first guess, to the steps of a better one.
import { podKey } from "../../../cluster/pod-roles.js";
import { type Random, seededRandom } from "../../../scheduling/simulate/random.js";
import { launchOf } from "../../commands/replacements.js";
import type { ShouldStop } from "../../results.js";
import { findOption } from "../../state/in-flight.js";
import type { RoundState } from "../../state/round-state.js";
import { anneal } from "./anneal.js";
import type { Step } from "./layout.js";
import { evictionPrice } from "./objective.js";
import { offerOf, type Offers } from "./offers.js";
import type { Bin, Mover } from "./packing.js";
import type { Dealing, DealtPart } from "./parts.js";
import { lacksPlace } from "./place.js";
import { type Problem, problemOf } from "./problem.js";
import { placeAsWanted, recreate } from "./recreate.js";
import { Ruin } from "./ruin.js";
import { type Run, runsOf } from "./steps.js";

/** Pod placements for the search of one round. Its parts share them. */
const EFFORT = 400_000;
/** A small part has few layouts, so it gets at most this much for each pair of its nodes. */
const EFFORT_A_PAIR = 400;
/** The share of `EFFORT` that is spent on trial, which is all that a large or a settled cluster repays. */
const TRIAL = 0.1;
/** The share of all that which goes into a layout that an earlier round has searched. */
const REVISION = 0.1;
/** A layout that is being carried out gives way only to one that is better by this share of the load's ideal cost. */
const CLEARLY_BETTER = 0.01;

/** Places the pods of the closed nodes. A node stays if its pods find no place, or nobody can pay for its launches. */
function build(problem: Problem, random: Random): void {
  const { packing } = problem;
  for (;;) {
    const movers = packing.movers.filter(lacksPlace);
    placeAsWanted(problem, movers);
    const fault = recreate(problem, movers, Infinity, random) ?? runsOf(problem);
    if (Array.isArray(fault)) break;
    new Ruin(packing).reopen(fault);
  }
  // Nodes that may not have paid for themselves when the cluster was otherwise.
  if (packing.cost > 0) packing.undo();
  packing.commit();
}

/** Keeps the nodes that hold pods for less than a launch would, best first, until they have room for all. */
function guess({ packing, shares, launchCost }: Problem): void {
  const ranked = packing.sources
    .map((source) => {
      const share = shares.usable(source.bin.room);
      return { source, share, rate: source.bin.cost / share };
    })
    .sort((a, b) => a.rate - b.rate || 0);
  let room = packing.open.slice(packing.sources.length).reduce((sum, { free }) => sum + shares.usable(free), 0);
  for (const { source, share, rate } of ranked) {
    if (source.bin.cost <= 0 || (room < 1 && rate <= launchCost)) room += share;
    else packing.set(source.bin, false);
  }
}

/** Closes and launches the nodes of the standing steps, and has each pod want its place in them. */
function resume({ packing, state }: Problem, standing: Step[], { nodeNamed }: Dealing): void {
  const sourceNamed = new Map(packing.sources.map((source) => [source.candidate.name, source]));
  const existing = new Map(packing.open.map((bin) => [bin.nodeInfo, bin]));
  const launched = new Map<string | undefined, Bin>();
  for (const { nodes, launches, moves } of standing) {
    const sources = nodes.flatMap((name) => sourceNamed.get(name) ?? []);
    for (const { bin } of sources) packing.set(bin, false);
    for (const launch of launches) {
      const option = findOption(state.model, launch);
      if (sources[0] && option) launched.set(launch.name, packing.launch(offerOf(option), sources[0].rank));
    }
    const destinations = new Map(moves.map(({ pod, to }) => [pod, to]));
    for (const mover of sources.flatMap(({ movers }) => movers)) {
      const to = destinations.get(podKey(mover.podInfo.pod));
      mover.wanted = launched.get(to) ?? existing.get(nodeNamed.get(to ?? ""));
    }
  }
}

/** The earlier pods that must have moved for this one to be let into its zone. Those that keep theirs need no order. */
function predecessorsOf({ siblings = [], order }: Mover): Mover[] {
  const changesZone = siblings.some(({ at, source }) => at.zone !== source.bin.zone);
  return changesZone ? siblings.filter((sibling) => sibling.order < order && sibling.at !== sibling.source.bin) : [];
}

function stepsOf(runs: Run[]): Step[] {
  const owners = new Map<Bin, { name: string; node: string }>();
  return runs.map(({ sources, launches }): Step => {
    const nodes = sources.map(({ candidate }) => candidate.name);
    const [node = ""] = nodes;
    const named = launches.flatMap((bin, at) => {
      // No Node has a space in its name.
      const name = `${node} ${at + 1}`;
      owners.set(bin, { name, node });
      return bin.offer ? { name, ...launchOf(bin.offer.option) } : [];
    });
    const after = new Set<string | undefined>();
    const moves = sources
      .flatMap(({ movers }) => movers)
      .map((mover) => {
        const { podInfo, at, how } = mover;
        after.add(owners.get(at)?.node).add(predecessorsOf(mover).at(-1)?.source.candidate.name);
        return { pod: podKey(podInfo.pod), to: at.nodeInfo?.name ?? owners.get(at)?.name ?? "", how };
      });
    const earlier = [...after].filter((name) => name !== undefined).filter((name) => !nodes.includes(name));
    return { nodes, launches: named, moves, after: earlier };
  });
}

export interface SearchContext {
  state: RoundState;
  offers: Offers;
  dealing: Dealing;
}

/** `share` is the part's share of the round's effort. Stopped early, it gives the best so far. It changes nothing. */
export function searchPart(
  { state, offers, dealing }: SearchContext,
  part: DealtPart,
  share: number,
  shouldStop: ShouldStop,
): { steps: Step[]; finished: boolean } {
  const problem = problemOf(state, offers, part, dealing.filled);
  const { packing } = problem;
  const random = seededRandom(state.input.seed ?? 0);
  const untouched = packing.snapshot();
  resume(problem, part.standing, dealing);
  build(problem, random);
  const isNew = packing.sources.every(({ bin }) => bin.open);
  if (isNew) {
    guess(problem);
    build(problem, random);
  }

  const wasSearched = !isNew || part.removable.some(({ nodeInfo }) => dealing.filled.has(nodeInfo));
  const scale = (state.input.effort ?? 1) * (wasSearched ? REVISION : 1);
  const allowance = {
    effort: scale * Math.min(EFFORT * share, EFFORT_A_PAIR * (part.removable.length + 1) ** 2),
    trial: scale * EFFORT * share * TRIAL,
    margin: wasSearched ? Math.max(evictionPrice(state), isNew ? 0 : CLEARLY_BETTER * problem.idealCost) : 0,
  };
  const finished = !shouldStop() && anneal(problem, allowance, random, shouldStop);
  const runs = runsOf(problem);
  const steps = Array.isArray(runs) ? stepsOf(runs) : [];
  // The counts of pods by zone and node are the model's own.
  packing.restore(untouched);
  return { steps, finished };
}
