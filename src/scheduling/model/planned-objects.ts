// The objects that a cluster gains when a simulation comes true, so that the next round starts from the same facts.
import type { Pod } from "../../cluster/pod.js";
import { withRequests } from "../../cluster/requests.js";
import type { CsiNode } from "../../cluster/storage.js";
import { copyWith } from "../../collections/copy-with.js";
import { has } from "./bitset.js";
import type { LaunchOption } from "./launch-options.js";
import type { Model } from "./model.js";
import type { PodInfo } from "./node-info.js";

/** Those of DaemonSets, and static pods, which the kubelet names in this way. */
export function daemonPodsOn({ daemons }: Model, { labelSet }: LaunchOption, nodeName: string): Pod[] {
  return daemons
    .filter(({ labelSets }) => has(labelSets, labelSet))
    .map(({ pod }) =>
      copyWith(pod, {
        metadata: copyWith(pod.metadata, { name: `${pod.metadata.name}-${nodeName}` }),
        spec: copyWith(pod.spec, { nodeName }),
      }),
    );
}

/** None in a cluster without CSI drivers. */
export function csiNodesOf({ storage }: Model, { type }: LaunchOption, nodeName: string): CsiNode[] {
  return storage.drivers.size > 0 ? [storage.csiNodeFor(nodeName, type.name)] : [];
}

/** The pod that takes this one's place, under the same name. */
export function successorOn({ dimensions }: Model, { pod, group }: PodInfo, nodeName: string): Pod {
  const isAsItWas = group.held.every((amount, at) => amount === group.requests[at]);
  const spec = isAsItWas ? pod.spec : withRequests(pod.spec, dimensions.resources(group.requests));
  const metadata = group.terminating ? { ...pod.metadata, deletionTimestamp: undefined } : pod.metadata;
  return copyWith(pod, { metadata, spec: copyWith(spec, { nodeName }) });
}
