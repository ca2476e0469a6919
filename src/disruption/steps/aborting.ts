import type { Outcome, Turn } from "../context.js";
import type { Abort } from "../ledger-format.js";
import { commandOn, nextBackOff, untaintNode } from "../node-marks.js";
import { getNode } from "../reads.js";
import { disposeOfReplacement } from "../spares.js";

/** These say nothing against the nodes. */
const BLAMELESS = new Set<Abort["reason"] | undefined>(["ConsentWithdrawn", "Released"]);

/** Undoing our own writes needs no consent. */
export async function undoCommand({ kube, entry, limits, now }: Turn): Promise<Outcome> {
  // First, since a replacement that cannot launch holds Karpenter up.
  for (const { name } of entry.replacements) await disposeOfReplacement(kube, name, entry.id);
  for (const candidate of entry.candidates) {
    const node = await getNode(kube, candidate.node);
    if (!node || commandOn(node) !== entry.id) continue;
    await untaintNode(
      kube,
      node,
      BLAMELESS.has(entry.abort?.reason) ? {} : nextBackOff(node, limits.abortBackOff, now()),
    );
  }
  return { end: true };
}
