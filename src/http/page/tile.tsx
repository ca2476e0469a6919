import type { VNode } from "preact";
import type { NodeVerdict } from "../../consolidation/plan.js";
import { headingOf, hourly, nameOf, percent } from "./wording.js";

/** So that a verdict can be told without its colour. */
const MARKS = { delete: "×", replace: "↓", keep: "" };

export function Verdict({ verdict }: Pick<NodeVerdict, "verdict">): VNode {
  return (
    <span class={`verdict ${verdict}`}>
      <span aria-hidden="true">{MARKS[verdict]} </span>
      {verdict}
    </span>
  );
}

export function Gauges({ requested }: Pick<NodeVerdict, "requested">): VNode {
  return (
    <span class="gauges">
      {(["cpu", "memory"] as const).map((resource) => (
        <>
          <span>{resource}</span>
          <span class="bar" style={{ "--share": percent(requested[resource]) }} />
          <span>{percent(requested[resource])}</span>
        </>
      ))}
    </span>
  );
}

interface TileProps {
  node: NodeVerdict;
  leaving: boolean;
  compact: boolean;
  selected: boolean;
  /** One tile of a pool takes the Tab key; arrows reach the rest. */
  tabStop: boolean;
  onClick: () => void;
}

export function Tile({ node, leaving, compact, selected, tabStop, onClick }: TileProps): VNode {
  const { verdict, requested } = node;
  const fullness = `cpu ${percent(requested.cpu)}, memory ${percent(requested.memory)}`;
  return (
    <button
      class={`tile ${verdict} ${leaving ? "leaving" : ""}`}
      style={{ "--cpu": percent(requested.cpu), "--memory": percent(requested.memory) }}
      title={`${nameOf(node)}: ${verdict}. ${headingOf(node)}. ${fullness}`}
      aria-label={`${nameOf(node)}: ${verdict}, ${fullness}${leaving ? ", goes in the next round" : ""}`}
      aria-pressed={selected}
      tabIndex={tabStop ? 0 : -1}
      onClick={onClick}
    >
      {compact ? (
        MARKS[verdict]
      ) : (
        <>
          <code>{nameOf(node)}</code>
          <Verdict verdict={verdict} />
          <span class="quiet">{node.instanceType}</span>
          <span class="quiet">{hourly(node.price)}</span>
          <Gauges requested={requested} />
        </>
      )}
    </button>
  );
}
