import type { ReplicaRecord } from "../actors/roster.js";
import type { Cluster } from "../cluster/cluster.js";
import { type Consent, consentOf, isLocked } from "../cluster/hand-over.js";
import type { Explanation } from "../consolidation/explanation.js";
import type { Plan } from "../consolidation/plan.js";

export interface NodePoolView {
  name: string;
  consent: Consent;
  locked: boolean;
}

export interface PlanView {
  plan: Plan;
  plannedAt: string;
  nodePools: NodePoolView[];
}

export interface CommandView {
  id: string;
  step: string;
  nodes: string[];
  /** Instance types. */
  replacements: string[];
  since: string;
}

export interface MachineConfigPoolView {
  name: string;
  renderedConfig: string | null;
  failed: boolean;
  message: string;
}

/** One source that cannot be read must not blank the rest of the page. */
export type Reading<Item> = { items: Item[] } | { error: string };

/** What only a running replica knows. */
export interface Activity {
  dryRun: boolean;
  inFlight: Reading<CommandView>;
  machineConfigPools: Reading<MachineConfigPoolView>;
  replicas: Reading<ReplicaRecord>;
  /** Queues that no working replica serves. */
  unserved: string[];
}

/** What a page that was saved as a file holds in place of a server. */
export interface SavedView extends PlanView {
  explanations: Explanation[];
}

export function nodePoolViews({ nodePools }: Pick<Cluster, "nodePools">): NodePoolView[] {
  return nodePools.map((pool) => ({ name: pool.metadata.name, consent: consentOf(pool), locked: isLocked(pool) }));
}
