import type { VNode } from "preact";
import type { Plan } from "../../consolidation/plan.js";
import { firstRoundOf, type Reach, reachOf } from "../view.js";
import { counted, dollars, hourly, HOURS_A_MONTH, percent } from "./wording.js";

function Figure({ label, value, note }: { label: string; value: string; note: string }): VNode {
  return (
    <div>
      <dt>{label}</dt>
      <dd class="figure">{value}</dd>
      <dd class="quiet">{note}</dd>
    </div>
  );
}

/** `reach` is absent while it is being worked out. */
export function Summary({ plan, reach }: { plan: Plan; reach?: Reach }): VNode {
  const { before } = plan.cost;
  const next = reachOf(firstRoundOf(plan));
  const saving = before === null || !reach || reach.cost === null ? null : Math.max(0, before - reach.cost);
  return (
    <dl class="summary">
      <Figure label="Cost now" value={hourly(before)} note={counted(plan.nodes.length, "node")} />
      <Figure label="After the next round" value={hourly(next.cost)} note={counted(next.nodes, "node")} />
      <Figure
        label="Reachable"
        value={reach ? hourly(reach.cost) : "…"}
        note={reach ? `${counted(reach.nodes, "node")}, in ${counted(reach.rounds, "round")}` : "not known yet"}
      />
      {saving !== null && (
        <Figure
          label="Saving"
          value={percent(saving / (before || 1))}
          note={`${dollars(saving * HOURS_A_MONTH)} a month`}
        />
      )}
    </dl>
  );
}
