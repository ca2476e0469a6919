// A node that can go by itself goes, also where the search has no layout for it that holds.
import { ZONE_LABEL } from "../../cluster/labels.js";
import { podKey } from "../../cluster/pod-roles.js";
import { copyWith } from "../../collections/copy-with.js";
import { poolTypesOf } from "../../scheduling/model/launch-options.js";
import type { Choice } from "../../scheduling/model/model.js";
import type { NodeInfo } from "../../scheduling/model/node-info.js";
import { simulate } from "../../scheduling/simulate/karpenter.js";
import type { Rejection } from "../plan.js";
import { stageOf, worded } from "../reasons.js";
import type { Blocker } from "../rules/index.js";
import { passingOptions } from "../rules/replacement-price.js";
import type { Candidate } from "../state/candidates.js";
import type { RoundState } from "../state/round-state.js";
import type { CommandSet, ResolvedProposal } from "./command-set.js";

/** The cheapest type often fails by a little, since the scheduler does not pack. */
const TYPES_TRIED = 3;

function proposalsFor(state: RoundState, candidate: Candidate, choice: Choice, ceiling: number): ResolvedProposal[] {
  const { model, pools, input } = state;
  const leaving = [candidate];
  return model.trial(() => {
    const { newClaims, stranded } = simulate(model, [candidate.nodeInfo], pools, choice);
    const [newClaim, another] = newClaims;
    if (stranded.length > 0 || another) return [];
    const moves: ResolvedProposal["moves"] = new Map(
      candidate.reschedulablePods.map(({ pod, nodeInfo }, turn) => [podKey(pod), { to: nodeInfo ?? 0, turn }]),
    );
    if (!newClaim) return [{ leaving, options: [], moves }];
    const passing = passingOptions(newClaim, leaving, ceiling, input.settings);
    if ("reason" in passing) return [];
    const zone = candidate.stateNode.labels[ZONE_LABEL];
    return poolTypesOf(passing)
      .slice(0, TYPES_TRIED)
      .map((poolType) => {
        const options = passing
          .filter((option) => option.poolType === poolType)
          .sort(
            ({ offering: a }, { offering: b }) =>
              a.price - b.price || Number(b.zone === zone) - Number(a.zone === zone),
          );
        return { leaving, options: options.slice(0, 1), moves };
      });
  });
}

/**
 * Adds a command for each of the nodes, in order, that the budgets and the room left allow. `ceilingOf` is the most that
 * a node's replacement may cost. It gives the refusals in pools where nothing was added: elsewhere they are no surprise.
 */
export function addSingleNodeCommands(
  commandSet: CommandSet,
  candidates: Candidate[],
  ceilingOf: (candidate: Candidate) => number,
  avoids: (nodeInfo: NodeInfo) => boolean,
): Rejection[] {
  const refused = new Map<Candidate, Blocker>();
  const add = (candidate: Candidate, choice: Choice): boolean =>
    proposalsFor(commandSet.state, candidate, choice, ceilingOf(candidate)).some((proposal) => {
      const outcome = commandSet.add(copyWith(proposal, { avoids }));
      if ("reason" in outcome && !refused.has(candidate)) refused.set(candidate, outcome);
      return !("reason" in outcome);
    });
  for (const candidate of candidates) {
    if (!commandSet.isUntouched(candidate) || commandSet.allowance(candidate) <= 0) continue;
    if (!add(candidate, "first")) add(candidate, "emptiest");
  }
  const acting = new Set(commandSet.entries.flatMap(({ resolved }) => resolved.leaving.map(({ pool }) => pool)));
  return [...refused]
    .filter(([{ pool }]) => !acting.has(pool))
    .map(([{ name }, why]) => {
      const blocker = worded(why);
      const { rejection: reason } = stageOf(why.reason);
      return { method: "single", nodes: [name], reason, blocker, message: `single: ${blocker.message}` };
    });
}
