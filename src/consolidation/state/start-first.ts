// Whether a pod's successor may start while the pod still runs. A Deployment that may surge has consented to two
// copies, as in each rollout.
import { type Cluster, EVERY_OBJECT } from "../../cluster/cluster.js";
import { toleratesDrain } from "../../cluster/eviction.js";
import { START_FIRST_ANNOTATION, TEMPLATE_HASH_LABEL } from "../../cluster/labels.js";
import { keyOfRef } from "../../cluster/object-ref.js";
import { controllerOf } from "../../cluster/pod-roles.js";
import type { Pod } from "../../cluster/pod.js";
import { type LabelSelector, matchesSelector } from "../../cluster/selector.js";
import type { Deployment, ReplicaSet } from "../../cluster/workloads.js";
import { groupBy, memo } from "../../collections/memo.js";

export type StartFirstObstacle =
  | "NoDeployment"
  | "ArgoRollout"
  | "TurnedOff"
  | "Unreadable"
  | "OptedOut"
  | "Recreate"
  | "NoSurge"
  | "RolloutUnderWay"
  | "SingleWriterVolume"
  | "SelectedByHash"
  | "ToleratesDrain";

const ARGO_HASH_LABEL = "rollouts-pod-template-hash";
const KINDS_CONSULTED = new Set(["Deployment", "ReplicaSet", "Service"]);

function byKey<Kept extends { metadata: { namespace: string; name: string } }>(objects: Kept[]): Map<string, Kept> {
  return new Map(objects.map((object) => [keyOfRef(object.metadata), object]));
}

function namesHash({ matchLabels = {}, matchExpressions = [] }: LabelSelector): boolean {
  return TEMPLATE_HASH_LABEL in matchLabels || matchExpressions.some(({ key }) => key === TEMPLATE_HASH_LABEL);
}

function strategyObstacle({ spec }: Deployment): StartFirstObstacle | undefined {
  const { type, rollingUpdate } = spec?.strategy ?? {};
  if (type === "Recreate") return "Recreate";
  return parseInt(`${rollingUpdate?.maxSurge ?? "25%"}`, 10) === 0 ? "NoSurge" : undefined;
}

export class StartFirst {
  private readonly replicaSets: Map<string, ReplicaSet>;
  private readonly deployments: Map<string, Deployment>;
  /** By Deployment, the ReplicaSets that want pods. */
  private readonly revisions: Map<string, ReplicaSet[]>;
  /** Their names, by namespace. */
  private readonly sharedClaims = new Map<string, Set<string>>();
  /** The selectors of Services and PodDisruptionBudgets that would let go of a pod that lost its hash. */
  private readonly hashSelectors: { namespace: string; selector: LabelSelector }[];
  /** Namespaces, or `EVERY_OBJECT`. */
  private readonly unreadable: Set<string | undefined>;

  constructor(
    cluster: Cluster,
    private readonly isOn: boolean,
  ) {
    this.replicaSets = byKey(cluster.replicaSets);
    this.deployments = byKey(cluster.deployments);
    this.revisions = groupBy(
      cluster.replicaSets.filter(({ spec }) => spec?.replicas !== 0),
      (replicaSet) => `${replicaSet.metadata.namespace}/${controllerOf(replicaSet)?.name}`,
    );
    const isShared = (modes: string[] = []): boolean =>
      modes.length > 0 && !modes.some((mode) => mode.startsWith("ReadWriteOnce"));
    for (const { metadata, spec } of cluster.volumeClaims)
      if (isShared(spec?.accessModes)) memo(this.sharedClaims, metadata.namespace, () => new Set()).add(metadata.name);
    this.hashSelectors = [
      ...cluster.services.map(({ metadata: { namespace }, spec }) => ({
        namespace,
        selector: { matchLabels: spec?.selector },
      })),
      ...cluster.disruptionBudgets.map(({ metadata: { namespace }, spec }) => ({
        namespace,
        selector: spec?.selector ?? {},
      })),
    ].filter(({ selector }) => namesHash(selector));
    const unreadable = cluster.malformed.filter(({ kind }) => KINDS_CONSULTED.has(kind));
    this.unreadable = new Set(unreadable.map(({ name, namespace }) => (name === EVERY_OBJECT ? name : namespace)));
  }

  /** Undefined where the successor may start first. */
  obstacle(pod: Pod): StartFirstObstacle | undefined {
    const { namespace, labels = {}, annotations } = pod.metadata;
    if (controllerOf(pod)?.kind !== "ReplicaSet") return "NoDeployment";
    if (ARGO_HASH_LABEL in labels) return "ArgoRollout";
    const replicaSet = this.replicaSetOf(pod);
    if (replicaSet && (controllerOf(replicaSet)?.kind !== "Deployment" || !(TEMPLATE_HASH_LABEL in labels)))
      return "NoDeployment";
    if (!this.isOn) return "TurnedOff";
    if (this.unreadable.has(EVERY_OBJECT) || this.unreadable.has(namespace)) return "Unreadable";
    if (annotations?.[START_FIRST_ANNOTATION] === "false") return "OptedOut";
    const deployment = this.deploymentOf(pod);
    if (!deployment) return this.podObstacle(pod);
    return (
      strategyObstacle(deployment) ?? (this.isRollingOut(pod, deployment) ? "RolloutUnderWay" : this.podObstacle(pod))
    );
  }

  isRollingOut(pod: Pod, deployment = this.deploymentOf(pod)): boolean {
    if (!deployment) return false;
    const { metadata, status } = deployment;
    const own = this.replicaSetOf(pod);
    const isUnobserved = (metadata.generation ?? 0) > (status?.observedGeneration ?? Infinity);
    return isUnobserved || (this.revisions.get(keyOfRef(metadata))?.some((revision) => revision !== own) ?? false);
  }

  /** A dump may lack it. The pod is then taken to have the default strategy. */
  deploymentOf(pod: Pod): Deployment | undefined {
    if (this.deployments.size === 0) return undefined;
    const { namespace, labels } = pod.metadata;
    const replicaSet = this.replicaSetOf(pod);
    if (replicaSet) {
      const owner = controllerOf(replicaSet);
      return owner?.kind === "Deployment" ? this.deployments.get(`${namespace}/${owner.name}`) : undefined;
    }
    // A Deployment names its ReplicaSets after itself and the hash.
    const [owner, suffix] = [controllerOf(pod), `-${labels?.[TEMPLATE_HASH_LABEL]}`];
    if (owner?.kind !== "ReplicaSet" || !owner.name.endsWith(suffix)) return undefined;
    return this.deployments.get(`${namespace}/${owner.name.slice(0, -suffix.length)}`);
  }

  private replicaSetOf(pod: Pod): ReplicaSet | undefined {
    const owner = this.replicaSets.size > 0 ? controllerOf(pod) : undefined;
    return owner?.kind === "ReplicaSet" ? this.replicaSets.get(`${pod.metadata.namespace}/${owner.name}`) : undefined;
  }

  private podObstacle(pod: Pod): StartFirstObstacle | undefined {
    const { namespace, labels } = pod.metadata;
    for (const { persistentVolumeClaim: claim } of pod.spec.volumes ?? []) {
      if (claim && !this.sharedClaims.get(namespace)?.has(claim.claimName)) return "SingleWriterVolume";
    }
    const isSelected = this.hashSelectors.some(
      (by) => by.namespace === namespace && matchesSelector(labels, by.selector),
    );
    if (isSelected) return "SelectedByHash";
    return pod.spec.tolerations && toleratesDrain(pod) ? "ToleratesDrain" : undefined;
  }
}
