// Holds a launched node to the price rules, given the pods that really land on it.
import { copyWith } from "../../collections/copy-with.js";
import { itemAt } from "../../collections/item-at.js";
import { CAPACITY_TYPE_LABEL, ZONE_LABEL } from "../../cluster/labels.js";
import { addResources } from "../../cluster/requests.js";
import type { Resources } from "../../cluster/resources.js";
import type { Bitset } from "../../scheduling/model/bitset.js";
import { addAmounts, type Amounts } from "../../scheduling/model/dimensions.js";
import {
  brokenLimit,
  type LaunchOption,
  type PoolInstanceType,
  poolTypesOf,
  unmetMinValues,
} from "../../scheduling/model/launch-options.js";
import type { Model } from "../../scheduling/model/model.js";
import type { NodeInfo } from "../../scheduling/model/node-info.js";
import type { Landing } from "../../scheduling/simulate/kube-scheduler.js";
import type { ClaimOptions } from "../../scheduling/simulate/new-node-claim.js";
import type { Launch, Replacement } from "../command.js";
import type { Blocker } from "../rules/index.js";
import { requiredSavings } from "../rules/min-savings.js";
import { passingOptions, worstPrice } from "../rules/replacement-price.js";
import { isSpotToSpot, SPOT_TO_SPOT_TYPES } from "../rules/spot-to-spot.js";
import { type Candidate, PRICE_EPSILON, priceOfAll } from "../state/candidates.js";
import type { RoundState } from "../state/round-state.js";

const MAX_INSTANCE_TYPES = 600;

export function launchOf({ poolType, offering, chosen }: LaunchOption): Launch {
  const pinned = Object.entries(offering.labels).filter(([key]) => key !== ZONE_LABEL && key !== CAPACITY_TYPE_LABEL);
  return {
    nodePool: poolType.pool.name,
    instanceType: poolType.type.name,
    zone: offering.zone,
    capacityType: offering.capacityType,
    labels: chosen,
    pinnedLabels: Object.fromEntries(pinned),
  };
}

/** The options on which the same pods could land just as well. */
function equivalentLabelSets({ labelSets }: Model, { labelSet }: LaunchOption, landings: Landing[]): Bitset {
  const sets = new Set<Bitset>();
  for (const { podInfo, relaxation } of landings) {
    sets.add(relaxation.labelSets);
    const counted = podInfo.group.topologies.filter((topology) => topology.column).map((topology) => topology.key);
    for (const key of [...counted, ...relaxation.podFilters.map((podFilter) => podFilter.topologyKey)]) {
      if (key) sets.add(labelSets.inDomain(key, itemAt(labelSets.column(key).domainOfLabelSet, labelSet)));
    }
  }
  return labelSets.common([...sets]);
}

function claimOptionsOf(model: Model, option: LaunchOption, landings: Landing[], launched: NodeInfo[]): ClaimOptions {
  const { pool, type } = option.poolType;
  const load = landings.reduce(
    (sum, { podInfo }) => addAmounts(sum, podInfo.group.requests),
    model.dimensions.amounts(),
  );
  // The pool's usage already counts this node. Its siblings get equal shares of what the limits leave for larger types.
  const planned: Resources = addResources({}, copyWith(type.capacity, { nodes: 1 }), -1);
  const siblings = launched.filter(({ nodePool }) => nodePool === pool.name).length;
  for (const [name, limit] of Object.entries(pool.limits)) {
    const headroom = Math.max(0, limit - (pool.used[name] ?? 0));
    planned[name] = (planned[name] ?? 0) + Math.floor((headroom * (siblings - 1)) / siblings);
  }
  return { pool, allowed: equivalentLabelSets(model, option, landings), load, planned };
}

/** The chosen type, then those that the cloud may fall back on. A cheaper one would be launched in its place. */
function requestedTypes(
  chosen: LaunchOption,
  passing: LaunchOption[],
  dearest: number,
  most: number,
): PoolInstanceType[] {
  const { zone, capacityType, price } = chosen.offering;
  // So might one of equal price, which is therefore asked for only where minValues may need it.
  const least = chosen.poolType.pool.minValues.length > 0 ? price : price + PRICE_EPSILON;
  const fallbacks = passing.filter(
    ({ offering, poolLabels }) =>
      offering.zone === zone &&
      offering.capacityType === capacityType &&
      poolLabels === chosen.poolLabels &&
      offering.price >= least &&
      offering.price < dearest - PRICE_EPSILON,
  );
  const poolTypes = poolTypesOf([chosen, ...fallbacks]);
  let length = Math.min(most, poolTypes.length);
  while (length < poolTypes.length && unmetMinValues(chosen.poolType.pool, poolTypes.slice(0, length)).length > 0)
    length++;
  return poolTypes.slice(0, length);
}

/** To be called once the drain is in the model. */
export function replacementsOf(
  state: RoundState,
  leaving: Candidate[],
  launched: NodeInfo[],
  landings: Landing[],
): Replacement[] | Blocker {
  const { model } = state;
  const quotes = launched.flatMap((nodeInfo) => {
    const { option } = nodeInfo;
    if (!option) return [];
    const own = landings.filter((landing) => landing.nodeInfo === nodeInfo);
    const claimOptions = claimOptionsOf(model, option, own, launched);
    return {
      nodeInfo,
      option,
      pods: own.length,
      claimOptions,
      worst: worstPrice(claimOptions, option),
    };
  });
  const margin = priceOfAll(leaving) - quotes.reduce((sum, { worst }) => sum + worst, 0);
  const plannedSavings = priceOfAll(leaving) - quotes.reduce((sum, { option }) => sum + option.offering.price, 0);

  for (const { option, pods, claimOptions } of quotes) {
    const { pool, type } = option.poolType;
    const objects = [{ kind: "NodePool", name: pool.name }];
    if (pods === 0) return { reason: "NoCheaperReplacement", objects, unused: type.name };
    const resource = brokenLimit(pool, type, claimOptions.planned);
    if (resource) return { reason: "PodsUnschedulable", objects, cause: "Limit", resource };
  }
  const replacements: Replacement[] = [];
  for (const { nodeInfo, option, claimOptions, worst } of quotes) {
    const { poolType, offering } = option;
    const passing = passingOptions(claimOptions, leaving, worst + margin, state.input.settings, quotes.length);
    if ("reason" in passing) return passing;
    const objects = [{ kind: "NodePool", name: poolType.pool.name }];
    if (!passing.includes(option))
      return { reason: "NoCheaperReplacement", objects, tooDear: `${offering.capacityType} ${poolType.type.name}` };
    // Even if every launch falls back to its dearest type, the command still saves what it must.
    const dearest = offering.price + (plannedSavings - requiredSavings(state, leaving)) / quotes.length;
    const most = leaving.length === 1 && isSpotToSpot(leaving, option) ? SPOT_TO_SPOT_TYPES : MAX_INSTANCE_TYPES;
    const poolTypes = requestedTypes(option, passing, dearest, most);
    const unmet = unmetMinValues(poolType.pool, poolTypes);
    if (unmet.length > 0) return { reason: "MinValuesUnmet", objects, keys: unmet };
    const requests = poolType.daemons.reduce<Amounts>(
      (sum, daemon) => addAmounts(sum, daemon.requests),
      claimOptions.load.slice(),
    );
    replacements.push({
      name: nodeInfo.name,
      ...launchOf(option),
      price: offering.price,
      instanceTypes: poolTypes.map(({ type }) => type.name),
      requests: model.dimensions.resources(requests),
    });
  }
  return replacements;
}
