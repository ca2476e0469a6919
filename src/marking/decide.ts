import { findCondition } from "../cluster/conditions.js";
import { parseDuration } from "../cluster/duration.js";
import type { NodeClaim } from "../cluster/node-claim.js";
import type { NodePool } from "../cluster/node-pool.js";

export type Marking =
  | { consolidatable: true }
  /** With `Exempt` the condition is left as it is: the NodeClaim is deleting, or its pool is gone or static. */
  | { consolidatable: false; because: "Exempt" | "Disabled" | "NotInitialized" }
  | { consolidatable: false; because: "Settling"; until: Date };

export function decideMarking(claim: NodeClaim, pool: NodePool | undefined, now: Date): Marking {
  if (claim.metadata.deletionTimestamp || !pool || pool.spec.replicas !== undefined) {
    return { consolidatable: false, because: "Exempt" };
  }
  const consolidateAfter = pool.spec.disruption?.consolidateAfter ?? "0s";
  if (consolidateAfter === "Never") return { consolidatable: false, because: "Disabled" };
  const initialized = findCondition(claim, "Initialized");
  if (initialized?.status !== "True") return { consolidatable: false, because: "NotInitialized" };

  const quietMs = parseDuration(consolidateAfter) ?? 0;
  const since = claim.status?.lastPodEventTime ?? initialized.lastTransitionTime;
  if (quietMs === 0 || since === undefined) return { consolidatable: true };
  const until = new Date(Date.parse(since) + quietMs);
  return now < until ? { consolidatable: false, because: "Settling", until } : { consolidatable: true };
}
