import { refOf } from "../../cluster/object-ref.js";
import { controllerOf, isActive, isDetached } from "../../cluster/pod-roles.js";
import { podsWhere } from "../state/pods-where.js";
import { BEFORE_A_COMMAND, defineRule, namesIn } from "./rule.js";

const podsWithoutController = podsWhere((pod) => !controllerOf(pod));

export const podBeingMoved = defineRule()({
  reason: "PodBeingMoved",
  stage: "protection",
  heading: "A pod still serves while its successor starts",
  // Between a command's evictions there are such pods by design.
  phases: [...BEFORE_A_COMMAND, "deletion"],
  inCommand: { abortAs: "EvictionBlocked", waitsFirst: true },
  check: ({ podInfos }, state) =>
    podsWithoutController(podInfos, state)
      .filter((pod) => isDetached(pod) && isActive(pod))
      .map((pod) => ({ objects: [refOf(pod)] })),
  message: ({ objects }) =>
    `Pod was detached from its ReplicaSet, and its move has not ended (Pod=${namesIn(objects)})`,
  remedy: () => "Wait for a replica to end the move, or run drover release.",
});
