import { safeToEvict } from "../../cluster/eviction.js";
import { SAFE_TO_EVICT_ANNOTATION } from "../../cluster/labels.js";
import { refOf } from "../../cluster/object-ref.js";
import { podsWhere } from "../state/pods-where.js";
import { defineRule, EVERY_PHASE, namesIn } from "./rule.js";

const unsafePods = podsWhere((pod) => safeToEvict(pod) === false);

export const notSafeToEvict = defineRule()({
  reason: "NotSafeToEvict",
  stage: "protection",
  heading: "A pod is annotated as not safe to evict",
  phases: EVERY_PHASE,
  check: ({ reschedulablePods }, state) =>
    unsafePods(reschedulablePods, state).map((pod) => ({ objects: [refOf(pod)] })),
  message: ({ objects }) => `Pod has "${SAFE_TO_EVICT_ANNOTATION}: false" annotation (Pod=${namesIn(objects)})`,
  remedy: ({ objects }) => `Remove the annotation ${SAFE_TO_EVICT_ANNOTATION} from ${namesIn(objects)}.`,
});
