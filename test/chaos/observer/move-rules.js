// What a workload may go through while its pods are moved. Nobody but drover evicts, or has a node drained.
import { detaches, evicts, isDeleting, isDetached, isHealthy, reattaches, removes } from "./view.js";
import { maxSurgeOf, maxUnavailableOf, podsOf, readyPodsOf, rollsOut, workloadOf } from "./workloads.js";

/**
 * For each move, the ready pods that its workload is owed: as many as it had when the pod was touched, up to its
 * replicas. Its user may lower that, by a scale-down or a rollout. A later scale-up does not raise it.
 */
class Floors {
  #floors = new Map();

  open(pod, workload, ready) {
    this.#floors.set(pod, { uid: workload.metadata.uid, floor: Math.min(ready, workload.spec.replicas) });
  }

  close(pod) {
    const floor = this.#floors.get(pod)?.floor;
    this.#floors.delete(pod);
    return floor;
  }

  of({ metadata }) {
    return [...this.#floors].filter(([, { uid }]) => uid === metadata.uid).map(([pod, { floor }]) => ({ pod, floor }));
  }

  lower(workload, to) {
    for (const { pod, floor } of this.of(workload)) this.#floors.get(pod).floor = Math.min(floor, to);
  }

  follow(change) {
    const { kind, after } = change;
    if (!after || (kind !== "deployments" && kind !== "statefulSets")) return;
    for (const { pod } of this.of(after)) {
      const owed = this.#floors.get(pod);
      // After a scale-down in mid-rollout, the Deployment itself goes that far below its new replicas.
      owed.isRollingOut ||= rollsOut(change) && maxSurgeOf(after) > 0;
      owed.floor = Math.min(owed.floor, after.spec.replicas - (owed.isRollingOut ? maxUnavailableOf(after) : 0));
    }
  }
}

const workloadIn = ({ kind, before, after }, cluster) => kind === "pods" && workloadOf(before ?? after, cluster);

/** The workloads have no spread or affinity, so a successor that has a place at all has one beside the old pod. */
function surgingDeployments() {
  const [detached, givenBack] = [new Floors(), new Floors()];
  return function* (change, cluster) {
    for (const floors of [detached, givenBack]) floors.follow(change);
    const workload = workloadIn(change, cluster);
    if (!workload || maxSurgeOf(workload) === 0) return;
    const { name, before } = change;
    const ready = readyPodsOf(workload, cluster);
    if (detaches(change)) detached.open(name, workload, ready);
    if (reattaches(change)) givenBack.open(name, workload, Math.min(ready, detached.close(name)));
    if (!removes(change)) return;

    // A ReplicaSet answers a pod that is given back by deleting one, which is drover's doing too.
    const [surplus] = evicts(change) ? [] : givenBack.of(workload);
    const floor = surplus ? givenBack.close(surplus.pod) : (detached.close(name) ?? workload.spec.replicas);
    if (!isHealthy(before)) return;
    if ((evicts(change) || surplus) && ready < floor) {
      yield `${name} went and left ${workload.metadata.name} with ${ready} of ${floor} ready pods`;
    }
    for (const floors of [detached, givenBack]) floors.lower(workload, ready);
  };
}

function lastReadyPods() {
  const detached = new Floors();
  return function* (change, cluster) {
    detached.follow(change);
    const workload = workloadIn(change, cluster);
    if (!workload) return;
    if (detaches(change)) detached.open(change.name, workload, 1);
    if (!removes(change) && !reattaches(change)) return;
    const floor = detached.close(change.name) ?? workload.spec.replicas;
    if (evicts(change) && isHealthy(change.before) && floor > 0 && readyPodsOf(workload, cluster) === 0) {
      yield `${change.name} was the last ready pod of ${workload.metadata.name}`;
    }
  };
}

function evictionsInTurn() {
  const missing = new Floors();
  return function* (change, cluster) {
    missing.follow(change);
    const workload = workloadIn(change, cluster);
    if (!workload) return;
    const { name, before } = change;
    const evictsFirst = evicts(change) && isHealthy(before) && !isDetached(before);
    const ready = readyPodsOf(workload, cluster) + (evictsFirst ? 1 : 0);
    for (const { pod, floor } of missing.of(workload)) {
      if (ready >= floor) missing.close(pod);
      else if (evictsFirst) yield `${name} was evicted before ${pod} had a ready successor`;
    }
    if (evictsFirst) missing.open(name, workload, ready);
  };
}

/** A command is planned for the replicas of its time, so a percentage is taken of the most that there have been. */
function surges() {
  const limits = new Map();
  return function* (change, cluster) {
    const { kind, name, after } = change;
    if (kind === "deployments" && after) {
      limits.set(after.metadata.uid, Math.max(maxSurgeOf(after), limits.get(after.metadata.uid) ?? 0));
    }
    const workload = detaches(change) && workloadIn(change, cluster);
    if (!workload) return;
    const limit = limits.get(workload.metadata.uid) ?? 0;
    const detached = podsOf(workload, cluster).filter((pod) => isDetached(pod) && !isDeleting(pod)).length;
    if (detached > limit) yield `with ${name}, ${detached} pods are detached where maxSurge is ${limit}`;
  };
}

export const moveRules = () => ({
  "replicas of a surging Deployment": surgingDeployments(),
  "last ready pod": lastReadyPods(),
  "one pod at a time": evictionsInTurn(),
  maxSurge: surges(),
});
