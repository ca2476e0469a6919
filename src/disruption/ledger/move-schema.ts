// What the ledger holds of each pod that a command moves.
import * as v from "valibot";
import { commandFields, objectName, time } from "./command-schema.js";

/**
 * - `Chosen`: its turn has come. It is recorded before the pod is touched, and keeps other commands off the workload.
 * - `Detached`: it is out of its ReplicaSet and still serves, while its successor starts.
 * - `Covered`: the successor is ready, and the eviction has been refused so far.
 * - `Evicted`: it was evicted first, and is terminating.
 * - `Vacated`: it no longer stands in its successor's way, and that one is starting.
 */
const STAGES = ["Chosen", "Detached", "Covered", "Evicted", "Vacated"] as const;

const owner = v.object({ apiVersion: v.string(), kind: v.string(), name: v.string(), uid: v.string() });

/** The owner's pods before the move, by how their uids begin. */
const siblings = v.object({
  /** When the newest was created, and the pods of that second. Any other from then on is new. */
  newestAt: time,
  newest: v.array(v.string()),
  /** The move does not wait for these. */
  unready: v.array(v.string()),
  /** How many were available, the moving pod among them. */
  available: v.optional(v.number(), 1),
});

const underWay = v.object({
  stage: v.picklist(STAGES),
  /** The stage's time limit runs from here. */
  since: time,
  uid: v.string(),
  owner,
  siblings,
  wasReady: v.boolean(),
  steered: v.boolean(),
  detachedAt: v.optional(time),
  nominatedAt: v.optional(time),
  /** Set once the successor is bound. */
  successor: v.optional(v.object({ name: objectName, node: objectName })),
});

/** What admission leaves out here, a command of format 1 lacks. Its pods then move one at a time in each namespace. */
export const podMoveSchema = v.object({
  ...commandFields.moves.item.entries,
  from: v.optional(objectName),
  /** `Kind/name` of the pod's Deployment, or else of its controller. */
  workload: v.optional(v.string()),
  /** How many of the workload's pods may start first at once, where that is more than one. */
  surge: v.optional(v.number()),
  /** Moves that share this number keep their order, as a spread or an affinity ties their pods together. */
  sequence: v.optional(v.number()),
  /** The namespaces of the pods whose anti-affinity may keep it from nodes besides their own. */
  repelledFrom: v.optional(v.array(objectName)),
  /** Its planned node had no room for it yet, so it waits for all that was planned before it. */
  deferred: v.optional(v.boolean()),
  underWay: v.optional(underWay),
});

export type PodMove = v.InferOutput<typeof podMoveSchema>;
export type UnderWay = v.InferOutput<typeof underWay>;
export type MoveUnderWay = PodMove & { underWay: UnderWay };
export type Owner = UnderWay["owner"];
export type Siblings = UnderWay["siblings"];

export const isUnderWay = (move: PodMove): move is MoveUnderWay => move.underWay !== undefined;

export const wasEvictedFirst = ({ underWay: { stage } }: MoveUnderWay): boolean =>
  stage === "Evicted" || stage === "Vacated";

export const namespaceOf = ({ pod }: Pick<PodMove, "pod">): string => pod.slice(0, pod.indexOf("/"));
