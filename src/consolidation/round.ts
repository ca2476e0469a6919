import { groupBy } from "../collections/memo.js";
import { count } from "../format/wording.js";
import type { NodeInfo } from "../scheduling/model/node-info.js";
import type { Command } from "./command.js";
import { CommandSet, type ResolvedProposal } from "./commands/command-set.js";
import { addSingleNodeCommands } from "./commands/single-node-commands.js";
import type { PlanInput } from "./input.js";
import { emptyNodesProposal } from "./methods/empty.js";
import { addCommandsAfterJobs } from "./methods/let-jobs-finish.js";
import { cut } from "./methods/multi-node/cut.js";
import { afterCommands, type Layout, NO_LAYOUT } from "./methods/multi-node/layout.js";
import { evictionPrice, HARSH_EVICTION } from "./methods/multi-node/objective.js";
import { Offers } from "./methods/multi-node/offers.js";
import { type Dealing, dealParts, type DealtPart } from "./methods/multi-node/parts.js";
import { searchPart } from "./methods/multi-node/search.js";
import { judgeAlone } from "./methods/single-node.js";
import { screen, type Verdict, verdictOf } from "./methods/verdict.js";
import { notesOn } from "./notes.js";
import type { NodeVerdict, Plan, Skip } from "./plan.js";
import type { Findings, Search, ShouldStop, Survey } from "./results.js";
import { lapsesOf } from "./rules/index.js";
import { skipsOf, unfinishedSkip } from "./skips.js";
import { budgetChanges } from "./state/budgets.js";
import { type Candidate, countReschedulable, priceOfAll, roundPrice } from "./state/candidates.js";
import { RoundState } from "./state/round-state.js";

export interface Decision extends Pick<Plan, "commands" | "afterJobs" | "rejected" | "cost"> {
  /** For the next round. It still has the steps of these commands, which may never begin. */
  layout: Layout;
  /** The evaluators that did not finish. */
  unfinished: Skip[];
}

/** One round of consolidation on one snapshot. Its evaluators can run in any order, or in other processes. */
export class Round {
  readonly state: RoundState;
  /** The verdicts that need no simulation. */
  private readonly outcomes = new Map<Candidate, Verdict>();
  /** Those that only a budget or a simulation can keep. */
  private readonly eligible: Candidate[] = [];
  /** Those that only a simulation can keep. */
  private readonly open = new Set<Candidate>();
  private readonly commandSet: CommandSet;
  private readonly empty?: ResolvedProposal;
  private readonly layout: Layout;
  private readonly offers: Offers;
  private dealt?: Dealing;

  /** `earlier` are the commands that led to this input. `changed` is given where nothing else has happened
   * since: a layout then stands unsearched, and only pools that have changed and have none are searched again. */
  constructor(
    input: PlanInput,
    earlier: Command[] = [],
    private changed?: Set<string | undefined>,
  ) {
    const state = (this.state = new RoundState(input, earlier));
    for (const candidate of state.candidates) {
      const { eligible, outcome } = screen(state, candidate);
      if (eligible) this.eligible.push(candidate);
      if (outcome) this.outcomes.set(candidate, outcome);
      else this.open.add(candidate);
    }
    this.commandSet = new CommandSet(state);
    this.empty = emptyNodesProposal(this.commandSet, this.eligible);
    this.layout = afterCommands(input.layout ?? NO_LAYOUT, input.inFlight ?? [], input.now);
    this.offers = new Offers(state.pools);
  }

  /** Every pool's nodes have an early turn, whatever time there is. */
  candidates(): string[] {
    const pools = [...groupBy(this.open, ({ pool }) => pool).values()];
    const ranked = pools.flatMap((members) => members.map(({ name }, rank) => ({ name, rank })));
    return ranked.sort((a, b) => a.rank - b.rank).map(({ name }) => name);
  }

  survey(): Survey {
    const { state } = this;
    const { cluster, now } = state.input;
    const changes = [
      ...cluster.nodePools.flatMap((pool) => budgetChanges(pool, now)),
      ...state.candidates.flatMap((candidate) => lapsesOf(state, candidate)),
    ];
    const next = changes.reduce((first, time) => (time > now.getTime() ? Math.min(first, time) : first), Infinity);
    return {
      candidates: this.candidates(),
      parts: this.parts(),
      changesAt: next === Infinity ? null : new Date(next).toISOString(),
    };
  }

