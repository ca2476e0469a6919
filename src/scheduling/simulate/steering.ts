// Where a successor goes when drover names its node. kube-scheduler still runs every filter.
import { type CycleState, preFilter } from "../constraints/relaxation.js";
import { has } from "../model/bitset.js";
import type { Model } from "../model/model.js";
import { Access, type NodeInfo, type PodInfo } from "../model/node-info.js";
import { type Chooser, emptiest } from "./scores.js";

export interface Course {
  /** Where the plan means the pod to go. It may be inside its `consolidateAfter`, which the scheduler knows nothing of. */
  to?: NodeInfo;
  /** Pods with a lower one move first. */
  turn: number;
  /** Nodes that are soon to go, from which the pod would have to move again. */
  avoids?: (nodeInfo: NodeInfo) => boolean;
}

/** A spread that admits the successor beside the old pod may still be broken once that pod has gone. */
function holdsWithoutOldPod(model: Model, podInfo: PodInfo, { relaxation }: CycleState, nodeInfo: NodeInfo): boolean {
  if (!relaxation.podFilters.some(({ topologyKey }) => topologyKey)) return true;
  return model.trial(() => {
    model.move(podInfo, undefined);
    return preFilter(relaxation, "scheduler").predicates.every((predicate) => predicate.admits(nodeInfo));
  });
}

/** The planned node where it still takes the pod, and else the emptiest that does. */
export function steered({ to, avoids }: Course): Chooser {
  return (model, podInfo, cycle) => {
    const suits = (nodeInfo: NodeInfo): boolean =>
      !avoids?.(nodeInfo) && holdsWithoutOldPod(model, podInfo, cycle, nodeInfo);
    const takes = (nodeInfo: NodeInfo): boolean =>
      nodeInfo.access !== Access.None &&
      nodeInfo.initialized &&
      has(cycle.relaxation.labelSets, nodeInfo.labelSet) &&
      model.hasRoom(nodeInfo, podInfo.group.requests) &&
      cycle.predicates.every((predicate) => predicate.admits(nodeInfo));
    if (to && takes(to) && suits(to)) return to;
    const admits = ({ id }: { id: number }): boolean => model.nodeInfos[id] !== undefined && suits(model.nodeInfos[id]);
    return emptiest(model, podInfo, { relaxation: cycle.relaxation, predicates: [...cycle.predicates, { admits }] });
  };
}
