import { findCondition } from "../cluster/conditions.js";
import { consentOf } from "../cluster/hand-over.js";
import { CONSOLIDATABLE_CONDITION } from "../cluster/labels.js";
import type { NodeClaim } from "../cluster/node-claim.js";
import type { NodePool } from "../cluster/node-pool.js";
import { decideMarking } from "./decide.js";

/** What is to be done about a NodeClaim's condition, and when to look again. */
interface Amendment {
  write?: "set" | "remove";
  /** Why the NodeClaim is as it should be, or why it is not consolidatable. */
  reason: string;
  until?: Date;
}

const REASONS = {
  Exempt: "the nodeclaim is deleting, or its nodepool is gone or static",
  Disabled: "consolidation is disabled",
  NotInitialized: "nodeclaim isn't initialized",
  Settling: "consolidateAfter window not yet elapsed",
};

export function amendmentOf(claim: NodeClaim, pool: NodePool | undefined, now: Date): Amendment {
  if (pool && consentOf(pool) === "none") return { reason: "its nodepool has not been handed to drover" };
  const marking = decideMarking(claim, pool, now);
  const condition = findCondition(claim, CONSOLIDATABLE_CONDITION);
  if (marking.consolidatable) {
    return { write: condition?.status === "True" ? undefined : "set", reason: "consolidatable" };
  }
  return {
    write: condition && marking.because !== "Exempt" ? "remove" : undefined,
    reason: REASONS[marking.because],
    until: "until" in marking ? marking.until : undefined,
  };
}
