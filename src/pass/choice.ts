import { SMALL_POOL } from "../consolidation/outlook.js";
import type { Choice } from "../disruption/proposals.js";
import type { Standing } from "./standing.js";

/**
 * A node within `consolidateAfter` can neither go nor take pods. So among few candidates, a round that moves pods and
 * yet does not delete the most expendable node is often a makeshift, and is worth holding until the next node settles.
 */
export function choiceOf(
  { commands, candidates, changesAt }: Pick<Standing, "commands" | "candidates" | "changesAt">,
  now: number,
): Choice {
  const { count, first } = candidates;
  const isMakeshift =
    count <= SMALL_POOL &&
    commands.every(
      ({ method, decision, nodes }) => method !== "empty" && !(decision === "delete" && nodes.includes(first!)),
    );
  return { among: count, betterInMs: isMakeshift && changesAt ? Math.max(0, Date.parse(changesAt) - now) : undefined };
}
