import { addResources, raiseResources } from "../../cluster/requests.js";
import type { Resources } from "../../cluster/resources.js";
import { type CycleState, preFilter } from "../constraints/relaxation.js";
import { type LaunchPool, offersAny } from "../model/launch-options.js";
import type { Choice, Model } from "../model/model.js";
import { largestFirst, type NodeInfo, type PodInfo } from "../model/node-info.js";
import { NewNodeClaim, servingTypes } from "./new-node-claim.js";

export interface Simulation {
  /** Pods on existing nodes are bound to them in the model. */
  newClaims: NewNodeClaim[];
  /** The pods that fail it: those that fit nowhere, and those that only a node which is not initialized takes. */
  stranded: PodInfo[];
}

/** Until a NodeClaim's type is chosen, it counts against the limits at the largest that it could be. */
function plannedIn(pool: LaunchPool, newClaims: NewNodeClaim[]): Resources {
  const planned: Resources = {};
  if (Object.keys(pool.limits).length === 0) return planned;
  for (const newClaim of newClaims.filter((other) => other.pool === pool)) {
    const largest = servingTypes(newClaim).reduce<Resources>(
      (peak, { type }) => raiseResources(peak, type.capacity),
      {},
    );
    largest.nodes = 1;
    addResources(planned, largest);
  }
  return planned;
}

/** A new node for the pod from the first pool that admits it. */
export function openNewClaim(
  model: Model,
  pools: LaunchPool[],
  newClaims: NewNodeClaim[],
  podInfo: PodInfo,
  cycle: CycleState,
): NewNodeClaim | undefined {
  for (const pool of pools) {
    if (!offersAny(pool, cycle.relaxation.labelSets)) continue;
    const newClaim = new NewNodeClaim(model, pool, plannedIn(pool, newClaims), newClaims.length);
    if (newClaim.tryAdd(podInfo, cycle)) return newClaim;
  }
  return undefined;
}

function place(
  model: Model,
  pools: LaunchPool[],
  newClaims: NewNodeClaim[],
  podInfo: PodInfo,
  choice: Choice,
): boolean {
  for (const relaxation of podInfo.group.relaxations) {
    const cycle = preFilter(relaxation, "karpenter");
    const nodeInfo = model.findNode(podInfo, cycle, choice);
    if (nodeInfo) {
      model.move(podInfo, nodeInfo);
      return true;
    }
    const emptiestFirst =
      newClaims.length > 1 ? newClaims.toSorted((a, b) => a.pods.length - b.pods.length) : newClaims;
    if (emptiestFirst.some((newClaim) => newClaim.tryAdd(podInfo, cycle))) return true;
    const newClaim = openNewClaim(model, pools, newClaims, podInfo, cycle);
    if (newClaim) {
      newClaims.push(newClaim);
      return true;
    }
  }
  return false;
}

export function reschedulablePodsOf(nodeInfos: NodeInfo[]): PodInfo[] {
  const reschedulablePods: PodInfo[] = [];
  for (const { pods } of nodeInfos)
    for (const podInfo of pods) if (podInfo.reschedulable) reschedulablePods.push(podInfo);
  return reschedulablePods;
}

/** Tries the items again while some succeed, and returns those that never did. */
export function untilStuck<Item>(items: Item[], succeeds: (item: Item) => boolean): Item[] {
  for (let waiting = items; ;) {
    const failed = waiting.filter((item) => !succeeds(item));
    if (failed.length === 0 || failed.length === waiting.length) return failed;
    waiting = failed;
  }
}

/**
 * Karpenter's simulation: the nodes lose their pods at once, and those and the displaced ones look for places.
 * As for kube-scheduler, a node that is being drained is still a topology domain.
 * It leaves its changes in the model, so run it inside a trial.
 */
export function simulate(model: Model, leaving: NodeInfo[], pools: LaunchPool[], choice: Choice): Simulation {
  const podInfos = [...reschedulablePodsOf(leaving), ...model.displaced].sort(largestFirst);
  for (const nodeInfo of leaving) model.vacate(nodeInfo);
  for (const podInfo of model.displaced) model.move(podInfo, undefined);

  const newClaims: NewNodeClaim[] = [];
  const unplaced = untilStuck(podInfos, (podInfo) => place(model, pools, newClaims, podInfo, choice));
  const onBootingNodes = podInfos.filter((podInfo) => !podInfo.displaced && podInfo.nodeInfo?.initialized === false);
  // A pending pod, which has no home, is no worse off for fitting nowhere.
  return { newClaims, stranded: [...unplaced.filter((podInfo) => podInfo.home), ...onBootingNodes] };
}
