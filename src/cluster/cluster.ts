import * as v from "valibot";
import { groupBy } from "../collections/memo.js";
import { disruptionBudgetSchema } from "./disruption-budget.js";
import { describeIssue } from "./issues.js";
import { NODE_POOL_LABEL } from "./labels.js";
import { nodeClaimSchema } from "./node-claim.js";
import { ec2NodeClassSchema } from "./node-class.js";
import { nodePoolSchema } from "./node-pool.js";
import { nodeSchema } from "./node.js";
import { podSchema } from "./pod.js";
import { type SharingParser, sharingParser } from "./sharing.js";
import { csiNodeSchema, storageClassSchema, volumeClaimSchema, volumeSchema } from "./storage.js";
import {
  capacityBufferSchema,
  daemonSetSchema,
  deploymentSchema,
  namespaceSchema,
  replicaSetSchema,
  serviceSchema,
  statefulSetSchema,
} from "./workloads.js";

const SCHEMAS = {
  nodePools: { schema: nodePoolSchema, plural: "nodepools", custom: true },
  nodeClaims: { schema: nodeClaimSchema, plural: "nodeclaims", custom: true },
  nodes: { schema: nodeSchema, plural: "nodes" },
  pods: { schema: podSchema, plural: "pods" },
  daemonSets: { schema: daemonSetSchema, plural: "daemonsets" },
  disruptionBudgets: { schema: disruptionBudgetSchema, plural: "poddisruptionbudgets" },
  namespaces: { schema: namespaceSchema, plural: "namespaces" },
  volumes: { schema: volumeSchema, plural: "persistentvolumes" },
  volumeClaims: { schema: volumeClaimSchema, plural: "persistentvolumeclaims" },
  storageClasses: { schema: storageClassSchema, plural: "storageclasses" },
  csiNodes: { schema: csiNodeSchema, plural: "csinodes" },
  deployments: { schema: deploymentSchema, plural: "deployments", optional: true },
  replicaSets: { schema: replicaSetSchema, plural: "replicasets", optional: true },
  statefulSets: { schema: statefulSetSchema, plural: "statefulsets", optional: true },
  services: { schema: serviceSchema, plural: "services", optional: true },
  capacityBuffers: { schema: capacityBufferSchema, plural: "capacitybuffers", custom: true, optional: true },
  ec2NodeClasses: { schema: ec2NodeClassSchema, plural: "ec2nodeclasses", custom: true, optional: true },
};

export type ClusterField = keyof typeof SCHEMAS;
type ObjectIn<Field extends ClusterField> = v.InferOutput<(typeof SCHEMAS)[Field]["schema"]>;
export type ClusterObject = ObjectIn<ClusterField>;

/** An object that failed its check, with what can be told of the objects that depend on it. */
export interface Malformed {
  kind: string;
  namespace?: string;
  name: string;
  nodeName?: string;
  nodePool?: string;
  /** Names the field and the cause. */
  message: string;
}

/** All that the planner reads: Kubernetes objects, checked and trimmed. Plain JSON. */
export type Cluster = { [Field in ClusterField]: ObjectIn<Field>[] } & { malformed: Malformed[] };

export interface ClusterKind {
  apiVersion: string;
  kind: ClusterObject["kind"];
  plural: string;
  namespaced: boolean;
  field: ClusterField;
  /** It comes with a CRD, which a cluster may lack. */
  custom?: boolean;
  /** Without the right to list it, drover plans all the same, and does without what depends on it. */
  optional?: boolean;
}

export const CLUSTER_KINDS: ClusterKind[] = Object.entries(SCHEMAS).map(([field, { schema, ...facts }]) => ({
  apiVersion: schema.entries.apiVersion.literal,
  kind: schema.entries.kind.literal,
  ...facts,
  namespaced: "namespace" in schema.entries.metadata.entries,
  field: field as ClusterField,
}));

const BY_KIND = new Map<unknown, ClusterKind>(CLUSTER_KINDS.map((kind) => [kind.kind, kind]));

interface Unchecked {
  kind?: unknown;
  metadata?: { name?: unknown; namespace?: unknown; labels?: Record<string, unknown> };
  spec?: { nodeName?: unknown };
  status?: { nodeName?: unknown };
}

const textIn = (value: unknown): string | undefined => (typeof value === "string" ? value : undefined);

/** The name under which a whole kind is listed as unreadable. */
export const EVERY_OBJECT = "*";

export function forbiddenKind({ kind, plural }: ClusterKind): Malformed {
  return { kind, name: EVERY_OBJECT, message: `drover has no right to list ${plural}` };
}

export type Checked = { object: ClusterObject } | { malformed: Malformed };

function malformedOf(
  { metadata, spec, status }: Unchecked,
  { kind }: ClusterKind,
  issue: v.BaseIssue<unknown>,
): Malformed {
  const name = textIn(metadata?.name) ?? "(unnamed)";
  return {
    kind,
    namespace: textIn(metadata?.namespace),
    name,
    nodeName: kind === "Node" || kind === "CSINode" ? name : textIn(spec?.nodeName ?? status?.nodeName),
    nodePool: kind === "NodePool" ? name : textIn(metadata?.labels?.[NODE_POOL_LABEL]),
    message: describeIssue(issue),
  };
}

/** Undefined for a kind that the planner does not read. The object must state its `apiVersion` and `kind`. */
export function checkObject(raw: object): Checked | undefined {
  const known = BY_KIND.get((raw as Unchecked).kind);
  if (!known) return undefined;
  const result = v.safeParse(SCHEMAS[known.field].schema, raw, { abortEarly: true });
  return result.success ? { object: result.output } : { malformed: malformedOf(raw, known, result.issues[0]) };
}

/**
 * A `checkObject` for many objects in a row. What an object has in common with the last one of its kind is the same
 * object in both, so the results must not be changed in place.
 */
export function sharingCheck(): typeof checkObject {
  const kinds = new Map<unknown, { known: ClusterKind; parse: SharingParser<ClusterObject>; last?: ClusterObject }>(
    CLUSTER_KINDS.map((known) => [
      known.kind,
      { known, parse: sharingParser<ClusterObject>(SCHEMAS[known.field].schema) },
    ]),
  );
  return (raw) => {
    const kind = kinds.get((raw as Unchecked).kind);
    if (!kind) return undefined;
    const result = kind.parse(raw, kind.last);
    if (!result.success) return { malformed: malformedOf(raw, kind.known, result.issues[0]) };
    kind.last = result.output;
    return { object: result.output };
  };
}

export function toCluster(objects: Iterable<ClusterObject>, malformed: Malformed[] = []): Cluster {
  const ofKind = groupBy(objects, ({ kind }) => kind);
  const lists = Object.fromEntries(CLUSTER_KINDS.map(({ kind, field }) => [field, ofKind.get(kind) ?? []]));
  return { ...lists, malformed } as Cluster;
}

/** Checks the objects, leaves out other kinds, and lists those that fail. */
export function checkCluster(raws: Iterable<object>): Cluster {
  const objects: ClusterObject[] = [];
  const malformed: Malformed[] = [];
  for (const raw of raws) {
    const checked = checkObject(raw);
    if (checked && "object" in checked) objects.push(checked.object);
    else if (checked) malformed.push(checked.malformed);
  }
  return toCluster(objects, malformed);
}
