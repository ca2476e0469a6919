// Turns a part of the cluster into a packing, with the prices and budgets that bear on it.
import { ZONE_LABEL } from "../../../cluster/labels.js";
import { controllerOf } from "../../../cluster/pod-roles.js";
import { itemAt } from "../../../collections/item-at.js";
import { groupBy, memo } from "../../../collections/memo.js";
import { compareText } from "../../../collections/order.js";
import { preFilter, type Relaxation } from "../../../scheduling/constraints/relaxation.js";
import { type Bitset, has } from "../../../scheduling/model/bitset.js";
import { addAmounts, type Amounts, CPU, MEMORY } from "../../../scheduling/model/dimensions.js";
import type { LaunchPool } from "../../../scheduling/model/launch-options.js";
import type { NodeInfo, PodInfo } from "../../../scheduling/model/node-info.js";
import type { Target } from "../../../scheduling/model/target.js";
import { openNewClaim } from "../../../scheduling/simulate/karpenter.js";
import type { MoveKind } from "../../command.js";
import { leastBalancedSavings } from "../../rules/balanced.js";
import { isLastResort } from "../../rules/replacement-price.js";
import { isSpotOption } from "../../rules/spot-to-spot.js";
import { type Candidate, isSpot, priceOfAll } from "../../state/candidates.js";
import type { RoundState } from "../../state/round-state.js";
import { admitsAcrossZones, spansZones } from "./admits.js";
import { type CommandSize, commandSizeOf } from "./command-size.js";
import { evictionPrice, HARSH_EVICTION, worthOf } from "./objective.js";
import type { Offer, Offers } from "./offers.js";
import { type Bin, binOf, type Mover, Packing, type Source } from "./packing.js";
import type { DealtPart } from "./parts.js";
import { Shares } from "./shares.js";

/** Pods that may use the same launch options. */
export interface Kind {
  labelSets: Bitset;
  /** Where a rule across zones will most likely keep them. */
  zone: string | undefined;
  pools: LaunchPool[];
}

export interface Problem {
  state: RoundState;
  packing: Packing;
  shares: Shares;
  kinds: Kind[];
  /** Cheapest first. */
  allOffersOf: (pool: LaunchPool) => Offer[];
  /** Those that some command could pay for. */
  offersOf: (pool: LaunchPool) => Offer[];
  /** The kinds whose pods would go there. Offers that serve the same kinds share one list. */
  kindsOn: (offer: Offer) => number[];
  /** Cheapest first: what could be launched in the pod's zone for pods of its kind. */
  offersNear: (mover: Mover) => Offer[];
  /** What the whole load would cost on the nodes that suit it best, in dollars an hour. */
  idealCost: number;
  /** The same, on new nodes alone. */
  launchCost: number;
  commandSize: CommandSize;
}

const zoneOf = ({ stateNode, option }: NodeInfo): string | undefined =>
  stateNode?.labels[ZONE_LABEL] ?? option?.offering.zone;

/** Not by age or UID, so that a dump gives the same layout in a file as in the sandbox, which makes its pods anew. */
const largestThenByName = ({ group: a, pod: podA }: PodInfo, { group: b, pod: podB }: PodInfo): number =>
  itemAt(b.requests, CPU) - itemAt(a.requests, CPU) ||
  itemAt(b.requests, MEMORY) - itemAt(a.requests, MEMORY) ||
  compareText(podA.metadata.name, podB.metadata.name);

/** A preference binds unless no node, existing or new, meets it. */
function relaxationOf({ model, pools }: RoundState, podInfo: PodInfo): Relaxation {
  const { relaxations, required } = podInfo.group;
  if (relaxations.length < 2) return required;
  return model.trial(() => {
    if (podInfo.nodeInfo) model.close(podInfo.nodeInfo);
    model.move(podInfo, undefined);
    const isMet = (relaxation: Relaxation): boolean => {
      const cycle = preFilter(relaxation, "scheduler");
      return Boolean(model.findNode(podInfo, cycle, "first") ?? openNewClaim(model, pools, [], podInfo, cycle));
    };
    return relaxations.find((relaxation) => relaxation === required || isMet(relaxation)) ?? required;
  });
}

