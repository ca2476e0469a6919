import { refOf } from "../../cluster/object-ref.js";
import { podKey } from "../../cluster/pod-roles.js";
import type { LaunchOption } from "../../scheduling/model/launch-options.js";
import type { NodeInfo, PodInfo } from "../../scheduling/model/node-info.js";
import { type Departure, simulateDrainWithTies } from "../../scheduling/simulate/kube-scheduler.js";
import type { Command, Move, MoveKind, Replacement } from "../command.js";
import { balancedScores, describeScore } from "../rules/balanced.js";
import { type Blocker, commandBlocker } from "../rules/index.js";
import { type Candidate, nodeRef, poolRef, priceOfAll, roundPrice } from "../state/candidates.js";
import { lostPods } from "../state/pods-where.js";
import type { RoundState } from "../state/round-state.js";
import { replacementsOf } from "./replacements.js";
import { isSteerable } from "./steerable.js";

/** A command before it has been replayed. Its nodes are all empty or all not, and none has a blocker. */
export interface ResolvedProposal {
  leaving: Candidate[];
  options: LaunchOption[];
  /** By `namespace/name`. A number stands for the launch at that place in `options`. */
  moves?: Map<string, { to: NodeInfo | number | undefined; how?: MoveKind; turn: number }>;
  /** Nodes to which no pod is steered. */
  avoids?: (nodeInfo: NodeInfo) => boolean;
}

export function savingsOf({ leaving, options }: ResolvedProposal): number {
  return options.reduce((left, { offering }) => left - offering.price, priceOfAll(leaving));
}

export function methodOf({ leaving }: ResolvedProposal): Command["method"] {
  return leaving[0]?.reason === "Empty" ? "empty" : leaving.length > 1 ? "multi" : "single";
}

/**
 * The commands of one round, applied to the model. They share the budgets and may share a destination, but each can
 * be carried out without the others. The command set rolls back with the model.
 */
export class CommandSet {
  readonly entries: { resolved: ResolvedProposal; command: Command }[] = [];
  private readonly taken = new Map<string | undefined, number>();
  /** Removed or filled by a command. */
  private readonly touched = new Set<NodeInfo>();

  constructor(readonly state: RoundState) {}

  isUntouched({ nodeInfo }: Candidate): boolean {
    return !this.touched.has(nodeInfo);
  }

  /** How many more nodes of the candidate's pool may go. */
  allowance(candidate: Candidate): number {
    return (this.state.budgetOf(candidate)?.left ?? Infinity) - (this.taken.get(candidate.stateNode.nodePool) ?? 0);
  }

  /** The candidates, in order, that the budgets admit together. */
  *withinBudget(candidates: Iterable<Candidate>, accepts?: (candidate: Candidate) => boolean): Generator<Candidate> {
    const counts = new Map<string | undefined, number>();
    for (const candidate of candidates) {
      const before = counts.get(candidate.stateNode.nodePool) ?? 0;
      if (before >= this.allowance(candidate) || accepts?.(candidate) === false) continue;
      counts.set(candidate.stateNode.nodePool, before + 1);
      yield candidate;
    }
  }

  budgetRefusal(leaving: Candidate[]): Blocker | undefined {
    const admitted = new Set(this.withinBudget(leaving));
    const excess = leaving.find((candidate) => !admitted.has(candidate));
    const budget = excess && this.state.budgetOf(excess);
    return budget && { reason: "BudgetExhausted", objects: [poolRef(excess)], budget, excess: excess.name };
  }

  /** Adds the command, or changes nothing and says why not. */
  add(resolved: ResolvedProposal): Command | Blocker {
    const { model } = this.state;
    const checkpoint = model.checkpoint();
    const outcome = this.obstacle(resolved) ?? this.apply(resolved);
    if ("reason" in outcome) model.rollback(checkpoint);
    return outcome;
  }

  /** Adds all the proposals or none. Their nodes are tainted together, so that no pod of one goes to a node of another. */
  addAll(resolvedProposals: ResolvedProposal[]): Map<ResolvedProposal, Blocker> {
    const { model } = this.state;
    const checkpoint = model.checkpoint();
    for (const { leaving } of resolvedProposals) for (const { nodeInfo } of leaving) model.taint(nodeInfo);
    const refused = new Map<ResolvedProposal, Blocker>();
    for (const resolved of resolvedProposals) {
      const outcome = this.add(resolved);
      if ("reason" in outcome) refused.set(resolved, outcome);
    }
    if (refused.size > 0) model.rollback(checkpoint);
    return refused;
  }

  /** Adds those of the proposals that hold together, and returns the rest. */
  addWhatHolds(resolvedProposals: ResolvedProposal[]): Map<ResolvedProposal, Blocker> {
    const refused = new Map<ResolvedProposal, Blocker>();
    for (;;) {
      const failures = [...this.addAll(resolvedProposals.filter((resolved) => !refused.has(resolved)))];
      if (failures.length === 0) return refused;
      // A refused proposal's nodes take pods again, which may let an earlier one hold, so drop from the end.
      for (const [resolved, why] of failures.slice(failures.length >> 1)) refused.set(resolved, why);
    }
  }

