import type { PodDisruptionBudget } from "../../cluster/disruption-budget.js";
import { START_FIRST_ANNOTATION } from "../../cluster/labels.js";
import { keyOfRef, type ObjectRef, refOf } from "../../cluster/object-ref.js";
import { pdbStatus, podsUnder } from "../../cluster/pdb-status.js";
import { itemAt } from "../../collections/item-at.js";
import { memo } from "../../collections/memo.js";
import { compareText } from "../../collections/order.js";
import { isNeverOpen } from "../state/pod-budgets.js";
import type { RoundState } from "../state/round-state.js";
import { defineRule, EVERY_PHASE, namesIn } from "./rule.js";

export interface Found {
  pod: ObjectRef;
  cause: "Overlap" | "NeverOpen" | "NoStatus" | "Spent";
  /** Only consent is missing for the pod to move with its successor started first. */
  couldStartFirst: boolean;
}

const causes = new WeakMap<RoundState, Map<PodDisruptionBudget, Found["cause"]>>();

/** Where the status does not count the budget's pods, as in a manifest, they are counted here. */
function whyClosed(budget: PodDisruptionBudget, state: RoundState): Found["cause"] {
  if (isNeverOpen(budget)) return "NeverOpen";
  if (budget.status?.expectedPods !== undefined) return "Spent";
  const known = memo(causes, state, () => new Map<PodDisruptionBudget, Found["cause"]>());
  return memo(known, budget, () => {
    const status = pdbStatus(budget, podsUnder(budget, state.input.cluster.pods));
    if (isNeverOpen({ ...budget, status })) return "NeverOpen";
    return budget.status?.disruptionsAllowed === undefined ? "NoStatus" : "Spent";
  });
}

export const blockedByPdb = defineRule<Found>()({
  reason: "BlockedByPDB",
  stage: "protection",
  heading: "A PodDisruptionBudget forbids an eviction",
  phases: EVERY_PHASE,
  inCommand: { abortAs: "EvictionBlocked", waitsFirst: true },
  check: (candidate, state) => {
    const { podBudgets, workloads } = state;
    return podBudgets.blockedAmong(candidate.podInfos).flatMap((pod) => {
      const budgets = podBudgets.blocking(pod);
      // An empty command moves no pod, so it starts none first.
      const opens = candidate.reason !== "Empty" && workloads.surgeOpens(pod, budgets);
      if (opens && workloads.maySurgeUnder(pod, budgets)) return [];
      const objects = budgets.map(refOf).sort((a, b) => compareText(a.name, b.name));
      const cause = budgets.length > 1 ? "Overlap" : whyClosed(itemAt(budgets, 0), state);
      return [{ objects, pod: refOf(pod), cause, couldStartFirst: opens } as const];
    });
  },
  message({ objects, cause }) {
    const names = objects.map(keyOfRef).join(" ");
    return cause === "Overlap"
      ? `Eviction does not support multiple PDBs (PodDisruptionBudget(s)=[${names}])`
      : `Pdb prevents pod evictions (PodDisruptionBudget=[${names}])`;
  },
  remedy({ objects, pod, cause, couldStartFirst }) {
    const names = namesIn(objects);
    if (cause === "Overlap")
      return `Let only one of ${names} select ${keyOfRef(pod)}: no pod under two PodDisruptionBudgets can be evicted.`;
    if (cause === "NoStatus")
      return `${names} has no status, so it allows no eviction. Give drover the budget as the cluster has it, and not its manifest.`;
    const change =
      cause === "NeverOpen"
        ? `Let ${names} allow an eviction. It asks for all its pods to stay up, so it never does: add a replica, or lower what it asks for.`
        : `Let ${names} allow an eviction. Its disruptionsAllowed is 0, and rises once more of its pods are ready.`;
    return couldStartFirst
      ? `${change} Or annotate ${names} with ${START_FIRST_ANNOTATION}: "true". Each pod's successor is then ready before the pod goes, and the budget is never broken.`
      : change;
  },
});
