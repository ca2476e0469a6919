import { SAFE_TO_EVICT_ANNOTATION } from "../../cluster/labels.js";
import { refOf } from "../../cluster/object-ref.js";
import { podsThatMustFinish } from "../state/pods-where.js";
import { defineRule, EVERY_PHASE, namesIn } from "./rule.js";

export const jobRunning = defineRule()({
  reason: "JobRunning",
  stage: "protection",
  heading: "A pod that runs once has not finished",
  phases: EVERY_PHASE,
  check: ({ reschedulablePods }, state) =>
    podsThatMustFinish(reschedulablePods, state).map((pod) => ({ objects: [refOf(pod)] })),
  message: ({ objects }) => `Pod runs once, and evicting it would throw its work away (Pod=${namesIn(objects)})`,
  remedy: ({ objects }) =>
    `Wait for ${namesIn(objects)} to finish. If it may start again, annotate it ${SAFE_TO_EVICT_ANNOTATION}: "true", or give --allow-evicting jobs.`,
});