  /** The parts that are worth a search now. */
  parts(): number[] {
    const { parts } = this.dealing;
    const poolsOf = ({ removable }: DealtPart): (string | undefined)[] =>
      removable.map(({ nodeInfo }) => nodeInfo.nodePool);
    const busy = new Set(parts.filter(({ standing }) => standing.length > 0).flatMap(poolsOf));
    const isDue = (part: DealtPart): boolean =>
      !this.changed || part.faltered || poolsOf(part).some((pool) => this.changed?.has(pool) && !busy.has(pool));
    return parts.flatMap((part, number) =>
      !part.inFlight && part.removable.some((candidate) => this.open.has(candidate)) && isDue(part) ? number : [],
    );
  }

  /** Makes every part due. */
  wake(): void {
    this.changed = undefined;
  }

  /** Single-node consolidation. However little time there is, it judges one node. */
  judge(names: string[], shouldStop: ShouldStop): NodeVerdict[] {
    const verdicts: NodeVerdict[] = [];
    for (const [index, name] of names.entries()) {
      if (index > 0 && shouldStop()) break;
      const candidate = this.state.candidate(name);
      if (candidate && this.open.has(candidate))
        verdicts.push(verdictOf(this.state, candidate, judgeAlone(this.state, candidate)));
    }
    return verdicts;
  }

  /** Multi-node consolidation of one part. Stopped early, it gives the best so far. */
  search(number: number, shouldStop: ShouldStop): Search {
    const { state, offers, dealing } = this;
    const part = dealing.parts[number];
    if (!part) return { part: number, steps: [], finished: true };
    const share =
      countReschedulable(part.removable) / countReschedulable(dealing.parts.flatMap(({ removable }) => removable));
    return { part: number, ...searchPart({ state, offers, dealing }, part, share, shouldStop) };
  }

  /** The commands that the findings make. */
  decide({ verdicts, searches, unstaffed = [] }: Findings): Decision {
    const { state, commandSet, dealing } = this;
    const found = new Map(searches.map((search) => [search.part, search]));
    const parts = dealing.parts.map((part, number) => ({
      ...part,
      steps: [...(found.get(number)?.steps ?? part.standing)],
    }));
    const doomed = new Set(parts.flatMap(({ steps }) => steps.flatMap(({ nodes }) => nodes)));
    const avoids = ({ name }: NodeInfo): boolean => doomed.has(name);
    const due = this.parts();

    const decided = state.model.trial(() => {
      if (this.empty) commandSet.add(this.empty);
      const failed = cut(commandSet, parts, this.open, dealing, avoids);
      for (const part of parts) part.faltered = part.steps.some((step) => failed.has(step));
      // A layout that leads nowhere is given up.
      for (const part of due.flatMap((number) => parts[number] ?? [])) {
        const isStuck = part.faltered && part.removable.every((c) => commandSet.isUntouched(c));
        if (isStuck) for (const { nodes } of part.steps.splice(0)) for (const name of nodes) doomed.delete(name);
      }
      const idle = due.flatMap((number) => (parts[number]?.steps.length === 0 ? parts[number].removable : []));
      const rejected = addSingleNodeCommands(
        commandSet,
        this.ableToGo(idle, verdicts),
        (c) => this.ceilingOf(c),
        avoids,
      );
      const commands = commandSet.entries.map(({ command }) => command);
      return { commands, rejected, afterJobs: addCommandsAfterJobs(commandSet) };
    });

    const unfinished: Skip[] = [];
    const unsearched = due.filter((number) => !found.get(number)?.finished).length;
    const unjudged = verdicts ? this.open.size - verdicts.length : 0;
    if (unsearched > 0)
      unfinished.push(unfinishedSkip("multi", `${count(unsearched, "part")} unfinished`, !unstaffed.includes("multi")));
    if (unjudged > 0)
      unfinished.push(
        unfinishedSkip("single", `${count(unjudged, "node")} not reached`, !unstaffed.includes("single")),
      );
    const active = parts.filter(({ steps, inFlight }) => steps.length > 0 || inFlight);
    const layout = { ...this.layout, parts: active.map(({ nodes, steps, faltered }) => ({ nodes, steps, faltered })) };
    return { ...decided, cost: this.costOf(decided.commands), layout, unfinished };
  }

