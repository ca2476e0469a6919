// Which PodDisruptionBudgets hold a pod. `rules/pdb.ts` decides what that means for its node.
import { findCondition } from "../../cluster/conditions.js";
import type { PodDisruptionBudget } from "../../cluster/disruption-budget.js";
import { KARPENTER_TAINT } from "../../cluster/labels.js";
import { isActive, isOwnedBy } from "../../cluster/pod-roles.js";
import type { Pod } from "../../cluster/pod.js";
import { tolerates } from "../../cluster/tolerations.js";
import { emptySlots } from "../../collections/slots.js";
import type { NodeInfo, PodInfo } from "../../scheduling/model/node-info.js";
import type { PodShapes } from "../../scheduling/model/pod-shapes.js";

const NONE: PodDisruptionBudget[] = [];

const isSpent = ({ status }: PodDisruptionBudget): boolean => !status?.disruptionsAllowed;

function allowsNone({ spec = {} }: PodDisruptionBudget): boolean {
  return spec.maxUnavailable === 0 || spec.maxUnavailable === "0%" || spec.minAvailable === "100%";
}

/** It is closed although all its pods are ready, as with one replica under `minAvailable: 1`. */
export function isNeverOpen(budget: PodDisruptionBudget): boolean {
  const { expectedPods, desiredHealthy } = budget.status ?? {};
  return (
    allowsNone(budget) || (expectedPods !== undefined && desiredHealthy !== undefined && desiredHealthy >= expectedPods)
  );
}

function mayHold(budgets: PodDisruptionBudget[]): boolean {
  return budgets.length > 1 || budgets.some(isSpent) || budgets.some(allowsNone);
}

export class PodBudgets {
  /** Only the pods that some budget may hold. */
  private readonly ofPod = new Map<Pod, PodDisruptionBudget[]>();
  /** The same, by the id of the pod's group. */
  private readonly ofGroup: (PodDisruptionBudget[] | undefined)[];

  constructor(budgets: PodDisruptionBudget[], shapes: PodShapes, nodeInfos: readonly NodeInfo[]) {
    const ofShape = emptySlots<PodDisruptionBudget[]>(shapes.list.length);
    for (const budget of budgets) {
      const alone = [budget];
      const selection = { namespaces: shapes.only(budget.metadata.namespace), selector: budget.spec?.selector };
      for (const { id } of shapes.selectedBy(selection)) ofShape[id] = ofShape[id]?.concat(alone) ?? alone;
    }
    // Most budgets allow an eviction, and select no pod that another does.
    this.ofGroup = ofShape.map((selecting) => (selecting && mayHold(selecting) ? selecting : undefined));
    for (const { pods } of this.ofGroup.some(Boolean) ? nodeInfos : []) {
      for (const { pod, group } of pods) {
        const selecting = this.ofGroup[group.id];
        if (selecting) this.ofPod.set(pod, selecting);
      }
    }
  }

  /** Those that some budget forbids evicting now. */
  blockedAmong(podInfos: readonly PodInfo[]): Pod[] {
    const pods: Pod[] = [];
    if (this.ofPod.size === 0) return pods;
    for (const { pod, group } of podInfos) if (this.ofGroup[group.id] && this.blocking(pod).length > 0) pods.push(pod);
    return pods;
  }

  /** The budgets that forbid evicting the pod now. */
  blocking(pod: Pod): PodDisruptionBudget[] {
    return this.holding(pod, isSpent);
  }

  /** Whether waiting would never help, as Karpenter judges it. */
  blockForGood(pod: Pod): boolean {
    return this.holding(pod, allowsNone).length > 0;
  }

  private holding(pod: Pod, isClosed: (budget: PodDisruptionBudget) => boolean): PodDisruptionBudget[] {
    const budgets = this.ofPod.get(pod);
    if (!budgets || (budgets.length === 1 && !budgets.some(isClosed))) return NONE;
    const neverEvicted = isOwnedBy(pod, "Node") || tolerates(pod.spec, { key: KARPENTER_TAINT, effect: "NoSchedule" });
    if (neverEvicted || !isActive(pod)) return NONE;
    const letsUnreadyGo = budgets.length === 1 && budgets[0]?.spec?.unhealthyPodEvictionPolicy === "AlwaysAllow";
    return letsUnreadyGo && findCondition(pod, "Ready")?.status === "False" ? NONE : budgets;
  }
}
