import type { Catalogue } from "../../catalogue/catalogue.js";
import type { Settings } from "../../config/schema.js";
import type { PlannerSettings } from "../../consolidation/settings.js";
import type { KubeClient } from "../../kube/client.js";
import type { Outcome as SteeringOutcome } from "../../steering/outcomes.js";
import type { Steering } from "../../steering/steering.js";
import type { MoveUnderWay } from "../ledger/move-schema.js";
import type { Abort, Entry } from "../ledger/schema.js";
import type { ShortWorkload } from "../ledger/short-workloads.js";

export type Limits = Pick<
  Settings,
  | "launchTimeout"
  | "initializationTimeout"
  | "evictionTimeout"
  | "successorTimeout"
  | "readinessTimeout"
  | "parallelMoves"
  | "abortBackOff"
  | "offeringBackOff"
>;

/** All that admission and a command's steps need. It can do without Redis, so that `drover release` can take steps too. */
export interface Context {
  kube: KubeClient;
  limits: Limits;
  planner: PlannerSettings;
  catalogue: () => Promise<Catalogue | undefined>;
  now: () => Date;
  steering?: Pick<Steering, "availability" | "announce" | "withdraw" | "record">;
  /** Runs a module's default export off the thread that renews locks. Without locks there is no need. */
  inThread?: <Output>(module: URL, input: unknown) => Promise<Output>;
}

/** The planner's settings, less what the cluster does not allow at present. */
export async function settingsInForce({ planner, steering }: Context): Promise<PlannerSettings> {
  return { ...planner, ...(steering ? await steering.availability() : { steering: false }) };
}

/** One run of one command. */
export interface StepContext extends Context {
  entry: Entry;
  /** The ledger's other commands, and of those the ones that were admitted before this one. */
  others: Entry[];
  earlier: Entry[];
  short: ShortWorkload[];
  /** Since the command last got further. */
  stalledMs: number;
  /**
   * Throws unless the ledger still has this revision. It comes between reading an object and writing it, so that a
   * worker which froze anywhere is stopped either here or by the write's precondition.
   */
  fence: () => Promise<void>;
}

/** Where a pod's successor was bound. */
export interface Landing {
  pod: string;
  planned: string;
  node: string;
  asPlanned: boolean;
}

/** What happened to pods in one run. It is reported only if the ledger takes the run's record. */
export interface PodNews {
  detached: MoveUnderWay[];
  evicted: MoveUnderWay[];
  landings: Landing[];
  steered: SteeringOutcome[];
  /** Given up, where only the ledger can tell that the pod is missing. */
  withoutSuccessor: MoveUnderWay[];
}

export const noNews = (): PodNews => ({ detached: [], evicted: [], landings: [], steered: [], withoutSuccessor: [] });

export interface Wait {
  wait: string;
  /** Where the API server asked for a pause. */
  retryInMs?: number;
}

/** Why a step cannot go on. */
export type Halt = Wait | { abort: Abort };

/** What a step came to. Steps never write the ledger themselves. */
export type Outcome =
  | Wait
  | { record: Partial<Entry>; news?: PodNews }
  | { abort: Abort; record?: Partial<Entry>; news?: PodNews; avoid?: Entry["replacements"][number] }
  | { end: true };

export function abort(reason: Abort["reason"], message: string, node?: string): { abort: Abort } {
  return { abort: { reason, message, node } };
}

/** Turns a wait into an abort once it has lasted too long. */
export function waitUpTo(limitMs: number, waitedMs: number, { abort }: { abort: Abort }): Halt {
  return waitedMs < limitMs ? { wait: abort.message } : { abort };
}
