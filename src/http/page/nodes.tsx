import type { VNode } from "preact";
import type { NodeVerdict } from "../../consolidation/plan.js";
import { firstRoundOf, type PlanView } from "../view.js";
import { NodePool } from "./node-pool.js";
import { Verdict } from "./tile.js";
import { nameOf } from "./wording.js";

const VERDICTS = ["delete", "replace", "keep"] as const;
const MOST_FULL_TILES = 48;
const { compare } = new Intl.Collator("en", { numeric: true });

export interface Filter {
  text: string;
  verdict?: NodeVerdict["verdict"];
  reason?: NodeVerdict["reason"];
  onlyLeaving?: boolean;
}

function passes(node: NodeVerdict, { text, verdict, reason }: Filter): boolean {
  if ((verdict && verdict !== node.verdict) || (reason && reason !== node.reason)) return false;
  const { name, nodeClaim, nodePool, instanceType, zone, capacityType, message } = node;
  const known = [name, nodeClaim, nodePool, instanceType, zone, capacityType, node.reason, message]
    .join(" ")
    .toLowerCase();
  return text
    .toLowerCase()
    .split(/\s+/)
    .every((word) => known.includes(word));
}

interface NodesProps {
  view: PlanView;
  filter: Filter;
  onFilter: (filter: Filter) => void;
  selected: string;
  onSelect: (nodeClaim: string) => void;
}

export function Nodes({ view: { plan, nodePools }, filter, onFilter, selected, onSelect }: NodesProps): VNode {
  const leaving = new Set(firstRoundOf(plan).commands.flatMap(({ nodes }) => nodes));
  // By name, so that a tile stays where it is when its verdict changes.
  const shown = plan.nodes
    .filter((node) => passes(node, filter) && (!filter.onlyLeaving || leaving.has(nameOf(node))))
    .sort((a, b) => compare(nameOf(a), nameOf(b)));
  const compact = shown.length > MOST_FULL_TILES;
  const names = new Set([
    ...nodePools.map(({ name }) => name).sort(compare),
    ...plan.nodes.map((node) => node.nodePool),
  ]);
  return (
    <>
      <div class="filters" role="search">
        <input
          type="search"
          aria-label="Filter nodes"
          placeholder="Filter by name, type, zone or reason ( / )"
          value={filter.text}
          onInput={({ currentTarget }) => onFilter({ ...filter, text: currentTarget.value })}
        />
        {VERDICTS.map((verdict) => (
          <button
            class="toggle"
            aria-pressed={filter.verdict === verdict}
            onClick={() => onFilter({ text: filter.text, verdict: filter.verdict === verdict ? undefined : verdict })}
          >
            <Verdict verdict={verdict} /> {plan.nodes.filter((node) => node.verdict === verdict).length}
          </button>
        ))}
        <button
          class="toggle"
          aria-pressed={filter.onlyLeaving === true}
          onClick={() => onFilter({ text: filter.text, onlyLeaving: !filter.onlyLeaving })}
        >
          <span class="leaving sample" /> next round {leaving.size}
        </button>
        {shown.length < plan.nodes.length && (
          <button class="link" onClick={() => onFilter({ text: "" })}>
            Clear filter
          </button>
        )}
      </div>
      {compact && (
        <p class="quiet">A square is a node. Its left half fills with cpu requests, its right with memory.</p>
      )}
      {names.size === 0 && <p class="quiet">There is no NodePool and no NodeClaim.</p>}
      {[...names].map((name) => (
        <NodePool
          key={name}
          name={name}
          pool={nodePools.find((pool) => pool.name === name)}
          budgets={plan.budgets.filter(({ nodePool }) => nodePool === name)}
          nodes={plan.nodes.filter(({ nodePool }) => nodePool === name)}
          shown={shown.filter(({ nodePool }) => nodePool === name)}
          leaving={leaving}
          compact={compact}
          selected={selected}
          onSelect={onSelect}
        />
      ))}
    </>
  );
}
