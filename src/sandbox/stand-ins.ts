import type { NodeClaim } from "../cluster/node-claim.js";
import type { Node } from "../cluster/node.js";
import type { Pod } from "../cluster/pod.js";
import { KINDS } from "../kube/kinds.js";
import { Chores } from "./chores.js";
import { Cloud } from "./cloud.js";
import { Kubelet } from "./kubelet.js";
import { load } from "./load.js";
import type { Loadable } from "./loadable.js";
import type { Objects } from "./objects.js";
import { PodEvents } from "./pod-events.js";
import { Provisioner } from "./provisioner.js";
import { TERMINATION_FINALIZER } from "./termination.js";

export interface StandIns {
  kubelet: Kubelet;
  cloud: Cloud;
  /** Loads while the stand-ins keep their hands off. Resolves with the kinds that the cluster does not have. */
  load(objects: Loadable[]): Promise<string[]>;
  stop(): Promise<void>;
}

/** Without Karpenter's finalizer, a deleted NodeClaim would go before its node is drained. */
function withFinalizer({ object, source }: Loadable): Loadable {
  if (object.kind !== "NodeClaim") return { object, source };
  return { source, object: { ...object, metadata: { finalizers: [TERMINATION_FINALIZER], ...object.metadata } } };
}

/** All that a control plane lacks to behave as a cluster under Karpenter. `onError` hears of steps that are retried. */
export function startStandIns(objects: Objects, onError: (step: string, error: Error) => void): StandIns {
  const chores = new Chores(onError);
  const kubelet = new Kubelet(objects, chores);
  const cloud = new Cloud(objects, chores);
  const podEvents = new PodEvents(objects, chores);
  const provisioner = new Provisioner(objects, chores, cloud);
  const stopping = new AbortController();

  const watches = [
    objects.follow<Pod>(KINDS.Pod, stopping.signal, (pod, gone) => {
      if (!gone) kubelet.seePod(pod);
      podEvents.seePod(pod, gone);
      provisioner.seePod(pod, gone);
    }),
    objects.follow<Node>(KINDS.Node, stopping.signal, (node, gone) => {
      if (!gone) kubelet.seeNode(node);
      cloud.seeNode(node, gone);
    }),
    objects.follow<NodeClaim>(KINDS.NodeClaim, stopping.signal, (claim, gone) => {
      cloud.seeClaim(claim, gone);
      podEvents.seeClaim(claim, gone);
    }),
  ];

  return {
    kubelet,
    cloud,
    load: (given) => chores.hold(() => load(objects, given.map(withFinalizer))),
    async stop() {
      stopping.abort();
      chores.stop();
      await chores.hold(() => Promise.all(watches));
    },
  };
}
