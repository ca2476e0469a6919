// One pod at a time: record it, evict it, wait until its successor is bound. kube-scheduler then sees what the plan saw.
import { DO_NOT_DISRUPT_ANNOTATION } from "../../cluster/labels.js";
import type { Pod } from "../../cluster/pod.js";
import { isDoNotDisrupt } from "../../consolidation/protection.js";
import { ApiError } from "../../kube/api-error.js";
import { KINDS } from "../../kube/kinds.js";
import { isActive, podKey } from "../../scheduling/pod-roles.js";
import { abort, type Outcome, type Turn } from "../context.js";
import { blockedByPdb, destinationOf, guardDestination, guardNodes, guardRemoval, isEvictable } from "../guards.js";
import type { Candidate, Eviction } from "../ledger-format.js";
import { getPod, podsOn } from "../reads.js";
import { hasRoom } from "../room.js";
import { noteSiblings } from "../successors.js";
import { awaitSuccessor } from "./settling.js";

const homeOf = ({ entry }: Turn, pod: Pod): Candidate | undefined =>
  entry.candidates.find(({ node }) => node === pod.spec.nodeName);

async function recordNextEviction(turn: Turn): Promise<Outcome> {
  const { kube, entry } = turn;
  const [move, later] = [entry.moves[0]!, entry.moves.slice(1)];
  const pod = await getPod(kube, move.pod);
  if (!pod || !isActive(pod) || !homeOf(turn, pod)) return { record: { moves: later } };
  if (!isEvictable(pod)) return { record: { moves: later, staying: [...entry.staying, move] } };
  const destination = await destinationOf(turn, move.to);
  const fault = guardDestination(move.to, destination);
  if (fault) return fault;
  const siblings = await noteSiblings(kube, pod);
  if (siblings && !(await hasRoom(kube, pod, destination!))) {
    return abort("NoRoom", `no node would take ${move.pod} any more`, pod.spec.nodeName);
  }
  return { record: { eviction: { pod: move.pod, uid: pod.metadata.uid!, siblings, evicted: false } } };
}

/** The Eviction API knows nothing of the annotation. One such pod keeps the node, so its neighbours stay too. */
async function guardPods(turn: Turn, pod: Pod, home: Candidate): Promise<Outcome | undefined> {
  const guarded = [pod, ...(await podsOn(turn.kube, home.node))].find((other) => isDoNotDisrupt(other, turn.now()));
  return (
    guarded && abort("Protected", `${podKey(guarded)} has the "${DO_NOT_DISRUPT_ANNOTATION}" annotation`, home.node)
  );
}

function guardHome(turn: Turn, home: Candidate): Promise<Outcome | undefined> {
  const { cleared, candidates } = turn.entry;
  if (cleared.includes(home.node)) return guardNodes(turn, [home]);
  // Before the first pod is disturbed, look for anything that would stop the command later.
  return guardRemoval(turn, cleared.length === 0 ? candidates : [home]);
}

/** 429 is a closed PDB. A pod under several PDBs gets 500. */
const isPdbRefusal = (error: unknown): error is ApiError =>
  error instanceof ApiError &&
  (error.status === 429 || (error.status === 500 && /PodDisruptionBudget/.test(error.message)));

async function evict(turn: Turn, eviction: Eviction): Promise<Outcome> {
  const { kube, entry, fence } = turn;
  const done = { eviction: { ...eviction, evicted: true }, evictions: entry.evictions + 1 };
  const pod = await getPod(kube, eviction.pod);
  // A worker evicted it and stopped before it could say so.
  if (pod?.metadata.uid !== eviction.uid || pod.metadata.deletionTimestamp) return { record: done };

  const home = homeOf(turn, pod)!;
  const { to } = entry.moves[0]!;
  const fault =
    (await guardHome(turn, home)) ??
    (await guardPods(turn, pod, home)) ??
    guardDestination(to, await destinationOf(turn, to));
  if (fault) return fault;
  // A PDB may have held the eviction up since the siblings were first noted.
  done.eviction.siblings = await noteSiblings(kube, pod);
  await fence();
  const { namespace, name, uid, resourceVersion } = pod.metadata;
  const deleteOptions = { preconditions: { uid, resourceVersion } };
  try {
    await kube.create(
      { kind: KINDS.Pod, namespace, name, subresource: "eviction" },
      { apiVersion: "policy/v1", kind: "Eviction", metadata: { namespace, name }, deleteOptions },
    );
  } catch (error) {
    if (isPdbRefusal(error)) return blockedByPdb(turn, `${eviction.pod} cannot be evicted: ${error.message}`);
    throw error;
  }
  return { record: { ...done, cleared: [...new Set([...entry.cleared, home.node])] } };
}

export async function evictPods(turn: Turn): Promise<Outcome> {
  const { entry, others } = turn;
  if (entry.eviction?.evicted) return awaitSuccessor(turn, entry.eviction);
  if (entry.moves.length === 0) return (await guardRemoval(turn, entry.candidates)) ?? { record: { step: "Deleting" } };
  const untainted = others.find(({ step }) => step === "Tainting");
  if (untainted) return { wait: `pods could still land on the nodes of command ${untainted.id}` };
  return entry.eviction ? evict(turn, entry.eviction) : recordNextEviction(turn);
}
