// The room on a node that has not been launched yet, by the AWS provider's arithmetic and with its defaults.
import type { Resources } from "../../cluster/resources.js";
import { isGraviton } from "./labels.js";
import { podLimits } from "./pod-limits.js";
import type { ListedType } from "./price-list.js";
import type { TypeName } from "./type-name.js";

const [MIB, GIB] = [2 ** 20, 2 ** 30];
const VM_MEMORY_OVERHEAD = 0.075;
const GRAVITON_RESERVED_MIB = 64;
const EVICTION_THRESHOLD_MIB = 100;
/** The default disk, and what is left of it after the kubelet's 1 GiB and a tenth for eviction. */
const DISK = { capacity: 20 * GIB, allocatable: 17 * GIB };

export interface Room {
  capacity: Resources;
  allocatable: Resources;
}

/** 6% of the first core, 1% of the second, 0.5% of the next two and 0.25% of the rest. */
function reservedMillicores(cpus: number): number {
  const cores = (from: number, to: number): number => Math.max(0, Math.min(cpus, to) - from);
  return Math.floor(60 * cores(0, 1) + 10 * cores(1, 2) + 5 * cores(2, 4) + 2.5 * cores(4, Infinity));
}

/** `maxPods` is for a cluster whose kubelets take more pods than the type has addresses for, and reserve for them. */
export function estimateRoom({ cpus, memoryBytes }: ListedType, name: TypeName, maxPods = 0): Room {
  const { fewest, most } = podLimits(name, cpus);
  const installed = Math.floor(memoryBytes / MIB) - (isGraviton(name) ? GRAVITON_RESERVED_MIB : 0);
  const memory = Math.max(0, installed - Math.ceil(installed * VM_MEMORY_OVERHEAD));
  const reserved = 255 + 11 * Math.max(most, maxPods) + EVICTION_THRESHOLD_MIB;
  const cpu = Math.floor(cpus * 1000);
  return {
    capacity: { cpu, memory: memory * MIB, pods: fewest, "ephemeral-storage": DISK.capacity },
    allocatable: {
      cpu: cpu - reservedMillicores(cpus),
      memory: Math.max(0, memory - reserved) * MIB,
      pods: fewest,
      "ephemeral-storage": DISK.allocatable,
    },
  };
}