  /** The decision, with all that a reader is told of the round. */
  report({ verdicts = [] }: Findings, { commands, afterJobs, rejected, cost, unfinished }: Decision): Plan {
    const { state } = this;
    const judged = new Map(verdicts.map((verdict) => [verdict.name, verdict]));
    const nodes = state.candidates.map((candidate) => {
      const outcome = this.outcomes.get(candidate);
      return (
        (!outcome && judged.get(candidate.name)) || verdictOf(state, candidate, outcome ?? { verdict: "unreached" })
      );
    });
    const skipped = [...skipsOf(this.commandSet, this.eligible), ...unfinished];
    const budgets = [...state.budgets.values()].flatMap(({ Empty, Underutilized }) => [Empty, Underutilized]);
    const timings = { readMs: 0, verdictsMs: 0, planMs: 0 };
    return { cost, commands, afterJobs, nodes, skipped, budgets, rejected, notes: notesOn(state), timings };
  }

  /** A node that only waits for its budget to come back has its place in the layout. */
  private get dealing(): Dealing {
    const waitsForBudget = (candidate: Candidate): boolean => {
      const outcome = this.outcomes.get(candidate);
      const blocker = outcome?.verdict === "keep" ? outcome.blocker : undefined;
      return blocker?.reason === "BudgetExhausted" && blocker.budget.allowed !== 0;
    };
    const mayGo = (candidate: Candidate): boolean =>
      this.outcomes.get(candidate)?.verdict !== "keep" || waitsForBudget(candidate);
    return (this.dealt ??= this.state.model.trial(() => {
      // Empty nodes go first, so no layout may count on their room.
      for (const candidate of this.eligible)
        if (candidate.reason === "Empty" && mayGo(candidate)) this.state.model.close(candidate.nodeInfo);
      return dealParts(
        this.state,
        this.eligible.filter((candidate) => candidate.reason !== "Empty" && mayGo(candidate)),
        this.layout,
      );
    }));
  }

  /** Those that save most for each pod come first. */
  private ableToGo(candidates: Candidate[], verdicts: NodeVerdict[] | undefined): Candidate[] {
    const open = candidates.filter((candidate) => this.open.has(candidate));
    const judged = new Map(
      (
        verdicts ??
        this.judge(
          open.map(({ name }) => name),
          () => false,
        )
      ).map((v) => [v.name, v]),
    );
    const able = open.flatMap((candidate) => {
      const { verdict = "keep", replacementPrice = null } = judged.get(candidate.name) ?? {};
      const savings = candidate.price - (replacementPrice ?? 0);
      const pays = !this.dealing.filled.has(candidate.nodeInfo) || (replacementPrice ?? 0) <= this.ceilingOf(candidate);
      return verdict === "keep" || !pays ? [] : { candidate, rate: savings / candidate.reschedulablePods.length };
    });
    return able.sort((a, b) => b.rate - a.rate).map(({ candidate }) => candidate);
  }

  private ceilingOf({ nodeInfo, price, isPriced, reschedulablePods }: Candidate): number {
    if (!isPriced || !this.dealing.filled.has(nodeInfo)) return price;
    return price - reschedulablePods.length * HARSH_EVICTION * evictionPrice(this.state);
  }

  private costOf(commands: Command[]): Plan["cost"] {
    const { state } = this;
    if (!state.input.catalogue) return { before: null, after: null };
    const removed = priceOfAll(commands.flatMap(({ nodes }) => nodes.flatMap((name) => state.candidate(name) ?? [])));
    const launched = commands.flatMap(({ replacements }) => replacements).reduce((sum, { price }) => sum + price, 0);
    return { before: roundPrice(state.cost), after: roundPrice(Math.max(0, state.cost - removed + launched)) };
  }
}
