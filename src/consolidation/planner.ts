import { lowerBoundOf } from "./bound.js";
import type { Command } from "./command.js";
import type { PlanInput } from "./input.js";
import { afterCommands } from "./methods/multi-node/layout.js";
import type { Plan } from "./plan.js";
import type { Search, ShouldStop } from "./results.js";
import { type Decision, Round } from "./round.js";
import { applyCommands } from "./state/apply-commands.js";

export interface Progress {
  round: number;
  stage: "single" | "multi";
  done: number;
  total: number;
}

export interface PlanOptions {
  /** Apply each round's commands in memory and plan again, until a round has none. */
  untilStable?: boolean;
  /** With false, the commands are the same and come sooner, but no node is judged and there is no lower bound. */
  verdicts?: boolean;
  /** Called often, from inside the work. */
  onProgress?: (progress: Progress) => void;
}

/** Tells of each piece of the work, and says whether the time for it has run out. */
function timed(ms: number, tell: () => void): ShouldStop {
  const end = performance.now() + ms;
  return () => {
    tell();
    return performance.now() >= end;
  };
}

function searchAll(round: Round, parts: number[], number: number, { onProgress }: PlanOptions): Search[] {
  const searches: Search[] = [];
  const tell = (): void => onProgress?.({ round: number, stage: "multi", done: searches.length, total: parts.length });
  const isOver = timed(round.state.input.settings.multiNodeTimeoutMs, tell);
  for (const part of parts) if (searches.length === 0 || !isOver()) searches.push(round.search(part, isOver));
  return searches;
}

/** All that a round leaves to the next. The round itself is let go, so that only one model is in memory at a time. */
interface Next {
  input: PlanInput;
  /** The pools that lost nodes. */
  changed: Set<string | undefined>;
}

function nextAfter({ state }: Round, { commands, layout }: Decision): Next | undefined {
  if (commands.length === 0) return undefined;
  const cluster = applyCommands(state, commands);
  return {
    input: { ...state.input, cluster, layout: afterCommands(layout, commands, state.input.now) },
    changed: new Set(commands.flatMap(({ nodes }) => nodes.map((name) => state.candidate(name)?.stateNode.nodePool))),
  };
}

function planFirstRound(input: PlanInput, options: PlanOptions): { whole: Plan; next?: Next; verdictsEnd: number } {
  const { untilStable = false, verdicts: judges = true, onProgress } = options;
  const round = new Round(input);
  const candidates = round.candidates();
  let done = 0;
  const tell = (): void => onProgress?.({ round: 1, stage: "single", done: ++done, total: candidates.length });
  const verdicts = judges ? round.judge(candidates, timed(input.settings.singleNodeTimeoutMs, tell)) : undefined;
  const verdictsEnd = performance.now();

  const findings = { verdicts, searches: searchAll(round, round.parts(), 1, options) };
  const decision = round.decide(findings);
  const whole = round.report(findings, { ...decision, commands: [...decision.commands] });
  if (untilStable && judges) whole.cost.lowerBound = lowerBoundOf(round.state);
  return { whole, next: untilStable ? nextAfter(round, decision) : undefined, verdictsEnd };
}

/** Adds the round to `whole`. */
function planLaterRound(whole: Plan, { input, changed }: Next, number: number, options: PlanOptions): Next | undefined {
  const round = new Round(input, whole.commands, changed);
  const searches = searchAll(round, round.parts(), number, options);
  let decision = round.decide({ searches });
  if (decision.commands.length === 0) {
    round.wake();
    const rest = round.parts().filter((part) => !searches.some((search) => search.part === part));
    if (rest.length > 0)
      decision = round.decide({ searches: [...searches, ...searchAll(round, rest, number, options)] });
  }
  whole.commands.push(...decision.commands.map((command): Command => ({ ...command, round: number })));
  whole.skipped.push(
    ...decision.unfinished.map((skip) => ({ ...skip, round: number, message: `in round ${number}, ${skip.message}` })),
  );
  whole.cost.after = decision.cost.after;
  return nextAfter(round, decision);
}

/** What consolidation would do. The same input gives the same plan, unless a timeout fires, which `skipped` shows. */
export function plan(input: PlanInput, options: PlanOptions = {}): Plan {
  const start = performance.now();
  const { whole, next: second, verdictsEnd } = planFirstRound(input, options);
  // Each command lowers the cost or the number of nodes, so this ends.
  for (let number = 2, next = second; next; number++) next = planLaterRound(whole, next, number, options);

  whole.timings.verdictsMs = Math.ceil(verdictsEnd - start);
  whole.timings.planMs = Math.ceil(performance.now() - verdictsEnd);
  return whole;
}
