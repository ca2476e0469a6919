// Workloads that made no successor for an evicted pod, and whose owner drover cannot read. Nothing in the cluster says
// that such a pod is missing, so each later command would take one more.
import * as v from "valibot";
import { time } from "./command-schema.js";
import type { MoveUnderWay } from "./move-schema.js";

const MAX_KEPT = 100;
/** The owner may have been scaled down instead, and its pods must not keep their nodes for ever. */
const KEPT_FOR_MS = 7 * 24 * 3_600_000;

export const shortWorkloadSchema = v.object({ ownerUid: v.string(), available: v.number(), until: time });
export type ShortWorkload = v.InferOutput<typeof shortWorkloadSchema>;

const unexpired = (short: ShortWorkload[], now: Date): ShortWorkload[] =>
  short.filter(({ until }) => Date.parse(until) > now.getTime());

export function withShortWorkloads(short: ShortWorkload[], moves: MoveUnderWay[], now: Date): ShortWorkload[] {
  const until = new Date(now.getTime() + KEPT_FOR_MS).toISOString();
  const added = moves.map(({ underWay: { owner, siblings } }) => ({
    ownerUid: owner.uid,
    available: siblings.available,
    until,
  }));
  return [...unexpired(short, now), ...added].slice(-MAX_KEPT);
}

/** How many available pods the owner had before it lost one, if it is recorded. */
export function availableBefore(short: ShortWorkload[], ownerUid: string, now: Date): number | undefined {
  return unexpired(short, now).findLast((each) => each.ownerUid === ownerUid)?.available;
}
