import { memo } from "../../collections/memo.js";
import type { Predicate } from "../constraints/constraint.js";
import { preFilter, type Relaxation } from "../constraints/relaxation.js";
import { has, nextMember } from "../model/bitset.js";
import type { LaunchPool } from "../model/launch-options.js";
import type { Model } from "../model/model.js";
import { type EquivalenceGroup, largestFirst, type NodeInfo, type PodInfo } from "../model/node-info.js";
import { openNewClaim, reschedulablePodsOf, untilStuck } from "./karpenter.js";
import { distinctPickers } from "./random.js";
import { bestScored, type Chooser, emptiest, type Reservation } from "./scores.js";
import { type Course, steered } from "./steering.js";

export interface Landing {
  podInfo: PodInfo;
  nodeInfo: NodeInfo;
  relaxation: Relaxation;
  /** The node took it while the old pod still counted. */
  startsFirst: boolean;
  steered: boolean;
}

export interface Departure {
  /** With `start-first-if-room` the pod is evicted first where no node takes its successor beside it. */
  how: "start-first" | "start-first-if-room" | "evict-first" | "lost";
  /** Set where a successor that starts first can be sent to a node of our choice. */
  steering?: Course;
}
export type DepartureOf = (podInfo: PodInfo) => Departure;

export type Drain = { landings: Landing[] } | { stranded: PodInfo; byScore?: true };

/** Where kube-scheduler puts an evicted pod; `needs a node` where Karpenter would launch one for it. */
function land(
  model: Model,
  pools: LaunchPool[],
  podInfo: PodInfo,
  choose: Chooser,
): Landing | "needs a node" | "nowhere" {
  const { relaxations, required } = podInfo.group;
  for (const relaxation of relaxations) {
    const cycle = preFilter(relaxation, "scheduler");
    const nodeInfo = choose(model, podInfo, cycle);
    if (nodeInfo)
      return nodeInfo.initialized || podInfo.displaced
        ? { podInfo, nodeInfo, relaxation, startsFirst: false, steered: false }
        : "nowhere";
    if (podInfo.home && relaxation === required) break;
    if (model.trial(() => openNewClaim(model, pools, [], podInfo, cycle))) return "needs a node";
  }
  return "nowhere";
}

function depart(
  model: Model,
  pools: LaunchPool[],
  podInfo: PodInfo,
  choose: Chooser,
  { how, steering }: Departure,
): ReturnType<typeof land> {
  if (how !== "evict-first") {
    const landing = model.whileDetached(podInfo, () =>
      land(model, pools, podInfo, steering ? steered(steering) : choose),
    );
    if (typeof landing === "object")
      return Object.assign(landing, { startsFirst: true, steered: steering !== undefined });
    if (how === "start-first") return landing;
  }
  model.move(podInfo, undefined);
  return land(model, pools, podInfo, choose);
}

/**
 * Each pod was placed while later ones still counted where they came from. This checks that the rules between pods
 * also hold once all have moved and the nodes have gone, by taking the pods out and putting them back.
 */
function firstUnsettled(model: Model, landings: Landing[]): PodInfo | undefined {
  const bound = landings.filter(({ podInfo }) => !podInfo.displaced && podInfo.group.required.podFilters.length > 0);
  for (const { podInfo } of bound) model.move(podInfo, undefined);
  const unsettled = untilStuck(bound, ({ podInfo, nodeInfo }) => {
    const { predicates } = preFilter(podInfo.group.required, "scheduler");
    const holds = predicates.every((predicate) => predicate.admits(nodeInfo));
    if (holds) model.move(podInfo, nodeInfo);
    return holds;
  });
  return unsettled[0]?.podInfo;
}

/** Pods that the scheduler places have the first pick of the room, since the others can be sent wherever some is left. */
function inOrderOfMoving(podInfos: PodInfo[], departureOf: DepartureOf): { podInfo: PodInfo; departure: Departure }[] {
  const turnOf = ({ steering }: Departure): number => steering?.turn ?? -1;
  return podInfos
    .map((podInfo) => ({
      podInfo,
      departure: podInfo.displaced ? { how: "evict-first" as const } : departureOf(podInfo),
    }))
    .filter(({ departure }) => departure.how !== "lost")
    .sort((a, b) => turnOf(a.departure) - turnOf(b.departure) || largestFirst(a.podInfo, b.podInfo));
}

