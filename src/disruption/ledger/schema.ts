import * as v from "valibot";
import { COMMAND_ID } from "../keys.js";
import { commandFields, objectName, podName, time } from "./command-schema.js";
import { format1Schema } from "./format-1.js";
import { EMPTY_HISTORY, historySchema } from "./history.js";
import { podMoveSchema } from "./move-schema.js";
import { pauseSchema } from "./pause.js";
import { shortWorkloadSchema } from "./short-workloads.js";
import { NONE_STEERED, steeredSchema } from "./steered.js";

const LEDGER_FORMAT = 2;

/** The ledger cannot be understood. Whoever meets this writes nothing, neither to the ledger nor to what it covers. */
export class LedgerError extends Error {
  override readonly name = "LedgerError";
}

const count = v.pipe(v.number(), v.integer(), v.minValue(0));

const ABORT_REASONS = [
  "ConsentWithdrawn",
  "Released",
  "Paused",
  "CandidateGone",
  "TakenByKarpenter",
  "TaintRemoved",
  "Protected",
  "BudgetExhausted",
  "UnplannedPod",
  "NodePoolChanged",
  "LaunchFailed",
  "NeverInitialized",
  "DestinationLost",
  "NoRoom",
  "EvictionBlocked",
  "PodStranded",
  "SuccessorNotReady",
  "JobsUnfinished",
  "WriteRefused",
  "TimedOut",
] as const;

const entry = v.object({
  ...commandFields,
  id: v.pipe(v.string(), v.regex(COMMAND_ID)),
  /** Rises with each change. A worker may change only the revision that it read. */
  revision: count,
  step: v.picklist(["Tainting", "Launching", "Waiting", "Evicting", "Deleting", "Aborting"]),
  admittedAt: time,
  /** When the command last got further. A step's time limit runs from here. */
  progressAt: time,
  /** The objects behind `nodes`, as admission saw them. */
  candidates: v.array(
    v.object({
      node: objectName,
      nodeUid: v.string(),
      nodeClaim: objectName,
      nodeClaimUid: v.string(),
      nodePool: objectName,
      capacityType: v.string(),
      instanceType: v.optional(v.string()),
      price: v.optional(v.nullable(v.number())),
    }),
  ),
  /** By NodePool, a digest of the template with which the replacements were validated. */
  templates: v.record(v.string(), v.string()),
  /**
   * By Node, the price of each that really came up: the replacements, and any launched for a pod that found no room.
   * Another command's replacement costs this one nothing.
   */
  launched: v.record(v.string(), v.nullable(v.number())),
  /** By NodeClaim, which of its types each replacement turned out to be. */
  cameUpAs: v.optional(
    v.record(v.string(), v.object({ instanceType: v.optional(v.string()), price: v.nullable(v.number()) })),
    {},
  ),
  /** Of the whole cluster at admission, in dollars an hour. */
  cost: v.optional(v.nullable(v.number())),
  /** The nodes that have passed the check before their first eviction. */
  cleared: v.array(objectName),
  /** A pod leaves this list once its move has run its course. */
  moves: v.array(podMoveSchema),
  evictions: count,
  /** Moves that left `moves` without an eviction, because the pod goes with its node. */
  staying: v.array(v.object({ pod: podName, to: objectName })),
  /** Pods that nothing brings back, and whose loss was allowed. */
  lost: v.optional(v.array(podName), []),
  /** Where one node is to blame, only that one is backed off from. */
  abort: v.optional(v.object({ reason: v.picklist(ABORT_REASONS), message: v.string(), node: v.optional(objectName) })),
});

const avoidance = v.object({
  instanceTypes: v.array(v.string()),
  zone: v.string(),
  capacityType: v.string(),
  until: time,
});

const contents = v.object({
  format: v.literal(LEDGER_FORMAT),
  /** How many rounds were ever admitted. It shows a command that came and went between two reads. */
  admissions: count,
  commands: v.array(entry),
  avoided: v.array(avoidance),
  short: v.optional(v.array(shortWorkloadSchema), []),
  history: historySchema,
  steered: v.optional(steeredSchema, NONE_STEERED),
  pause: v.optional(pauseSchema),
});

export type LedgerContents = v.InferOutput<typeof contents>;
export type Entry = v.InferOutput<typeof entry>;
export type Candidate = Entry["candidates"][number];
export type Abort = NonNullable<Entry["abort"]>;
export type UnavailableOffering = v.InferOutput<typeof avoidance>;

const versioned = v.pipe(v.string(), v.parseJson(), v.looseObject({ format: v.number() }));

export const EMPTY_LEDGER: LedgerContents = {
  format: LEDGER_FORMAT,
  admissions: 0,
  commands: [],
  avoided: [],
  short: [],
  history: EMPTY_HISTORY,
  steered: NONE_STEERED,
};

export function parseLedger(text: unknown): LedgerContents {
  const outline = v.safeParse(versioned, text);
  if (!outline.success) throw new LedgerError("the ledger is not JSON with a format version, and is left as it is");
  const { format } = outline.output;
  if (format !== 1 && format !== LEDGER_FORMAT) {
    throw new LedgerError(
      `the ledger has format ${format}, and is left as it is: this version of drover knows only 1 and ${LEDGER_FORMAT}`,
    );
  }
  const current = format === 1 ? checked(format1Schema, outline.output) : outline.output;
  return checked(contents, current);
}

function checked<Schema extends v.GenericSchema>(schema: Schema, stored: unknown): v.InferOutput<Schema> {
  const parsed = v.safeParse(schema, stored, { abortEarly: true });
  if (parsed.success) return parsed.output;
  throw new LedgerError(`the ledger is damaged at ${v.getDotPath(parsed.issues[0])}, and is left as it is`);
}

export function serializeLedger(ledger: LedgerContents): string {
  const { admissions, commands, avoided, short, history, steered, pause } = ledger;
  return JSON.stringify({ format: LEDGER_FORMAT, admissions, commands, avoided, short, history, steered, pause });
}

/** Every pool in which the command removes or launches a node. */
export function poolsOf({ candidates, replacements }: Entry): string[] {
  return [...new Set([...candidates, ...replacements].map(({ nodePool }) => nodePool))];
}