/** A pod is planned to be evicted first only where its own rules shut it out of every zone while it runs. */
function moveKindOf(state: RoundState, podInfo: PodInfo, relaxation: Relaxation, zones: Target[]): MoveKind | "lost" {
  const { pod, group, nodeInfo } = podInfo;
  const kind = state.workloads.moveKindOfShape(group);
  if (kind !== "start-first" || !nodeInfo || !spansZones(relaxation)) return kind;
  const passesOn = (targets: Target[]): boolean => {
    const allowed = targets.filter(({ labelSet }) => has(relaxation.labelSets, labelSet));
    return admitsAcrossZones({ group, relaxation, how: kind }, nodeInfo, allowed).length > 0;
  };
  const canStartFirst = passesOn(zones.slice(0, 8)) || passesOn(zones);
  return canStartFirst || state.workloads.mustStartFirst(pod) ? kind : "evict-first";
}

/**
 * The nodes that waste most go first, which saves soonest and leaves the scheduler no empty node to favour. Those of
 * one zone follow each other, so that they can pay for a launch there together.
 */
function inOrderOfLeaving(
  { removable, standing }: DealtPart,
  waste: (of: Candidate) => number,
  run: number,
): Candidate[] {
  const planned = new Map(standing.flatMap(({ nodes }) => nodes).map((name, at) => [name, at]));
  const byWaste = removable.toSorted((a, b) => waste(b) - waste(a) || compareText(a.name, b.name));
  const ranked = [...groupBy(byWaste, ({ nodeInfo }) => zoneOf(nodeInfo)).values()].flatMap((inZone) =>
    inZone.map((candidate, at) => ({ candidate, lead: byWaste.indexOf(inZone[at - (at % run)] ?? candidate) })),
  );
  const rankOf = ({ candidate, lead }: (typeof ranked)[number]): number =>
    planned.get(candidate.name) ?? planned.size + lead;
  return ranked.sort((a, b) => rankOf(a) - rankOf(b)).map(({ candidate }) => candidate);
}

function launchingOf(
  state: RoundState,
  offersUpTo: (pool: LaunchPool, most: number) => Offer[],
  removable: Candidate[],
  commandSize: CommandSize,
): Problem["offersOf"] {
  const barsSpot = !state.input.settings.spotToSpot && removable.every(isSpot);
  const dearestOfEachPool = [...groupBy(removable, ({ pool }) => pool).values()].flatMap((members) =>
    members.sort((a, b) => b.price - a.price).filter((candidate, at) => at < commandSize(candidate, 0)),
  );
  const most = priceOfAll(dearestOfEachPool);
  const isOpen = ({ option, price }: Offer): boolean => price < most && !(barsSpot && isSpotOption(option));
  const known = new Map<LaunchPool, Offer[]>();
  return (pool) => memo(known, pool, () => offersUpTo(pool, most).filter(isOpen));
}

function offersNearOf(kinds: Kind[], offersOf: Problem["offersOf"]): Problem["offersNear"] {
  const known = new Map<string, Offer[]>();
  return ({ kind, relaxation, source: { bin } }) =>
    memo(known, `${kind} ${bin.zone}`, () =>
      (kinds[kind]?.pools.slice(0, 1) ?? [])
        .flatMap(offersOf)
        .filter(({ option }) => option.offering.zone === bin.zone && has(relaxation.labelSets, option.labelSet))
        .filter(({ option }) => !isLastResort(option)),
    );
}

function kindsOnOf(kinds: Kind[]): Problem["kindsOn"] {
  const lists = new Map<string, number[]>();
  const known = new Map<Offer, number[]>();
  const find = ({ option: { labelSet, offering } }: Offer): number[] => {
    const served = kinds.flatMap(({ labelSets, zone = offering.zone }, kind) =>
      zone === offering.zone && has(labelSets, labelSet) ? kind : [],
    );
    return memo(lists, served.join(), () => served);
  };
  return (offer) => known.get(offer) ?? memo(known, offer, () => find(offer));
}

