import type { Pod, PodSpec } from "../../cluster/pod.js";

/**
 * What a controller's pods have in common, even where each has labels and volumes of its own, as in a StatefulSet, or
 * requests of its own, as under a vertical autoscaler. Most of the work of compiling is done once for each template.
 */
export interface PodTemplate {
  /** Its position among the cluster's. */
  readonly id: number;
  /**
   * One of the pods. The others have its controller, annotations and `spec`, and terminate if it does. Its name, node,
   * labels, volumes, resources and status say nothing of theirs.
   */
  readonly sample: Pod;
  readonly namespace: string;
  /** Its containers' resources are the sample's alone. */
  readonly spec: Omit<PodSpec, "volumes" | "resources" | "overhead">;
  /** That of its owner's template, from which a successor is made. */
  readonly ownerSpec: PodSpec | undefined;
  readonly reschedulable: boolean;
  readonly terminating: boolean;
  /** Its pods have nodes, and are not merely nominated to them. */
  readonly bound: boolean;
  readonly evictionCost: number;
}

/** Calls `make` once for each template. They must all be of one model. */
export function perTemplate<Value extends object>(
  make: (template: PodTemplate) => Value,
): (of: { readonly template: PodTemplate }) => Value {
  const known: (Value | undefined)[] = [];
  return ({ template }) => {
    // A write far beyond its end would turn the array into a hash table.
    while (known.length <= template.id) known.push(undefined);
    return (known[template.id] ??= make(template));
  };
}
