// A StatefulSet ends its pods one after another, so they stay ready long after it has seen a change.
import { isActive } from "../../../cluster/pod-roles.js";
import type { Pod } from "../../../cluster/pod.js";

const REVISION_LABEL = "controller-revision-hash";

export interface StatefulSet {
  spec: {
    replicas?: number;
    ordinals?: { start?: number };
    updateStrategy?: { type?: string; rollingUpdate?: { partition?: number } };
  };
  status?: { updateRevision?: string };
}

/** Whether a scale-down or a rolling update has yet to reach one of these pods. */
export function hasPodsToDelete({ spec, status }: StatefulSet, pods: Pod[]): boolean {
  const { replicas = 1, ordinals, updateStrategy } = spec;
  const firstUpdated = updateStrategy?.type === "OnDelete" ? Infinity : (updateStrategy?.rollingUpdate?.partition ?? 0);
  return pods.filter(isActive).some(({ metadata: { name, labels } }) => {
    const index = Number(name.slice(name.lastIndexOf("-") + 1)) - (ordinals?.start ?? 0);
    const isOutdated = index >= firstUpdated && labels?.[REVISION_LABEL] !== status?.updateRevision;
    return index < 0 || index >= replicas || isOutdated;
  });
}
