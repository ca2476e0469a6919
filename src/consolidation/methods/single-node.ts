import { refOf } from "../../cluster/object-ref.js";
import { copyWith } from "../../collections/copy-with.js";
import { count, perHour, someOf } from "../../format/wording.js";
import type { PodInfo } from "../../scheduling/model/node-info.js";
import { simulate, type Simulation } from "../../scheduling/simulate/karpenter.js";
import type { NewNodeClaim } from "../../scheduling/simulate/new-node-claim.js";
import { describeAmounts, nodeRefusals, poolRefusal } from "../../scheduling/simulate/refusals.js";
import { failingScores } from "../rules/balanced.js";
import { catalogueGap } from "../rules/catalogue-incomplete.js";
import type { Blocker } from "../rules/index.js";
import { shortfall } from "../rules/min-savings.js";
import type { LaunchObstacle, Stranding } from "../rules/pods-unschedulable.js";
import { passingOptions, purchasable, worstPrice } from "../rules/replacement-price.js";
import { type Candidate, nodeRef, poolRef } from "../state/candidates.js";
import type { RoundState } from "../state/round-state.js";
import { describeOffer, type Verdict } from "./verdict.js";

/** Why no new node is to be had at all. */
function launchObstacle({ input, pools }: RoundState): LaunchObstacle | undefined {
  if (!input.catalogue) return "NoCatalogue";
  const daemonSet = input.cluster.malformed.find(({ kind }) => kind === "DaemonSet");
  if (daemonSet) return { unreadableDaemonSet: daemonSet.name };
  return pools.length === 0 ? "NoPoolLaunches" : undefined;
}

function strandingOf(state: RoundState, podInfo: PodInfo): Stranding {
  const { model, pools } = state;
  const { notModelled, required } = podInfo.group;
  if (notModelled) return { notModelled };
  if (podInfo.nodeInfo) return { bootingNode: podInfo.nodeInfo.name };
  return {
    onNodes: nodeRefusals(model, podInfo, required),
    onPools:
      launchObstacle(state) ??
      pools.map((pool) => ({ nodePool: pool.name, cause: poolRefusal(model, podInfo, required, pool) })),
  };
}

const keep = (blocker: Blocker, detail?: string): Verdict => ({ verdict: "keep", blocker, detail });

function savingsBlocker(state: RoundState, candidate: Candidate, savings: number): Blocker | undefined {
  const [score] = failingScores([candidate], savings, state);
  if (score) return { reason: "ScoreBelowThreshold", ...score };
  const short = shortfall([candidate], savings, state);
  return short && { reason: "SavingTooSmall", ...short };
}

function verdictOnNewClaim(state: RoundState, candidate: Candidate, newClaim: NewNodeClaim): Verdict {
  const need = `${count(newClaim.pods.length, "pod")} (${describeAmounts(state.model, newClaim.load)}) fit on no other node`;
  const passing = passingOptions(newClaim, [candidate], candidate.price, state.input.settings);
  if ("reason" in passing) {
    const cheapest = purchasable(newClaim, 0)[0] ?? newClaim.cheapest;
    const worst = worstPrice(newClaim, cheapest);
    const offer = `${describeOffer(cheapest)}${worst > cheapest.offering.price ? ` (up to ${perHour(worst)})` : ""}`;
    const own = candidate.isPriced ? perHour(candidate.price) : "a price that the catalogue lacks";
    return keep(passing, `${need}; the cheapest node for them is ${offer}, against ${own}`);
  }
  const [option = newClaim.cheapest] = passing;
  const blocker = savingsBlocker(state, candidate, candidate.price - option.offering.price);
  return blocker
    ? keep(blocker, `${need}; ${describeOffer(option)} would hold them`)
    : { verdict: "replace", option, detail: need };
}

function verdictOnPlacement(state: RoundState, candidate: Candidate, { newClaims, stranded }: Simulation): Verdict {
  if (stranded[0]) {
    const objects = stranded.map(({ pod }) => refOf(pod));
    return keep({
      reason: "PodsUnschedulable",
      objects,
      cause: "Stranded",
      stranding: strandingOf(state, stranded[0]),
    });
  }
  if (!state.anyPoolLaunches)
    return keep({ reason: "PodsUnschedulable", objects: [poolRef(candidate)], cause: "NoPoolLaunches" });
  if (newClaims.length > 1) {
    const offers = newClaims.map(
      ({ cheapest, pods }) => `${cheapest.poolType.type.name} for ${count(pods.length, "pod")}`,
    );
    return keep(
      { reason: "MultipleReplacements", objects: [nodeRef(candidate)], nodes: newClaims.length },
      `it would take ${someOf(offers)}`,
    );
  }
  if (newClaims[0]) return verdictOnNewClaim(state, candidate, newClaims[0]);
  const blocker = savingsBlocker(state, candidate, candidate.price);
  return blocker ? keep(blocker) : { verdict: "delete" };
}

/** To be called while the simulation's changes are still in the model. */
export function verdictOnSimulation(state: RoundState, candidate: Candidate, simulation: Simulation): Verdict {
  const outcome = verdictOnPlacement(state, candidate, simulation);
  const gap = outcome.verdict === "keep" ? catalogueGap(state, candidate, simulation) : undefined;
  return copyWith(gap ? keep(gap) : outcome, { simulated: true } as const);
}

/** What Karpenter's simulation makes of the node taken alone. */
export function judgeAlone(state: RoundState, candidate: Candidate): Verdict {
  const { model, pools } = state;
  return model.trial(() =>
    verdictOnSimulation(state, candidate, simulate(model, [candidate.nodeInfo], pools, "first")),
  );
}
