// The cluster as it would be once a round's commands were done.
import type { Cluster } from "../../cluster/cluster.js";
import { HOSTNAME_LABEL } from "../../cluster/labels.js";
import type { NodeClaim } from "../../cluster/node-claim.js";
import type { Node } from "../../cluster/node.js";
import { podKey } from "../../cluster/pod-roles.js";
import type { Pod } from "../../cluster/pod.js";
import { formatResources } from "../../cluster/resources.js";
import { copyWith } from "../../collections/copy-with.js";
import type { LaunchOption } from "../../scheduling/model/launch-options.js";
import { csiNodesOf, daemonPodsOn, successorOn } from "../../scheduling/model/planned-objects.js";
import type { Command } from "../command.js";
import { findOption } from "./in-flight.js";
import type { RoundState } from "./round-state.js";

/** Makes `consolidateAfter` count as elapsed on a replacement. */
const LONG_AGO = new Date(0).toISOString();

function launched(option: LaunchOption, name: string, now: Date): { claim: NodeClaim; node: Node } {
  const { poolType, taints } = option;
  const labels = copyWith(option.labels, { [HOSTNAME_LABEL]: name });
  const metadata = { name, labels, creationTimestamp: now.toISOString() };
  const providerID = `planned://${name}`;
  const { capacity, allocatable } = poolType.type;
  const initialized = { type: "Initialized", status: "True", lastTransitionTime: LONG_AGO };
  const claim: NodeClaim = {
    apiVersion: "karpenter.sh/v1",
    kind: "NodeClaim",
    metadata,
    status: { providerID, conditions: [initialized] },
  };
  const node: Node = {
    apiVersion: "v1",
    kind: "Node",
    metadata,
    spec: { providerID, taints },
    status: {
      capacity: formatResources(capacity),
      allocatable: formatResources(allocatable),
      conditions: [{ type: "Ready", status: "True" }],
    },
  };
  return { claim, node };
}

export function applyCommands(state: RoundState, commands: Command[]): Cluster {
  const { model, input } = state;
  const { cluster, now } = input;
  const removed = new Set<string | undefined>(commands.flatMap(({ nodes }) => nodes));
  const leaving = state.candidates.filter(({ name }) => removed.has(name));
  const removedClaims = new Set(leaving.map(({ claim }) => claim));
  const destinations = new Map(commands.flatMap(({ moves }) => moves.map(({ pod, to }) => [pod, to])));
  const successors = new Map(
    leaving.flatMap(({ podInfos }) =>
      podInfos.flatMap((podInfo) => {
        const destination = destinations.get(podKey(podInfo.pod));
        return destination ? [[podInfo.pod, successorOn(model, podInfo, destination)] as const] : [];
      }),
    ),
  );
  const added = commands
    .flatMap(({ replacements }) => replacements)
    .map((replacement) => {
      const { name, nodePool, instanceType } = replacement;
      const option = findOption(model, replacement);
      if (!option) throw new Error(`NodePool ${nodePool} does not offer ${instanceType}, which a command launches`);
      return { name, option, ...launched(option, name, now) };
    });
  const pods: Pod[] = [];
  for (const pod of cluster.pods) {
    const next = removed.has(pod.spec.nodeName) ? successors.get(pod) : pod;
    if (next) pods.push(next);
  }
  return {
    ...cluster,
    nodeClaims: [
      ...cluster.nodeClaims.filter((claim) => !removedClaims.has(claim)),
      ...added.map(({ claim }) => claim),
    ],
    nodes: [...cluster.nodes.filter(({ metadata }) => !removed.has(metadata.name)), ...added.map(({ node }) => node)],
    // Those of removed nodes stay, since they show what limit a new node will have.
    csiNodes: [...cluster.csiNodes, ...added.flatMap(({ option, name }) => csiNodesOf(model, option, name))],
    pods: pods.concat(added.flatMap(({ option, name }) => daemonPodsOn(model, option, name))),
  };
}
