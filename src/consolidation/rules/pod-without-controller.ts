import { SAFE_TO_EVICT_ANNOTATION } from "../../cluster/labels.js";
import { refOf } from "../../cluster/object-ref.js";
import { controllerOf } from "../../cluster/pod-roles.js";
import { podsWhere } from "../state/pods-where.js";
import { defineRule, EVERY_PHASE, namesIn } from "./rule.js";

const barePods = podsWhere((pod, { workloads }) => !controllerOf(pod) && !workloads.isGivenUp(pod, "bare-pods"));

export const podWithoutController = defineRule()({
  reason: "PodWithoutController",
  stage: "protection",
  heading: "A pod has no controller to bring it back",
  phases: EVERY_PHASE,
  check: ({ reschedulablePods }, state) => barePods(reschedulablePods, state).map((pod) => ({ objects: [refOf(pod)] })),
  message: ({ objects }) => `Pod has no controller, and would be lost (Pod=${namesIn(objects)})`,
  remedy: ({ objects }) =>
    `Run ${namesIn(objects)} under a controller. If it may be lost, annotate it ${SAFE_TO_EVICT_ANNOTATION}: "true", or give --allow-evicting bare-pods.`,
});
