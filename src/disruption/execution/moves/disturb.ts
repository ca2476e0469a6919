// Detaches and evicts the pods of one run, after the last checks on fresh reads.
import type { Node } from "../../../cluster/node.js";
import { isReady, podKey } from "../../../cluster/pod-roles.js";
import type { MoveUnderWay } from "../../ledger/move-schema.js";
import { availableBefore } from "../../ledger/short-workloads.js";
import { abort, type Halt, type StepContext, waitUpTo } from "../context.js";
import { destinationOf, takesPods } from "../guards.js";
import { inspect } from "../inspection.js";
import { abortFor, concerns, fatalIn, type Inspection } from "../judge.js";
import { type LivePod, podsOn, type Reads, sharingReads } from "../reads.js";
import { haltFor, type Refusal, refusalOf } from "../refusals.js";
import { openOnly, openReplacements } from "../reserve-replacements.js";
import type { Batch } from "./batch.js";
import { clearanceOf, isUnderBudget } from "./clearance.js";
import { mayBeEarly, type Passage, type Way, wayToAnyNode, wayToPlannedNode } from "./find-room.js";
import { detach, evict, isUnchanged, rehearseEviction } from "./pod-writes.js";
import { recheckingWorkloads } from "./recheck.js";
import type { Replicas } from "./replicas.js";
import { noteSiblings } from "./successors.js";

/** A pod that is `Chosen`, or one that is detached and covered. */
export interface Subject {
  move: MoveUnderWay;
  pod: LivePod;
  replicas: Replicas;
}

interface Run {
  context: StepContext;
  batch: Batch;
  inspection: Inspection;
}

/** A covered pod's wait for its eviction begins with the first refusal. */
const waitedMs = ({ context }: Run, { underWay }: MoveUnderWay): number =>
  underWay.stage === "Detached" ? 0 : context.now().getTime() - Date.parse(underWay.since);

function hold({ batch }: Run, move: MoveUnderWay, halt: Halt): undefined {
  if (move.underWay.stage === "Detached" && "wait" in halt) batch.enter(move, "Covered");
  batch.halt(halt);
}

function refuse(run: Run, move: MoveUnderWay, what: "evicted" | "detached", refusal: Refusal): undefined {
  const reason = what === "evicted" ? "EvictionBlocked" : "WriteRefused";
  const stop = { reason, message: `${move.pod} cannot be ${what}`, node: move.from } as const;
  hold(run, move, haltFor(refusal, stop, waitedMs(run, move), run.context.limits.evictionTimeout));
}

/** A pod that was evicted still repels others, so a move that found no room lets the earlier ones leave. */
async function isBehindTerminating(run: Run, move: MoveUnderWay): Promise<boolean> {
  const { kube, entry, limits } = run.context;
  if (!move.deferred || move.sequence === undefined || waitedMs(run, move) >= limits.evictionTimeout) return false;
  const pods = await Promise.all(entry.cleared.map((node) => podsOn(kube, node)));
  return pods.flat().some(({ metadata }) => metadata.deletionTimestamp);
}

async function clearChosen(run: Run, subject: Subject): Promise<(Passage & Subject) | undefined> {
  const { context, batch, inspection } = run;
  const { move, pod, replicas } = subject;
  const before = availableBefore(context.short, move.underWay.owner.uid, context.now());
  const clearance = clearanceOf(move, batch.underWay, inspection, replicas, context.now(), before);
  if ("blocked" in clearance) {
    return hold(run, move, waitUpTo(context.limits.evictionTimeout, waitedMs(run, move), clearance.blocked));
  }
  if ("instead" in clearance) {
    if (clearance.instead === "with-node") batch.leaveToItsNode(move);
    else batch.amend(move, { how: clearance.instead, underWay: undefined });
    return undefined;
  }
  if (await isBehindTerminating(run, move)) return hold(run, move, { wait: `${move.pod} waits for pods to terminate` });
  // No successor is started for a pod that a webhook would not let go. A closed budget opens once it is ready.
  const refusal = await refusalOf(rehearseEviction(context.kube, pod));
  if (refusal && (refusal.cause !== "budget" || clearance.ways.includes("evict-first"))) {
    return refuse(run, move, "evicted", refusal);
  }
  const destination = await destinationOf(context, move.to);
  if (destination && takesPods(destination)) return { ...subject, ways: clearance.ways, destination };
  return hold(run, move, abort("DestinationLost", `${move.to} no longer takes pods`));
}

