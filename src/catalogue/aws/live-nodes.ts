// What the nodes that Karpenter has launched tell of their types, and of how this cluster sets its nodes up.
import { INITIALIZED_LABEL, INSTANCE_TYPE_LABEL, OS_LABEL } from "../../cluster/labels.js";
import type { Node } from "../../cluster/node.js";
import { parseResources, type Resources } from "../../cluster/resources.js";
import { estimateRoom, type Room } from "./estimate.js";
import { podLimits } from "./pod-limits.js";
import type { ListedType } from "./price-list.js";
import { parseTypeName, type TypeName } from "./type-name.js";

const STORAGE = "ephemeral-storage";
const LOCAL_DISK_LABEL = "karpenter.k8s.aws/instance-local-nvme";

export interface Seen extends Room {
  labels: Record<string, string>;
}

/** A resource that one of them lacks is left out. */
function leastOf(a: Resources, b: Resources): Resources {
  return Object.fromEntries(
    Object.keys(a).flatMap((name) => (name in b ? [[name, Math.min(a[name]!, b[name]!)]] : [])),
  );
}

/** By type, the least that any of its nodes has. A node that is not initialized may not show its devices yet. */
export function seenTypes(nodes: Node[]): Map<string, Seen> {
  const seen = new Map<string, Seen>();
  for (const { metadata, status } of nodes) {
    const { labels = {} } = metadata;
    const type = labels[INSTANCE_TYPE_LABEL];
    const allocatable = parseResources(status?.allocatable);
    if (!type || labels[INITIALIZED_LABEL] !== "true" || labels[OS_LABEL] === "windows") continue;
    if (!allocatable.cpu || !allocatable.memory) continue;
    const capacity = { ...allocatable, ...parseResources(status?.capacity) };
    const earlier = seen.get(type) ?? { labels, capacity, allocatable };
    seen.set(type, {
      labels: earlier.labels,
      capacity: leastOf(earlier.capacity, capacity),
      allocatable: leastOf(earlier.allocatable, allocatable),
    });
  }
  return seen;
}

/**
 * Estimates the room on types that have no node yet. Where the cluster's own nodes have less than the estimate for
 * their types, as with a larger `kubeReserved` or a lower `maxPods`, every estimate is lowered to match.
 */
export function estimatorFor(list: ListedType[], seen: Map<string, Seen>): (type: ListedType, name: TypeName) => Room {
  const samples = list.flatMap((type) => {
    const [name, live] = [parseTypeName(type.name), seen.get(type.name)];
    return name && live ? [{ type, name, live, pods: live.allocatable.pods, limits: podLimits(name, type.cpus) }] : [];
  });
  const raisedMaxPods = Math.max(0, ...samples.map(({ pods = 0, limits }) => (pods > limits.most ? pods : 0)));
  const podCap = Math.min(...samples.map(({ pods = Infinity, limits }) => (pods < limits.fewest ? pods : Infinity)));
  const shortfallOf = (resource: string): number =>
    Math.max(
      0,
      ...samples.map(
        ({ type, name, live }) =>
          estimateRoom(type, name, raisedMaxPods).allocatable[resource]! - live.allocatable[resource]!,
      ),
    );
  const shortfall = { cpu: shortfallOf("cpu"), memory: shortfallOf("memory") };
  // A node with local disks may use them for its pods, which says nothing of the root volume that other types get.
  const disks = samples.flatMap(({ live }) => (live.labels[LOCAL_DISK_LABEL] ? [] : (live.allocatable[STORAGE] ?? [])));

  return (type, name) => {
    const { capacity, allocatable } = estimateRoom(type, name, raisedMaxPods);
    const storage = disks.length > 0 ? Math.min(...disks) : allocatable[STORAGE]!;
    return {
      capacity: { ...capacity, [STORAGE]: Math.max(storage, capacity[STORAGE]!) },
      allocatable: {
        cpu: Math.max(0, allocatable.cpu! - shortfall.cpu),
        memory: Math.max(0, allocatable.memory! - shortfall.memory),
        pods: Math.min(allocatable.pods!, podCap),
        [STORAGE]: storage,
      },
    };
  };
}
