import { isDoNotDisrupt } from "../../cluster/eviction.js";
import type { Pod } from "../../cluster/pod.js";
import { groupBy } from "../../collections/memo.js";
import { compareText } from "../../collections/order.js";
import { compile } from "../../scheduling/model/compile.js";
import type { LaunchPool } from "../../scheduling/model/launch-options.js";
import type { Model } from "../../scheduling/model/model.js";
import { Access, type NodeInfo, type PodInfo } from "../../scheduling/model/node-info.js";
import type { PodTemplate } from "../../scheduling/model/pod-template.js";
import { canLaunch } from "../../scheduling/model/pool-offers.js";
import { stateNodesOf } from "../../scheduling/model/state-nodes.js";
import { reschedulablePodsOf } from "../../scheduling/simulate/karpenter.js";
import type { Command } from "../command.js";
import type { PlanInput } from "../input.js";
import { type Budget, poolBudgets, type PoolBudgets } from "./budgets.js";
import { type Candidate, candidatesOf, priceOfAll } from "./candidates.js";
import { markLeaving, reserveRoom } from "./in-flight.js";
import { PodBudgets } from "./pod-budgets.js";
import { awaitedPods, competingPods } from "./waiting-pods.js";
import { Workloads } from "./workloads.js";

export interface PoolTotals {
  price: number;
  disruptionCost: number;
}

/** The cluster at the start of a round, compiled, with what every evaluator needs to know of it. */
export class RoundState {
  readonly model: Model;
  readonly templates: readonly PodTemplate[];
  /** Those of the pools that are being planned. */
  readonly candidates: Candidate[];
  /** Dollars an hour, of all pools. */
  readonly cost: number;
  readonly budgets = new Map<string | undefined, PoolBudgets>();
  readonly totals = new Map<string | undefined, PoolTotals>();
  readonly podBudgets: PodBudgets;
  readonly workloads: Workloads;
  /** The nodes to which pods are on their way: by a command in flight, or as `awaited`. */
  readonly nominated: Set<NodeInfo>;
  /** The pods without a node that are about to use each of these. */
  readonly awaited: Map<NodeInfo, Pod[]>;
  /** Those that may launch replacements. */
  readonly pools: LaunchPool[];
  /** Karpenter simulates nothing in a cluster where no pool could launch a node. */
  readonly anyPoolLaunches: boolean;
  private readonly named: Map<string, Candidate>;
  private readonly launchedBefore: number;
  private readonly namesInUse: Set<string>;
  private readonly firstReplacementId: number;

  /** `earlier` are the commands of the rounds that led to this input. */
  constructor(
    readonly input: PlanInput,
    readonly earlier: Command[] = [],
  ) {
    const { cluster, catalogue, now, settings, inFlight = [], nodePools } = input;
    const isPlanned = (pool: string | undefined): boolean => !nodePools || nodePools.includes(pool ?? "");
    const stateNodes = stateNodesOf(cluster);
    const endingNodes = new Set(stateNodes.filter(({ deleting }) => deleting).map(({ name }) => name));
    markLeaving(stateNodes, inFlight);
    const { model, shapes, pending, nominees } = compile(cluster, stateNodes, catalogue, settings.preferencePolicy);
    this.model = model;
    this.templates = shapes.templates;
    this.podBudgets = new PodBudgets(cluster.disruptionBudgets, shapes, model.nodeInfos);
    this.workloads = new Workloads(cluster, shapes.list.length, settings, this.podBudgets, endingNodes);
    this.anyPoolLaunches = cluster.nodePools.some(canLaunch);
    // Without all the DaemonSets, nobody knows the room on a new node.
    const daemonsKnown = !cluster.malformed.some(({ kind }) => kind === "DaemonSet");
    this.pools = model.pools.filter(({ name }) => daemonsKnown && isPlanned(name));

    const all = candidatesOf(model, cluster.nodePools, catalogue, now);
    this.cost = priceOfAll(all);
    this.candidates = all.filter(({ stateNode }) => isPlanned(stateNode.nodePool));
    this.named = new Map(this.candidates.map((candidate) => [candidate.name, candidate]));
    const membersOf = groupBy(all, ({ stateNode }) => stateNode.nodePool);
    const planned = cluster.nodePools.filter(({ metadata }) => isPlanned(metadata.name));
    for (const pool of planned.sort((a, b) => compareText(a.metadata.name, b.metadata.name))) {
      const members = membersOf.get(pool.metadata.name) ?? [];
      const own = members.map(({ stateNode }) => stateNode);
      this.budgets.set(pool.metadata.name, poolBudgets(pool, own, cluster.malformed, now));
      const disruptionCost = members.reduce((sum, member) => sum + member.disruptionCost, 0);
      this.totals.set(pool.metadata.name, { price: priceOfAll(members), disruptionCost });
    }

    this.restrictNodes(all);
    const destinations = reserveRoom(model, inFlight);
    this.awaited = awaitedPods(model, pending, nominees);
    this.nominated = new Set([...destinations, ...this.awaited.keys()]);
    this.namesInUse = new Set(model.nodeInfos.map(({ name }) => name));
    for (const name of earlier.flatMap(({ nodes }) => nodes)) this.namesInUse.add(name);
    this.launchedBefore = earlier.reduce((sum, { replacements }) => sum + replacements.length, 0);
    this.firstReplacementId = model.nodeInfos.length;
    model.setDisplaced([...this.podsOfDeletingNodes(), ...competingPods(model, pending)]);
    model.seal();
  }

  /** By the Node's name, or by the NodeClaim's where it has no Node. */
  candidate(name: string): Candidate | undefined {
    return this.named.get(name);
  }

  /** For the node with this id: unlike the name of any node, or of a replacement of an earlier round. */
  replacementName(id: number): string {
    let name = `new-${this.launchedBefore + id - this.firstReplacementId + 1}`;
    while (this.namesInUse.has(name)) name += "+";
    return name;
  }

  budgetOf({ stateNode, reason }: Candidate): Budget | undefined {
    return this.budgets.get(stateNode.nodePool)?.[reason];
  }

  private restrictNodes(candidates: Candidate[]): void {
    for (const { nodeInfo, marking } of candidates) {
      if ("until" in marking) this.model.restrict(nodeInfo, Access.Displaced);
    }
    const roomUnknown = new Set(this.input.cluster.malformed.map(({ nodeName }) => nodeName));
    for (const nodeInfo of this.model.nodeInfos) if (roomUnknown.has(nodeInfo.name)) this.model.close(nodeInfo);
  }

  /** Those that cannot be evicted are going nowhere, and need no room. */
  private podsOfDeletingNodes(): PodInfo[] {
    return reschedulablePodsOf(this.model.nodeInfos.filter((nodeInfo) => nodeInfo.stateNode?.deleting)).filter(
      ({ pod }) => !isDoNotDisrupt(pod, this.input.now) && !this.podBudgets.blockForGood(pod),
    );
  }
}
