import * as v from "valibot";
import { conditionSchema } from "./conditions.js";
import { clusterMetadata, integer, maybe, resourceList, text, time } from "./fields.js";
import { taintSchema } from "./node.js";
import { requirementSchema } from "./selector.js";

export const claimSpecEntries = {
  requirements: maybe(v.array(v.object({ ...requirementSchema.entries, minValues: maybe(integer) }))),
  taints: maybe(v.array(taintSchema)),
  startupTaints: maybe(v.array(taintSchema)),
  nodeClassRef: maybe(v.object({ group: maybe(text), kind: maybe(text), name: maybe(text) })),
};

export const nodeClaimSchema = v.object({
  apiVersion: v.literal("karpenter.sh/v1"),
  kind: v.literal("NodeClaim"),
  metadata: clusterMetadata,
  spec: maybe(v.object({ ...claimSpecEntries, resources: maybe(v.object({ requests: maybe(resourceList) })) })),
  status: maybe(
    v.object({
      nodeName: maybe(text),
      providerID: maybe(text),
      capacity: maybe(resourceList),
      allocatable: maybe(resourceList),
      lastPodEventTime: maybe(time),
      conditions: maybe(v.array(conditionSchema)),
    }),
  ),
});
export type NodeClaim = v.InferOutput<typeof nodeClaimSchema>;
