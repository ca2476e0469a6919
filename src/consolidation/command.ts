import type { Resources } from "../cluster/resources.js";

export type Method = "empty" | "multi" | "single";

export interface Replacement {
  /** Unique within a plan. In a command in flight it is the NodeClaim's name. */
  name: string;
  nodePool: string;
  instanceType: string;
  zone: string;
  capacityType: string;
  price: number;
  /** Every type that the NodeClaim may ask for in that zone and capacity type, cheapest first. */
  instanceTypes: string[];
  /** The planned pods and the daemons. */
  requests: Resources;
  /** The value chosen for each of the pool's custom requirement keys. */
  labels: Record<string, string>;
  /** Provider labels that the planned pods rely on, which the NodeClaim must therefore require. */
  pinnedLabels: Record<string, string>;
}

export interface Move {
  /** `namespace/name`. */
  pod: string;
  /** A Node's name, or a replacement's. */
  to: string;
}

export interface Command {
  round: number;
  method: Method;
  decision: "delete" | "replace";
  /** Node names, or names of earlier replacements. */
  nodes: string[];
  replacements: Replacement[];
  /** In the order in which to evict. */
  moves: Move[];
  /** Dollars an hour; null without a catalogue. */
  savings: number | null;
  /** Where a Balanced pool loses nodes: the score that passed, in the words of a `ConsolidationApproved` event. */
  score?: string;
}

/** What the planner needs to know of a command that was admitted and has not ended. */
export type CommandInFlight = Pick<Command, "nodes" | "replacements" | "moves">;
