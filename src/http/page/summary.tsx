import type { VNode } from "preact";
import type { Plan } from "../../consolidation/plan.js";
import { counted, dollars, hourly, percent } from "./wording.js";

const HOURS_A_MONTH = 730;

function Figure({ label, value, note }: { label: string; value: string; note: string }): VNode {
  return (
    <div>
      <dt>{label}</dt>
      <dd class="figure">{value}</dd>
      <dd class="quiet">{note}</dd>
    </div>
  );
}

export function Summary({ plan: { cost, nodes, commands } }: { plan: Plan }): VNode {
  const change = commands.reduce((sum, command) => sum + command.replacements.length - command.nodes.length, 0);
  const rounds = commands.at(-1)?.round ?? 0;
  const after = rounds === 0 ? "nothing to do" : `after ${counted(rounds, "round")}`;
  const saving = cost.before === null || cost.after === null ? null : cost.before - cost.after;
  return (
    <dl class="summary">
      <Figure label="Cost now" value={hourly(cost.before)} note={counted(nodes.length, "node")} />
      <Figure
        label="Reachable"
        value={hourly(cost.after)}
        note={`${counted(nodes.length + change, "node")}, ${after}`}
      />
      {saving !== null && (
        <Figure
          label="Saving"
          value={percent(saving / (cost.before || 1))}
          note={`${dollars(saving * HOURS_A_MONTH)} a month`}
        />
      )}
    </dl>
  );
}
