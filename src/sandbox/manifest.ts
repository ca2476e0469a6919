import type { V1OwnerReference } from "@kubernetes/client-node";

/** Enough to address an object. */
export interface Reference {
  apiVersion: string;
  kind: string;
  metadata: { name: string; namespace?: string };
}

/** An object of any kind, whole and unchecked. */
export interface Manifest extends Reference {
  metadata: Reference["metadata"] & {
    uid?: string;
    resourceVersion?: string;
    generation?: number;
    deletionTimestamp?: string;
    labels?: Record<string, string>;
    annotations?: Record<string, string>;
    finalizers?: string[];
    ownerReferences?: Partial<V1OwnerReference>[];
  };
  spec?: object;
  status?: object;
}

export function keyOf({ kind, metadata: { namespace, name } }: Reference): string {
  return `${kind} ${namespace ? `${namespace}/` : ""}${name}`;
}

/** Kubernetes keeps times to the second. */
export function timestamp(): string {
  return new Date().toISOString().replace(/\.\d+/, "");
}

export function trueConditions(...types: string[]): object[] {
  return types.map((type) => ({ type, status: "True", reason: type, message: "", lastTransitionTime: timestamp() }));
}
