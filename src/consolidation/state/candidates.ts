import type { Catalogue, InstanceType } from "../../catalogue/catalogue.js";
import { CAPACITY_TYPE_LABEL, INSTANCE_TYPE_LABEL, OS_LABEL, ZONE_LABEL } from "../../cluster/labels.js";
import type { NodeClaim } from "../../cluster/node-claim.js";
import type { NodePool } from "../../cluster/node-pool.js";
import type { ObjectRef } from "../../cluster/object-ref.js";
import type { Pod } from "../../cluster/pod.js";
import { decideMarking, type Marking } from "../../marking/decide.js";
import { addAmounts, type Amounts } from "../../scheduling/model/dimensions.js";
import type { Model } from "../../scheduling/model/model.js";
import { largestFirst, type NodeInfo, type PodInfo } from "../../scheduling/model/node-info.js";
import type { StateNode } from "../../scheduling/model/state-nodes.js";
import type { DisruptionReason } from "./budgets.js";

/** A node that has a NodeClaim, as the cluster stands before any command. It may yet be blocked. */
export interface Candidate {
  readonly name: string;
  readonly nodeInfo: NodeInfo;
  readonly stateNode: StateNode;
  readonly claim: NodeClaim;
  readonly pool?: NodePool;
  readonly marking: Marking;
  readonly type?: InstanceType;
  /** The least that it costs. Where it is not `isPriced` that is 0, which may be computed with but never shown. */
  readonly price: number;
  readonly isPriced: boolean;
  /** All its unfinished pods, those that would have to move, and what these request. */
  readonly podInfos: PodInfo[];
  readonly reschedulablePods: PodInfo[];
  readonly load: Amounts;
  /** The objects behind those two lists. */
  readonly pods: Pod[];
  readonly podsToMove: Pod[];
  readonly reason: DisruptionReason;
  readonly disruptionCost: number;
}

/** Prices are decimal fractions, so sums that are equal on paper can differ by this. */
export const PRICE_EPSILON = 1e-9;

export function roundPrice(dollars: number): number {
  return Math.round(dollars * 1e9) / 1e9;
}

export function priceOfAll(candidates: readonly Candidate[]): number {
  return candidates.reduce((sum, { price }) => sum + price, 0);
}

export function countReschedulable(candidates: readonly Candidate[]): number {
  return candidates.reduce((sum, { reschedulablePods }) => sum + reschedulablePods.length, 0);
}

export function nodeRef({ name }: Candidate): ObjectRef {
  return { kind: "Node", name };
}

export function poolRef({ stateNode }: Candidate): ObjectRef {
  return { kind: "NodePool", name: stateNode.nodePool ?? "" };
}

export function isSpot({ stateNode }: Candidate): boolean {
  return stateNode.labels[CAPACITY_TYPE_LABEL] === "spot";
}

export function priceOf({ labels }: Pick<StateNode, "labels">, type: InstanceType | undefined): number | null {
  const offerings = (type?.offerings ?? []).filter(
    ({ zone, capacityType }) => zone === labels[ZONE_LABEL] && capacityType === labels[CAPACITY_TYPE_LABEL],
  );
  return (offerings.find((offering) => offering.labels[OS_LABEL] === labels[OS_LABEL]) ?? offerings[0])?.price ?? null;
}

const podsOf = (podInfos: PodInfo[]): Pod[] => podInfos.map(({ pod }) => pod);

export function candidatesOf(
  model: Model,
  pools: NodePool[],
  catalogue: Catalogue | undefined,
  now: Date,
): Candidate[] {
  const poolNamed = new Map<string | undefined, NodePool>(pools.map((pool) => [pool.metadata.name, pool]));
  const typeNamed = new Map<string | undefined, InstanceType>(catalogue?.types.map((type) => [type.name, type]));
  return model.nodeInfos.flatMap((nodeInfo): Candidate[] => {
    const { stateNode, name } = nodeInfo;
    if (!stateNode?.claim) return [];
    const { claim } = stateNode;
    const pool = poolNamed.get(stateNode.nodePool);
    const type = typeNamed.get(stateNode.labels[INSTANCE_TYPE_LABEL]);
    // Sorted, so that the order of the input decides nothing. A pod that is only nominated is not the node's yet.
    const podInfos = nodeInfo.pods.filter(({ group }) => group.template.bound).sort(largestFirst);
    const reschedulablePods = podInfos.filter((podInfo) => podInfo.reschedulable);
    const load = model.dimensions.amounts();
    let podCosts = 0;
    for (const { group } of reschedulablePods) {
      addAmounts(load, group.requests);
      podCosts += Math.max(0, group.template.evictionCost);
    }
    const podsToMove = podsOf(reschedulablePods);
    const marking = decideMarking(claim, pool, now);
    const price = priceOf(stateNode, type);
    const reason = podCosts > 0 ? "Underutilized" : "Empty";
    return [
      {
        name,
        nodeInfo,
        stateNode,
        claim,
        pool,
        marking,
        type,
        price: price ?? 0,
        isPriced: price !== null,
        pods: podsOf(podInfos),
        podsToMove,
        podInfos,
        reschedulablePods,
        load,
        reason,
        disruptionCost: 1 + podCosts,
      },
    ];
  });
}
