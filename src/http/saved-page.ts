import { explainer } from "../consolidation/explain.js";
import type { Plan, PlanInput } from "../consolidation/plan.js";
import { plan as makePlan, type PlanOptions } from "../consolidation/planner.js";
import { pageDocument } from "./document.js";
import { nodePoolViews, reachOf } from "./view.js";

/** The page as a file that needs no server, with every node's explanation inside. */
export function savedPage(input: PlanInput, plan: Plan, { untilStable = false }: PlanOptions): Promise<string> {
  const explain = explainer(input, { ...plan, commands: plan.commands.filter(({ round }) => round === 1) });
  return pageDocument({
    plan,
    plannedAt: input.now.toISOString(),
    nodePools: nodePoolViews(input.cluster),
    reach: reachOf(untilStable ? plan : makePlan(input, { untilStable: true })),
    explanations: plan.nodes.map(({ nodeClaim }) => explain(nodeClaim)),
  });
}
