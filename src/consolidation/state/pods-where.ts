import type { Pod } from "../../cluster/pod.js";
import { memo } from "../../collections/memo.js";
import type { PodInfo } from "../../scheduling/model/node-info.js";
import type { RoundState } from "./round-state.js";

/**
 * Makes a filter for pods, by a test of what a `PodTemplate` holds: never their labels, volumes, resources or status.
 * A round runs the test once for each template, and where none passes it looks at no pod.
 */
export function podsWhere(
  passes: (sample: Pod, state: RoundState) => boolean,
): (podInfos: readonly PodInfo[], state: RoundState) => Pod[] {
  const known = new WeakMap<RoundState, Set<number>>();
  const passingIn = (state: RoundState): Set<number> => {
    const ids = new Set<number>();
    for (const { id, sample } of state.templates) if (passes(sample, state)) ids.add(id);
    return ids;
  };
  return (podInfos, state) => {
    const passing = known.get(state) ?? memo(known, state, () => passingIn(state));
    const pods: Pod[] = [];
    if (passing.size > 0) for (const { pod, group } of podInfos) if (passing.has(group.template.id)) pods.push(pod);
    return pods;
  };
}

export const lostPods = podsWhere((pod, { workloads }) => workloads.isLost(pod));
export const podsThatMustFinish = podsWhere((pod, { workloads }) => workloads.mustFinish(pod));