  private obstacle({ leaving }: ResolvedProposal): Blocker | undefined {
    const touched = leaving.find((candidate) => !this.isUntouched(candidate));
    if (touched) return { reason: "Nominated", objects: [nodeRef(touched)], inThisRound: true };
    return this.budgetRefusal(leaving);
  }

  private apply(resolved: ResolvedProposal): Command | Blocker {
    const { state } = this;
    const { leaving } = resolved;
    const method = methodOf(resolved);
    const effects = method === "empty" ? this.removeEmpty(resolved) : this.movePods(resolved);
    if ("reason" in effects) return effects;

    const savings = savingsOf(resolved);
    const [score] = method === "empty" ? [] : balancedScores(leaving, savings, state);
    const command: Command = {
      round: 1,
      method,
      decision: resolved.options.length > 0 ? "replace" : "delete",
      nodes: leaving.map(({ name }) => name),
      ...effects,
      lost: leaving.flatMap(({ reschedulablePods }) => lostPods(reschedulablePods, state)).map(podKey),
      savings: leaving.every(({ isPriced }) => isPriced) ? roundPrice(savings) : null,
      ...(score && { score: describeScore(score) }),
    };
    const spend = (nodes: number): void => {
      for (const { stateNode } of leaving)
        this.taken.set(stateNode.nodePool, (this.taken.get(stateNode.nodePool) ?? 0) + nodes);
    };
    spend(1);
    this.touch(leaving.map(({ nodeInfo }) => nodeInfo));
    this.entries.push({ resolved, command });
    state.model.onRollback(() => {
      spend(-1);
      this.entries.pop();
    });
    return command;
  }

  private removeEmpty({ leaving }: ResolvedProposal): { replacements: Replacement[]; moves: Move[] } {
    for (const { nodeInfo } of leaving) this.state.model.remove(nodeInfo);
    return { replacements: [], moves: [] };
  }

  private movePods(resolved: ResolvedProposal): { replacements: Replacement[]; moves: Move[] } | Blocker {
    const { state } = this;
    const { model } = state;
    const { leaving, options } = resolved;
    if (!state.anyPoolLaunches) return { reason: "PodsUnschedulable", objects: [], cause: "NoPoolLaunches" };
    const blocker = commandBlocker(state, leaving, savingsOf(resolved), "planning");
    if (blocker) return blocker;

    const launched = options.map((option) => model.launch(option, state.replacementName(model.nodeInfos.length)));
    const nodeInfos = leaving.map(({ nodeInfo }) => nodeInfo);
    const drained = simulateDrainWithTies(model, nodeInfos, launched, state.pools, (podInfo) =>
      this.departureOf(podInfo, resolved, launched),
    );
    if ("stranded" in drained) {
      const objects = [refOf(drained.stranded.pod)];
      return { reason: "PodsUnschedulable", objects, cause: "StrandedInDrain", byScore: drained.byScore ?? false };
    }
    const replacements = replacementsOf(state, leaving, launched, drained.landings);
    if ("reason" in replacements) return replacements;

    // No other command may count on a node that this one might never launch.
    for (const nodeInfo of launched) model.close(nodeInfo);
    const own = drained.landings.filter(({ podInfo }) => !podInfo.displaced);
    this.touch(own.map(({ nodeInfo }) => nodeInfo));
    const moves: Move[] = [];
    for (const { podInfo, nodeInfo, startsFirst } of own) {
      const kind = state.workloads.moveKindOfShape(podInfo.group);
      if (kind === "lost") continue;
      const how = kind === "start-first" && !startsFirst ? "evict-first" : kind;
      moves.push({ pod: podKey(podInfo.pod), to: nodeInfo.name, how });
    }
    return { replacements, moves };
  }

  private departureOf({ pod, group }: PodInfo, { moves, avoids }: ResolvedProposal, launched: NodeInfo[]): Departure {
    const { workloads, input } = this.state;
    const kind = workloads.moveKindOfShape(group);
    if (kind !== "start-first") return { how: kind === "lost" ? kind : "evict-first" };
    const planned = moves?.get(podKey(pod));
    // A pod that was planned to start first leaves its workload short only by a new plan.
    const how = planned?.how === kind || workloads.mustStartFirst(pod) ? kind : "start-first-if-room";
    if (!isSteerable(pod, input.settings)) return { how };
    const to = typeof planned?.to === "number" ? launched[planned.to] : planned?.to;
    return { how, steering: { to, turn: planned?.turn ?? moves?.size ?? 0, avoids } };
  }

  private touch(nodeInfos: NodeInfo[]): void {
    const fresh = nodeInfos.filter((nodeInfo) => !this.touched.has(nodeInfo));
    for (const nodeInfo of fresh) this.touched.add(nodeInfo);
    this.state.model.onRollback(() => fresh.forEach((nodeInfo) => this.touched.delete(nodeInfo)));
  }
}
