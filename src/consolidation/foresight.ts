// The outcome that saves most now often packs a small cluster so that no later command pays. So the best few are
// played on to their end, with pods going where kube-scheduler would put them.
import { drain } from "../scheduling/drain.js";
import { podKey } from "../scheduling/pod-roles.js";
import { bestScored } from "../scheduling/scores.js";
import { aftermath } from "./aftermath.js";
import type { Command } from "./command.js";
import type { Motion } from "./docket.js";
import { findOption } from "./in-flight.js";
import type { MergeSearch } from "./merges.js";
import type { Outlook } from "./outlook.js";
import type { PlanInput } from "./plan.js";
import { EVICTION_DISCOUNT } from "./regroup.js";
import { Scene } from "./scene.js";
import type { Random } from "../scheduling/random.js";

/** Below this range there is little to choose from. Above it, compiling the cluster for each round played is too slow. */
const NODES = { least: 12, most: 64 };
const MOST_PODS = 400;
const OUTCOMES_PLAYED = 6;
const ROUNDS_PLAYED = 4;

/** Gives the commands of a round that does not itself look ahead. */
export type PlanRound = (input: PlanInput, earlier: Command[]) => Command[];

export function canForesee({ input: { cluster, catalogue, inFlight = [] }, model: { hosts } }: Scene): boolean {
  const isSmall = hosts.length >= NODES.least && hosts.length <= NODES.most && cluster.pods.length <= MOST_PODS;
  return isSmall && catalogue !== undefined && inFlight.length === 0;
}

function afterRealPlacement(input: PlanInput, earlier: Command[], commands: Command[], random: Random): PlanInput {
  const scene = new Scene(input, earlier);
  const { model } = scene;
  const placed = model.trial(() => {
    const leaving = commands.flatMap(({ nodes }) => nodes.map((name) => scene.candidate(name)!.host));
    for (const replacement of commands.flatMap(({ replacements }) => replacements)) {
      model.launch(findOption(model, replacement)!, replacement.name);
    }
    const drained = drain(model, leaving, scene.pools, bestScored(random));
    if ("stranded" in drained) return commands;
    const moves = drained.landings.map(({ tenant, host }) => ({ pod: podKey(tenant.pod!), to: host.name }));
    return commands.map((command) => ({ ...command, moves }));
  });
  return { ...input, cluster: aftermath(scene, placed) };
}

/** Of the leading outcomes, the one whose savings, less its evictions, are greatest once later rounds are counted. */
export function bestInTheEnd(
  { docket, random, shouldStop }: MergeSearch,
  { evictionPrice }: Outlook,
  outcomes: Motion[][],
  planRound: PlanRound,
): { motions: Motion[]; worth: number } | undefined {
  const { scene } = docket;
  let best: { motions: Motion[]; worth: number } | undefined;
  for (const motions of outcomes.slice(0, OUTCOMES_PLAYED).filter(({ length }) => length > 0)) {
    let latest = scene.model.trial(() => {
      docket.addWhatHolds(motions);
      return docket.entries.map(({ command }) => command);
    });
    let { input } = scene;
    const commands = [...scene.earlier];
    let worth = 0;
    for (let round = 1; latest.length > 0; round++) {
      for (const { savings, moves } of latest)
        worth += (savings ?? 0) - EVICTION_DISCOUNT * evictionPrice * moves.length;
      if (shouldStop()) return best;
      if (round === ROUNDS_PLAYED) break;
      input = afterRealPlacement(input, commands, latest, random);
      commands.push(...latest);
      latest = planRound(input, commands);
    }
    if (!best || worth > best.worth) best = { motions, worth };
  }
  return best;
}
