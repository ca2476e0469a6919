import { isDoNotDisrupt, protectedUntil } from "../../cluster/eviction.js";
import { DO_NOT_DISRUPT_ANNOTATION } from "../../cluster/labels.js";
import { refOf } from "../../cluster/object-ref.js";
import { podsWhere } from "../state/pods-where.js";
import { defineRule, EVERY_PHASE, namesIn } from "./rule.js";

const annotatedPods = podsWhere(({ metadata }) => metadata.annotations?.[DO_NOT_DISRUPT_ANNOTATION] !== undefined);

export const podDoNotDisrupt = defineRule()({
  reason: "PodDoNotDisrupt",
  stage: "protection",
  heading: "A pod is annotated do-not-disrupt",
  phases: EVERY_PHASE,
  check: ({ podInfos }, state) =>
    annotatedPods(podInfos, state)
      .filter((pod) => isDoNotDisrupt(pod, state.input.now))
      .map((pod) => ({ objects: [refOf(pod)] })),
  lapsesAt: ({ podInfos }, state) => annotatedPods(podInfos, state).map(protectedUntil).filter(Boolean),
  message: ({ objects }) => `Pod has "${DO_NOT_DISRUPT_ANNOTATION}" annotation (Pod=${namesIn(objects)})`,
  remedy: ({ objects }) => `Remove the annotation ${DO_NOT_DISRUPT_ANNOTATION} from ${namesIn(objects)}.`,
});