/** Gives the subject as it is to be written, or nothing where something has to be recorded first. */
async function secureRoom(
  run: Run,
  passage: Passage & Subject,
  before: Passage[],
  reads: Reads,
): Promise<Subject | undefined> {
  const { context, batch } = run;
  const { move } = passage;
  const arriving = before.filter((other) => other.move.to === move.to).map(({ pod }) => pod);
  const planned = await wayToPlannedNode(reads, passage, arriving);
  if (!planned && mayBeEarly(context, move)) return void batch.amend(move, { deferred: true, underWay: undefined });
  if (!planned) await openReplacements(context);
  const way: Way | undefined = planned ?? (await wayToAnyNode(context, passage));
  if (!way) return hold(run, move, abort("NoRoom", `no node would take ${move.pod} any more`, move.from));
  if (way !== move.how) return void batch.amend(move, { how: way });
  return planned ? passage : { ...passage, move: { ...move, underWay: { ...move.underWay, steered: false } } };
}

async function clearAllChosen(run: Run, chosen: Subject[]): Promise<Subject[]> {
  const cleared = await Promise.all(chosen.map((subject) => clearChosen(run, subject)));
  const passages = cleared.filter((passage) => passage !== undefined);
  const [first] = passages;
  if (!first || run.batch.isAborting) return [];
  // A pod that is not steered is alone in its batch.
  await (first.move.underWay.steered ? openReplacements(run.context) : openOnly(run.context, first.move.to));
  const reads = sharingReads(run.context.kube);
  const secured: Subject[] = [];
  // In turn, since a spread's check compiles every node, and all at once would hold up the renewal of locks.
  for (const [at, passage] of passages.entries()) {
    const subject = await secureRoom(run, passage, passages.slice(0, at), reads);
    if (subject) secured.push(subject);
  }
  return secured;
}

function clearCovered(run: Run, { move }: Subject): boolean {
  const fault = run.inspection.passing.find((each) => concerns(each, move.pod));
  if (fault) hold(run, move, waitUpTo(run.context.limits.evictionTimeout, waitedMs(run, move), abortFor(fault)));
  return !fault;
}

async function write(run: Run, { move, pod, replicas }: Subject): Promise<void> {
  const { context, batch, inspection } = run;
  const { kube, steering, now } = context;
  const { stage, steered, owner, uid } = move.underWay;
  // The pod may have waited long since it was chosen.
  const latest = { siblings: noteSiblings(pod, replicas, now()), wasReady: isReady(pod), steered };
  if (stage === "Chosen" && move.how === "start-first") {
    const expectation = { replicaSetUid: owner.uid, predecessorUid: uid };
    if (steered) await steering?.announce(expectation);
    const refusal = await refusalOf(detach(kube, pod));
    if (!refusal) return batch.enter(move, "Detached", latest);
    if (steered) await steering?.withdraw(expectation);
    return refuse(run, move, "detached", refusal);
  }
  const refusal = await refusalOf(evict(kube, pod, isUnderBudget(pod, inspection)));
  if (refusal) return refuse(run, move, "evicted", refusal);
  if (stage === "Chosen") return batch.enter(move, "Evicted", latest);
  batch.countEviction(move);
  batch.finish(move);
}

export async function disturb(context: StepContext, batch: Batch, subjects: Subject[], nodes: Node[]): Promise<void> {
  const chosen = subjects.filter(({ move }) => move.underWay.stage === "Chosen");
  const homes = nodes.filter(({ metadata }) => subjects.some(({ pod }) => pod.spec.nodeName === metadata.name));
  const inspection = await inspect(context, homes, "eviction", (pod) =>
    chosen.some(({ move }) => move.pod === podKey(pod)),
  );
  const fatal = fatalIn(inspection, context.entry);
  if (fatal) return batch.halt(fatal);

  const run = { context, batch, inspection };
  const covered = subjects.filter((subject) => !chosen.includes(subject) && clearCovered(run, subject));
  const due = [...covered, ...(await clearAllChosen(run, chosen))];
  if (due.length === 0 || batch.isAborting) return;
  const canStillSpare = recheckingWorkloads(context);
  const isStillDue = async ({ move, pod }: Subject): Promise<boolean> =>
    (await canStillSpare(move, pod)) && (!isUnderBudget(pod, inspection) || isUnchanged(context.kube, pod));
  const stillDue = await Promise.all(due.map(isStillDue));
  await context.fence();
  await Promise.all(due.filter((_, index) => stillDue[index]).map((subject) => write(run, subject)));
}
