import type { VNode } from "preact";
import type { NodeVerdict } from "../../consolidation/plan.js";
import type { Filter } from "./nodes.js";
import { Section } from "./table.js";
import { headingOf } from "./wording.js";

interface ReasonsProps {
  nodes: NodeVerdict[];
  filter: Filter;
  onFilter: (filter: Filter) => void;
}

export function Reasons({ nodes, filter, onFilter }: ReasonsProps): VNode {
  const counts = new Map<NodeVerdict["reason"], number>();
  for (const { verdict, reason } of nodes) if (verdict === "keep") counts.set(reason, (counts.get(reason) ?? 0) + 1);
  return (
    <Section title="Why nodes stay">
      {counts.size === 0 && <p>No node has to.</p>}
      {[...counts]
        .sort(([, a], [, b]) => b - a)
        .map(([reason, count]) => (
          <button
            key={reason}
            class="toggle reason"
            aria-pressed={filter.reason === reason}
            onClick={() => onFilter({ text: filter.text, reason: filter.reason === reason ? undefined : reason })}
          >
            <b>{count}</b> {headingOf({ verdict: "keep", reason })}
          </button>
        ))}
      <p class="quiet">
        A verdict takes its node alone; the plan takes them together. Choose a node to see what lies behind its verdict.
      </p>
      <p class="quiet">
        <kbd>/</kbd> filter, <kbd>Tab</kbd> next pool, <kbd>←↑↓→</kbd> move, <kbd>Enter</kbd> explain, <kbd>Esc</kbd>{" "}
        close
      </p>
    </Section>
  );
}
