// Short Jobs that keep coming would hold a node for ever. Where the node is worth deleting and the others have room for
// what it would turn away, a command taints it and waits for them.
import { keyOfRef } from "../../cluster/object-ref.js";
import type { Command } from "../command.js";
import type { CommandSet } from "../commands/command-set.js";
import { type Blocker, blockersOf } from "../rules/index.js";
import type { Candidate } from "../state/candidates.js";
import { podsThatMustFinish } from "../state/pods-where.js";
import type { RoundState } from "../state/round-state.js";

/** Whether the blocker goes by itself once a pod has finished. One that has already outrun the wait is unlikely to. */
export function isLeftToFinish(
  { input, workloads }: RoundState,
  { podsToMove }: Candidate,
  { reason, objects }: Blocker,
): boolean {
  if (reason !== "JobRunning" && reason !== "PodWithoutController") return false;
  const pod = podsToMove.find(({ metadata }) => objects.some((object) => keyOfRef(object) === keyOfRef(metadata)));
  if (!pod || !workloads.mustFinish(pod)) return false;
  const startedAt = Date.parse(pod.status?.startTime ?? pod.metadata.creationTimestamp ?? "");
  return Math.max(0, input.now.getTime() - startedAt) < input.settings.jobWaitMs;
}

/** Adds to the round what its other commands leave room and budget for, dearest node first. */
export function addCommandsAfterJobs(commandSet: CommandSet): Command[] {
  const { state } = commandSet;
  const onlyJobsKeep = (candidate: Candidate): boolean => {
    if (candidate.reason === "Empty" || podsThatMustFinish(candidate.reschedulablePods, state).length === 0)
      return false;
    return [...blockersOf(state, candidate, "planning")].every((blocker) => isLeftToFinish(state, candidate, blocker));
  };
  return state.candidates
    .filter(onlyJobsKeep)
    .sort((a, b) => b.price - a.price)
    .flatMap((candidate) => {
      const outcome = commandSet.add({ leaving: [candidate], options: [] });
      return "reason" in outcome ? [] : [outcome];
    });
}