/**
 * What happens when the nodes are tainted and their pods move one by one, each to the node that it is steered to or
 * else to the chosen one. Displaced pods take room meanwhile, and are then put back where they were.
 * It leaves its changes in the model, failure or not.
 */
function drain(
  model: Model,
  leaving: NodeInfo[],
  pools: LaunchPool[],
  choose: Chooser,
  departureOf: DepartureOf,
): Drain {
  for (const nodeInfo of leaving) model.taint(nodeInfo);
  const landings: Landing[] = [];
  for (const { podInfo, departure } of inOrderOfMoving(
    [...reschedulablePodsOf(leaving), ...model.displaced],
    departureOf,
  )) {
    const landing = depart(model, pools, podInfo, choose, departure);
    if (typeof landing === "object") {
      model.move(podInfo, landing.nodeInfo);
      landings.push(landing);
    } else if (podInfo.home || landing === "needs a node") {
      return { stranded: podInfo };
    }
  }
  for (const podInfo of model.displaced) model.move(podInfo, podInfo.home);
  for (const nodeInfo of leaving) model.remove(nodeInfo);
  const stranded = firstUnsettled(model, landings);
  return stranded ? { stranded } : { landings };
}

/** Other ties send other pods to a node, so one spare place may be gone when a pod's turn comes. This many will not. */
const SPARE_PLACES = 4;

/** A rule across zones confines a pod to a zone that depends on where its siblings went, so each zone needs them. */
function hasSparePlaces(model: Model, podInfo: PodInfo, relaxation: Relaxation): boolean {
  const { labelSets, nodeInfos } = model;
  const { predicates } = preFilter(relaxation, "scheduler");
  const suffice = (applying: readonly Predicate[]): boolean =>
    model.nodesFor(podInfo, { relaxation, predicates: applying }, SPARE_PLACES).length === SPARE_PLACES;
  const ofNode = predicates.filter((_, at) => !relaxation.podFilters[at]?.topologyKey);
  const sufficeInEachDomain = (key: string): boolean =>
    labelSets.column(key).values.every((_, at) => {
      const domain = labelSets.inDomain(key, at);
      const isInUse = nodeInfos[nextMember(labelSets.common([domain, relaxation.labelSets]), 0)]?.stateNode;
      return !isInUse || suffice([{ admits: ({ labelSet }) => has(domain, labelSet) }, ...ofNode]);
    });
  return suffice(predicates) && relaxation.podFilters.every(({ topologyKey: key }) => !key || sufficeInEachDomain(key));
}

function leavesRoomToSpare(model: Model, landings: Landing[]): boolean {
  const asked = new Map<EquivalenceGroup, Set<Relaxation>>();
  return landings.toReversed().every(({ podInfo, relaxation }) => {
    const relaxations = memo(asked, podInfo.group, () => new Set());
    if (relaxations.has(relaxation)) return true;
    relaxations.add(relaxation);
    return hasSparePlaces(model, podInfo, relaxation);
  });
}

/** Each draw breaks the scheduler's ties another way. Together they score about this many pairs of a pod and a node. */
const PAIRS_SCORED = 20_000;
const MAX_DRAWS = 32;

/**
 * The drain in which each pod goes to the emptiest node. That is only the largest part of the scheduler's score, so a
 * tight packing must also hold when pods are placed by the whole of it.
 */
export function simulateDrainWithTies(
  model: Model,
  leaving: NodeInfo[],
  replacements: NodeInfo[],
  pools: LaunchPool[],
  departureOf: DepartureOf,
): Drain {
  const checkpoint = model.checkpoint();
  const planned = drain(model, leaving, pools, emptiest, departureOf);
  if ("stranded" in planned || planned.landings.every(({ steered }) => steered)) return planned;
  if (leavesRoomToSpare(model, planned.landings)) return planned;

  model.rollback(checkpoint);
  const meant = new Map(planned.landings.map(({ podInfo, nodeInfo }) => [podInfo, nodeInfo]));
  const reserved: Reservation = { replacements, isMeantFor: (podInfo, nodeInfo) => meant.get(podInfo) === nodeInfo };
  const draws = Math.min(MAX_DRAWS, Math.ceil(PAIRS_SCORED / planned.landings.length / model.nodeInfos.length));
  for (const breakTie of distinctPickers(draws)) {
    const scored = model.trial(() => drain(model, leaving, pools, bestScored(breakTie, reserved), departureOf));
    if ("stranded" in scored) return { ...scored, byScore: true };
  }
  return drain(model, leaving, pools, emptiest, departureOf);
}
