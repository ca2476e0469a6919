// A command as a state machine. One call takes the step that the ledger records, and records what comes next.
import { formatDuration } from "../../cluster/duration.js";
import { hasStatus } from "../../kube/api-error.js";
import { recordOf } from "../ledger/ended.js";
import { withEnded } from "../ledger/history.js";
import { assertCurrent, readLedger, SupersededError, updateLedger } from "../ledger/ledger.js";
import { activePause, describePause } from "../ledger/pause.js";
import type { Abort, Entry, LedgerContents, UnavailableOffering } from "../ledger/schema.js";
import { withShortWorkloads } from "../ledger/short-workloads.js";
import { withOutcomes } from "../ledger/steered.js";
import { stillUnavailable } from "../ledger/unavailable-offerings.js";
import { abort, type Context, noNews, type Outcome, type PodNews, type StepContext } from "./context.js";
import { guardConsent } from "./guards.js";
import { withoutClashes } from "./moves/order.js";
import { undoCommand } from "./steps/aborting.js";
import { deleteCandidates } from "./steps/deleting.js";
import { movePods } from "./steps/evicting.js";
import { launchReplacements } from "./steps/launching.js";
import { taintCandidates } from "./steps/tainting.js";
import { awaitReplacements } from "./steps/waiting.js";

const STEPS: Record<Entry["step"], (context: StepContext) => Promise<Outcome>> = {
  Tainting: taintCandidates,
  Launching: launchReplacements,
  Waiting: awaitReplacements,
  Evicting: movePods,
  Deleting: deleteCandidates,
  Aborting: undoCommand,
};

const MAX_MESSAGE_LENGTH = 500;
const MAX_UNAVAILABLE_OFFERINGS = 50;

/** Only the worker whose write the ledger took is told of a change, so each is accounted for once. */
export type Progress =
  | { state: "unknown" }
  | { state: "superseded" }
  | { state: "waiting"; entry: Entry; why: string; stalledMs: number; retryInMs?: number }
  | { state: "advanced"; before: Entry; entry: Entry; news: PodNews }
  | { state: "ended"; entry: Entry };

/**
 * Longer than any step's own limit. It ends a command that fails on every try, or whose plan an outage left stale.
 * That holds for `Deleting` too: by then someone may have lifted the taint and put the node back to work.
 */
function guardAge({ entry, limits, planner, stalledMs }: StepContext): Outcome | undefined {
  const { launchTimeout, initializationTimeout, evictionTimeout, successorTimeout, readinessTimeout } = limits;
  const jobWait = entry.moves.some(({ how }) => how === "finish") ? planner.jobWaitMs : 0;
  const limit =
    launchTimeout + initializationTimeout + evictionTimeout + Math.max(successorTimeout, readinessTimeout, jobWait);
  return stalledMs < limit ? undefined : abort("TimedOut", `${entry.step} got no further in ${formatDuration(limit)}`);
}

async function reasonToStop(context: StepContext, order?: Abort): Promise<Outcome | undefined> {
  if (context.entry.step === "Aborting") return undefined;
  if (context.entry.step === "Deleting") return guardAge(context);
  return order ? { abort: order } : ((await guardConsent(context)) ?? guardAge(context));
}

async function takeStep(context: StepContext, order?: Abort): Promise<Outcome> {
  try {
    return (await reasonToStop(context, order)) ?? (await STEPS[context.entry.step](context));
  } catch (error) {
    // A precondition failed, or the object went. The next run reads it again.
    if (hasStatus(error, 404, 409)) return { wait: error.message };
    throw error;
  }
}

function entryAfter(entry: Entry, outcome: Exclude<Outcome, { wait: string }>, now: Date): Entry | undefined {
  if ("end" in outcome) return undefined;
  const next = { ...entry, ...outcome.record, revision: entry.revision + 1, progressAt: now.toISOString() };
  if (!("abort" in outcome)) return next;
  const message = outcome.abort.message.slice(0, MAX_MESSAGE_LENGTH);
  return { ...next, step: "Aborting", abort: { ...outcome.abort, message } };
}

function unavailableAfter(outcome: Outcome, { limits, now }: Context): UnavailableOffering[] {
  if (!("avoid" in outcome) || !outcome.avoid) return [];
  const { instanceTypes, zone, capacityType } = outcome.avoid;
  const until = new Date(now().getTime() + limits.offeringBackOff).toISOString();
  return [{ instanceTypes, zone, capacityType, until }];
}

function ledgerAfter(ledger: LedgerContents, before: Entry, after: Entry | undefined, now: Date): LedgerContents {
  const others = ledger.commands.filter(({ id }) => id !== before.id);
  if (!after) return { ...ledger, commands: others, history: withEnded(ledger.history, recordOf(before, now)) };
  const entry = withoutClashes(before, after, others);
  return { ...ledger, commands: ledger.commands.map((each) => (each.id === entry.id ? entry : each)) };
}

/** With `order`, the command is aborted if it still can be. */
export async function advance(context: Context, id: string, order?: Abort): Promise<Progress> {
  const { kube, now } = context;
  const seen = await readLedger(kube);
  const { commands, short } = seen;
  const before = commands.find((entry) => entry.id === id);
  if (!before) return { state: "unknown" };
  const others = commands.filter((entry) => entry !== before);
  const earlier = commands.slice(0, commands.indexOf(before));
  const stalledMs = now().getTime() - Date.parse(before.progressAt);
  const fence = async (): Promise<void> => assertCurrent(await readLedger(kube), before);
  const pause = activePause(seen, now());
  const stop = order ?? (pause && { reason: "Paused", message: `drover is ${describePause(pause)}` });

  try {
    const outcome = await takeStep({ ...context, entry: before, others, earlier, short, stalledMs, fence }, stop);
    if ("wait" in outcome) {
      return { state: "waiting", entry: before, why: outcome.wait, stalledMs, retryInMs: outcome.retryInMs };
    }
    const after = entryAfter(before, outcome, now());
    const news = ("news" in outcome && outcome.news) || noNews();
    const written = await updateLedger(kube, (ledger) => {
      assertCurrent(ledger, before);
      const avoided = [...stillUnavailable(ledger.avoided, now()), ...unavailableAfter(outcome, context)];
      return {
        ...ledgerAfter(ledger, before, after, now()),
        avoided: avoided.slice(-MAX_UNAVAILABLE_OFFERINGS),
        short: withShortWorkloads(ledger.short, news.withoutSuccessor, now()),
        steered: withOutcomes(ledger.steered, news.steered),
      };
    });
    const entry = written.commands.find((each) => each.id === id);
    if (!entry) return { state: "ended", entry: before };
    return { state: "advanced", before, entry, news };
  } catch (error) {
    if (error instanceof SupersededError) return { state: "superseded" };
    throw error;
  }
}
