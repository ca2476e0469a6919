// A pod that is evicted first must wait for its workload to be whole. This finds that out before a machine is launched,
// or another pod is moved, for nothing.
import { isReady, podKey } from "../../../cluster/pod-roles.js";
import { StartFirst } from "../../../consolidation/state/start-first.js";
import { availableBefore } from "../../ledger/short-workloads.js";
import { abort, type Halt, type StepContext, waitUpTo } from "../context.js";
import { getPod, type LivePod } from "../reads.js";
import { clusterOf, oneOfEachController, readDeployment } from "../small-cluster.js";
import { whyNoneToSpare } from "./clearance.js";
import { moverOf } from "./order.js";
import { ownerOf, readReplicas } from "./replicas.js";

/** Until a replacement is paid for, giving up loses nothing, and frees the budget for other nodes. */
const PATIENCE_BEFORE_A_LAUNCH_MS = 60_000;

async function haltOver(context: StepContext, pod: LivePod): Promise<Halt | undefined> {
  const { kube, entry, limits, short, stalledMs, now } = context;
  const owner = ownerOf(pod);
  if (!owner) return undefined;
  const [replicas, deployment] = await Promise.all([
    readReplicas(kube, pod.metadata.namespace, owner),
    readDeployment(kube, pod),
  ]);
  const isRollingOut = new StartFirst(clusterOf(deployment), true).isRollingOut(pod);
  const why = whyNoneToSpare(replicas, isRollingOut, now(), availableBefore(short, owner.uid, now()));
  if (!why) return undefined;
  const hasLaunched = Object.keys(entry.launched).length > 0;
  const limitMs = Math.min(limits.evictionTimeout, hasLaunched ? Infinity : PATIENCE_BEFORE_A_LAUNCH_MS);
  return waitUpTo(limitMs, stalledMs, abort("EvictionBlocked", `${podKey(pod)} ${why}`, pod.spec.nodeName));
}

/** A workload of which another command is moving a pod is left out, since that move will make it whole again. */
export async function awaitSteadyWorkloads(context: StepContext): Promise<Halt | undefined> {
  const { kube, entry, others } = context;
  const moves = entry.moves.filter((move) => move.how === "evict-first" && !moverOf(move, others));
  const pods = await Promise.all(moves.map(({ pod }) => getPod(kube, pod)));
  const ready = pods.flatMap((pod) =>
    pod && isReady(pod) && entry.nodes.includes(pod.spec.nodeName ?? "") ? pod : [],
  );
  const halts = await Promise.all(oneOfEachController(ready).map((pod) => haltOver(context, pod)));
  return halts.find((halt) => halt !== undefined);
}