export function problemOf(state: RoundState, offers: Offers, part: DealtPart, filled: Set<NodeInfo>): Problem {
  const { model, input } = state;
  const { removable, receivers } = part;
  const podInfos = removable.flatMap(({ reschedulablePods }) => reschedulablePods);
  const relaxations = new Map(podInfos.map((podInfo) => [podInfo, relaxationOf(state, podInfo)]));
  const sets = [...new Set([...relaxations.values()].map(({ labelSets }) => labelSets))];
  const commandSize = commandSizeOf(state, part);
  const offered = new Map<LaunchPool, Offer[]>();
  const allOffersOf = (pool: LaunchPool): Offer[] => memo(offered, pool, () => offers.of(pool, sets));
  const offersOf = launchingOf(state, (pool, most) => offers.of(pool, sets, most), removable, commandSize);
  const likelyOffers = [...new Set(sets.flatMap((set) => offers.poolsFor(set).slice(0, 1)))].flatMap(offersOf);

  const shares = new Shares(removable);
  const roomOf = ({ nodeInfo, load }: Candidate): Amounts => addAmounts(model.freeOn(nodeInfo).slice(), load);
  const least = (rates: number[]): number => Math.min(...rates.filter((rate) => rate > 0));
  const launchCost = least(likelyOffers.map(({ price, option }) => price / shares.usable(option.poolType.room)));
  const ownCost = least(removable.map((candidate) => worthOf(candidate, state, 0) / shares.usable(roomOf(candidate))));
  const idealCost = [Math.min(launchCost, ownCost)].find(Number.isFinite) ?? 0;
  const waste = (candidate: Candidate): number =>
    worthOf(candidate, state, 0) - idealCost * shares.size(candidate.load);
  const ordered = inOrderOfLeaving(part, waste, Math.min(...removable.map((each) => commandSize(each, 0))));

  // One empty node of each sort, to ask a rule across zones about.
  const zones = [
    ...removable.map(({ nodeInfo }) => nodeInfo),
    ...receivers,
    ...likelyOffers.map(({ option }) => option),
  ].map(({ labelSet }): Target => ({ id: -1, labelSet, pods: [] }));
  const kinds = new Map<string, Kind & { number: number }>();
  const families = new Map<string, Mover[]>();
  const movers: Mover[] = [];
  const sources = ordered.map((candidate, rank): Source => {
    const { nodeInfo, reschedulablePods, price, isPriced } = candidate;
    const moves = reschedulablePods.toSorted(largestThenByName).map((podInfo) => {
      const relaxation = relaxations.get(podInfo) ?? podInfo.group.required;
      return { podInfo, relaxation, how: moveKindOf(state, podInfo, relaxation, zones) };
    });
    const harsh = filled.has(nodeInfo)
      ? moves
      : moves.filter(({ podInfo, how }) => how !== state.workloads.moveKindOfShape(podInfo.group));
    const evictions = moves.length + harsh.length * (HARSH_EVICTION - 1);
    const cost = worthOf(candidate, state, evictions) - evictions * evictionPrice(state);
    const bin = binOf(nodeInfo, zoneOf(nodeInfo), model.freeOn(nodeInfo).slice(), cost, candidate.load);
    const floor = Math.max(moves.length * evictionPrice(state), (price * input.settings.minSavingsPercent) / 100);
    const spare = isPriced ? price - Math.max(floor, leastBalancedSavings(candidate, state)) : 0;
    const source: Source = { rank, candidate, bin, movers: [], spare };

    for (const { podInfo, relaxation, how } of moves) {
      if (how === "lost") continue;
      const { group, pod } = podInfo;
      const { labelSets } = relaxation;
      const zone = spansZones(relaxation) ? bin.zone : undefined;
      const make = (): Kind & { number: number } => ({
        labelSets,
        zone,
        pools: offers.poolsFor(labelSets),
        number: kinds.size,
      });
      const { number: kind } = memo(kinds, `${sets.indexOf(labelSets)} ${zone}`, make);
      const siblings = spansZones(relaxation)
        ? memo(families, `${group.namespace}/${controllerOf(pod)?.name}`, () => [])
        : undefined;
      const size = siblings?.[0]?.size ?? shares.size(group.requests);
      const order = movers.length;
      const mover: Mover = {
        podInfo,
        group,
        relaxation,
        how,
        source,
        order,
        size,
        kind,
        siblings,
        domains: relaxation.podFilters.flatMap(({ topologyKey: key }) =>
          key ? [model.labelSets.column(key).domainOfLabelSet] : [],
        ),
        at: bin,
        slot: 0,
        wanted: undefined,
        zoneOf: undefined,
      };
      for (const list of [movers, source.movers, siblings]) list?.push(mover);
    }
    return source;
  });
  const fixed = receivers.map((nodeInfo): Bin => binOf(nodeInfo, zoneOf(nodeInfo), model.freeOn(nodeInfo).slice(), 0));
  const packing = new Packing(sources, fixed, movers);
  const kindList = [...kinds.values()];
  const offersNear = offersNearOf(kindList, offersOf);
  return {
    state,
    packing,
    shares,
    kinds: kindList,
    allOffersOf,
    offersOf,
    kindsOn: kindsOnOf(kindList),
    offersNear,
    idealCost,
    launchCost,
    commandSize,
  };
}
