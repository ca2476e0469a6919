import { toleratesDrain } from "../../cluster/eviction.js";
import { SAFE_TO_EVICT_ANNOTATION, START_FIRST_ANNOTATION } from "../../cluster/labels.js";
import { keyOfRef, type ObjectRef, refOf } from "../../cluster/object-ref.js";
import { Access } from "../../scheduling/model/node-info.js";
import type { Candidate } from "../state/candidates.js";
import type { RoundState } from "../state/round-state.js";
import type { StartFirstObstacle } from "../state/start-first.js";
import { defineRule, EVERY_PHASE } from "./rule.js";

type Obstacle = StartFirstObstacle | "NoEvictionCost";

export interface Found {
  objects: ObjectRef[];
  pod: ObjectRef;
  obstacle: Obstacle;
}

const OBSTACLES: Record<Obstacle, { because: string; cure?: string }> = {
  NoDeployment: { because: "no Deployment owns it" },
  ArgoRollout: { because: "an Argo Rollout owns it" },
  TurnedOff: { because: "starting first is off", cure: "Turn --start-first on, and give drover the rights for it" },
  Unreadable: {
    because: "drover cannot read its Deployment, ReplicaSet or Services",
    cure: "Give drover the right to list them",
  },
  OptedOut: { because: `it is annotated ${START_FIRST_ANNOTATION}: "false"`, cure: "Remove that annotation" },
  Recreate: { because: "its Deployment's strategy is Recreate", cure: "Change the strategy to RollingUpdate" },
  NoSurge: { because: "its Deployment has a maxSurge of 0", cure: "Raise maxSurge" },
  RolloutUnderWay: { because: "its Deployment is being rolled out", cure: "Wait for the rollout to end" },
  SingleWriterVolume: { because: "it has a volume that only one node can hold" },
  SelectedByHash: {
    because: "a Service or PodDisruptionBudget selects it by pod-template-hash",
    cure: "Select it by other labels",
  },
  ToleratesDrain: { because: "it tolerates the taint of a node that is being drained", cure: "Narrow its tolerations" },
  NoEvictionCost: { because: "its priority or deletion cost makes its node count as empty" },
};

/** Pods that are evicted go one at a time. Those that end with their nodes go together, and cover for none. */
function lastReadyOn(leaving: Candidate[], state: RoundState): Found[] {
  const { workloads } = state;
  const goesToo = (node: string): boolean =>
    leaving.some(({ name }) => name === node) || state.candidate(node)?.nodeInfo.access === Access.None;
  const found: Found[] = [];
  for (const { reschedulablePods, reason } of leaving) {
    for (const { pod, group } of reschedulablePods) {
      const obstacle = reason === "Empty" ? "NoEvictionCost" : workloads.startFirstObstacleOfShape(group);
      if (!obstacle) continue;
      const endsWithNode = reason === "Empty" || toleratesDrain(pod);
      if (workloads.isLastReady(pod, endsWithNode ? goesToo : undefined))
        found.push({ objects: [workloads.workloadOf(pod), refOf(pod)], pod: refOf(pod), obstacle });
    }
  }
  return found;
}

export const lastReadyPod = defineRule<Found>()({
  reason: "LastReadyPod",
  stage: "protection",
  heading: "A workload's last ready pod cannot be started first",
  phases: EVERY_PHASE,
  // A sibling that another move has taken down will be ready again.
  inCommand: { abortAs: "EvictionBlocked", waitsFirst: true },
  check: (candidate, state) => lastReadyOn([candidate], state),
  checkCommand: (leaving, _, state) => lastReadyOn(leaving, state)[0],
  message: ({ pod, obstacle }) =>
    `Pod is its workload's last ready one, and its successor cannot start first, since ${OBSTACLES[obstacle].because} (Pod=${keyOfRef(pod)})`,
  remedy({ pod, obstacle }) {
    const { cure } = OBSTACLES[obstacle];
    const replica = `a second replica beside ${keyOfRef(pod)}`;
    const gap = `If a gap does no harm, annotate the pod ${SAFE_TO_EVICT_ANNOTATION}: "true", or give --allow-evicting last-replicas.`;
    return `${cure ? `${cure}, or run` : "Run"} ${replica}. ${gap}`;
  },
});
