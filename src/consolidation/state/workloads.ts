// What each pod's workload may go through when the pod's node goes.
import type { Cluster } from "../../cluster/cluster.js";
import type { PodDisruptionBudget } from "../../cluster/disruption-budget.js";
import { safeToEvict, toleratesDrain } from "../../cluster/eviction.js";
import { START_FIRST_ANNOTATION } from "../../cluster/labels.js";
import { type ObjectRef, refOf } from "../../cluster/object-ref.js";
import { controllerOf, isActive, isOwnedBy, isReady, isReschedulable } from "../../cluster/pod-roles.js";
import type { Pod } from "../../cluster/pod.js";
import { groupBy, memo } from "../../collections/memo.js";
import { emptySlots } from "../../collections/slots.js";
import type { PodShape } from "../../scheduling/model/pod-shapes.js";
import type { MoveKind } from "../command.js";
import type { PlannerSettings } from "../settings.js";
import type { PodBudgets } from "./pod-budgets.js";
import { StartFirst, type StartFirstObstacle } from "./start-first.js";

/** A pod without a controller is a workload of its own. */
function controllerOrSelf(pod: Pod): { kind: string; name: string } {
  return controllerOf(pod) ?? refOf(pod);
}

function runsOnce(pod: Pod): boolean {
  return (pod.spec.restartPolicy ?? "Always") !== "Always" || isOwnedBy(pod, "Job");
}

export class Workloads {
  private readonly startFirst: StartFirst;
  /** By the shape's id. */
  private readonly obstacles: (StartFirstObstacle | "None" | undefined)[];
  private readonly moveKinds: (MoveKind | "lost" | undefined)[];
  private byNamespace?: Map<string, Pod[]>;
  /** By the controller's kind, namespace and name. */
  private readonly byController = new Map<string, Map<string, Map<string, Pod[]>>>();

  /** `endingNodes` are those that something other than drover is taking away, in its own time. */
  constructor(
    private readonly cluster: Cluster,
    shapeCount: number,
    private readonly settings: PlannerSettings,
    private readonly podBudgets: PodBudgets,
    private readonly endingNodes: Set<string | undefined>,
  ) {
    this.startFirst = new StartFirst(cluster, settings.startFirst);
    this.obstacles = emptySlots(shapeCount);
    this.moveKinds = emptySlots(shapeCount);
  }

  /** How the pod goes, given room. One that could start first is evicted first where no node takes it beside itself. */
  moveKindOf(pod: Pod): MoveKind | "lost" {
    if (this.mustFinish(pod)) return "finish";
    if (this.isLost(pod)) return "lost";
    if (!this.startFirstObstacle(pod) && isActive(pod)) return "start-first";
    return toleratesDrain(pod) ? "with-node" : "evict-first";
  }

  /** The same for all the pods of a shape, and quicker to ask again. */
  moveKindOfShape({ id, sample }: PodShape): MoveKind | "lost" {
    return (this.moveKinds[id] ??= this.moveKindOf(sample));
  }

  /** Nothing would bring it back. */
  isLost(pod: Pod): boolean {
    return !controllerOf(pod) && !this.mustFinish(pod);
  }

  /** For a pod that can start first: whether evicting it first instead is out of the question. */
  mustStartFirst(pod: Pod): boolean {
    return this.podBudgets.blocking(pod).length > 0 || this.isLastReady(pod);
  }

  startFirstObstacle(pod: Pod): StartFirstObstacle | undefined {
    return this.startFirst.obstacle(pod);
  }

  startFirstObstacleOfShape({ id, sample }: PodShape): StartFirstObstacle | undefined {
    const obstacle = (this.obstacles[id] ??= this.startFirst.obstacle(sample) ?? "None");
    return obstacle === "None" ? undefined : obstacle;
  }

  isRollingOut(pod: Pod): boolean {
    return this.startFirst.isRollingOut(pod);
  }

  /** It could start first only on the guess that its Deployment, which the input lacks, has the default strategy. */
  hasAssumedStrategy(pod: Pod): boolean {
    return !this.startFirst.deploymentOf(pod) && !this.startFirstObstacle(pod);
  }

  /** Whether the pod's owner, or the operator, accepts this kind of harm to it. */
  isGivenUp(pod: Pod, kind: PlannerSettings["allowEvicting"][number]): boolean {
    return safeToEvict(pod) === true || this.settings.allowEvicting.includes(kind);
  }

  /** It runs once, and its work may not be thrown away. */
  mustFinish(pod: Pod): boolean {
    return runsOnce(pod) && !this.isGivenUp(pod, "jobs");
  }

  /** Whether no ready sibling would cover for it. Those on nodes that `goTogether` with its own do not. */
  isLastReady(pod: Pod, goTogether?: (node: string) => boolean): boolean {
    if (!isReady(pod) || !controllerOf(pod) || this.isGivenUp(pod, "last-replicas")) return false;
    // What runs once is no replica, and has a rule of its own.
    if (runsOnce(pod)) return false;
    const covers = (sibling: Pod): boolean => {
      const { nodeName = "" } = sibling.spec;
      return sibling !== pod && isReady(sibling) && !this.endingNodes.has(nodeName) && !goTogether?.(nodeName);
    };
    return !this.podsOfController(pod).some(covers);
  }

  isOnlyReplica(pod: Pod): boolean {
    return isActive(pod) && this.podsOfController(pod).length === 1;
  }

  /** Whether one more ready pod would let this one past its closed budget. */
  surgeOpens(pod: Pod, budgets: PodDisruptionBudget[]): boolean {
    const isJustMet = ({ status = {} }: PodDisruptionBudget): boolean =>
      (status.currentHealthy ?? 0) >= (status.desiredHealthy ?? 0);
    return budgets.length === 1 && budgets.every(isJustMet) && isReschedulable(pod) && !this.startFirstObstacle(pod);
  }

  /** `maxUnavailable: 0` can mean "never", so a surge alone is no consent. */
  maySurgeUnder(pod: Pod, budgets: PodDisruptionBudget[]): boolean {
    const says = [pod, ...budgets].map(({ metadata }) => metadata.annotations?.[START_FIRST_ANNOTATION]);
    return !says.includes("false") && (says.includes("true") || this.settings.startFirstUnderClosedBudgets);
  }

  /** The object that a person edits to change the pod: its Deployment, else its controller, else itself. */
  workloadOf(pod: Pod): ObjectRef {
    const deployment = this.startFirst.deploymentOf(pod);
    if (deployment) return refOf(deployment);
    const { kind, name } = controllerOrSelf(pod);
    return { kind, namespace: pod.metadata.namespace, name };
  }

  private podsOfController(pod: Pod): Pod[] {
    const { kind, name } = controllerOrSelf(pod);
    // In two steps, since a key that joins three names would be made and hashed for every pod.
    this.byNamespace ??= groupBy(this.cluster.pods, ({ metadata }) => metadata.namespace);
    const { namespace } = pod.metadata;
    const ofKind = memo(
      memo(this.byController, kind, () => new Map<string, Map<string, Pod[]>>()),
      namespace,
      () =>
        groupBy(
          (this.byNamespace?.get(namespace) ?? []).filter(
            (other) => controllerOrSelf(other).kind === kind && isActive(other) && other.spec.nodeName,
          ),
          (other) => controllerOrSelf(other).name,
        ),
    );
    return ofKind.get(name) ?? [];
  }
}
