// What bears on pods besides their own specs.
import * as v from "valibot";
import { clusterMetadata, integer, maybe, namespacedMetadata, templateMetadata, text } from "./fields.js";
import { podSpecSchema } from "./pod.js";
import { labelSelectorSchema } from "./selector.js";

export const daemonSetSchema = v.object({
  apiVersion: v.literal("apps/v1"),
  kind: v.literal("DaemonSet"),
  metadata: namespacedMetadata,
  spec: v.object({ template: v.object({ metadata: maybe(templateMetadata), spec: podSpecSchema }) }),
});

const countOrPercentage = maybe(v.union([integer, text]));

export const disruptionBudgetSchema = v.object({
  apiVersion: v.literal("policy/v1"),
  kind: v.literal("PodDisruptionBudget"),
  metadata: namespacedMetadata,
  spec: maybe(
    v.object({
      selector: maybe(labelSelectorSchema),
      minAvailable: countOrPercentage,
      maxUnavailable: countOrPercentage,
      unhealthyPodEvictionPolicy: maybe(text),
    }),
  ),
  status: maybe(v.object({ disruptionsAllowed: maybe(integer) })),
});
export type PodDisruptionBudget = v.InferOutput<typeof disruptionBudgetSchema>;

export const namespaceSchema = v.object({
  apiVersion: v.literal("v1"),
  kind: v.literal("Namespace"),
  metadata: clusterMetadata,
});
