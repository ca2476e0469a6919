import type { ComponentChildren, VNode } from "preact";
import { useEffect, useMemo, useState } from "preact/hooks";
import type { PlanView, Reach } from "../view.js";
import { Commands } from "./commands.js";
import { type Explain, Explained } from "./explained.js";
import { type Filter, Nodes } from "./nodes.js";
import { Reasons } from "./reasons.js";
import { Summary } from "./summary.js";

const linkedNode = (): string => new URLSearchParams(location.hash.slice(1)).get("node") ?? "";

/** The chosen NodeClaim is kept in the address, so that it can be sent to a colleague. */
function useSelection(): [string, (nodeClaim: string) => void] {
  const [selected, setSelected] = useState(linkedNode);
  const select = (node: string): void => {
    history.replaceState(null, "", node ? `#${new URLSearchParams({ node })}` : "#");
    setSelected(node);
  };
  useEffect(() => {
    addEventListener("hashchange", () => setSelected(linkedNode()));
    addEventListener("keydown", (event) => {
      if (event.target instanceof HTMLInputElement) return;
      if (event.key === "Escape") select("");
      if (event.key !== "/") return;
      event.preventDefault();
      document.querySelector("input")?.focus();
    });
  }, []);
  return [selected, select];
}

interface OverviewProps {
  view: PlanView;
  reach?: Reach;
  explain: Explain;
  children?: ComponentChildren;
}

export function Overview({ view, reach, explain, children }: OverviewProps): VNode {
  const { plan } = view;
  const [filter, setFilter] = useState<Filter>({ text: "" });
  const [selected, select] = useSelection();
  const node = plan.nodes.find(({ nodeClaim, name }) => nodeClaim === selected || name === selected);
  const chosen = node?.nodeClaim ?? "";
  // The rest of the page is drawn again at every poll; thousands of tiles need not be.
  const nodes = useMemo(
    () => <Nodes view={view} filter={filter} onFilter={setFilter} selected={chosen} onSelect={select} />,
    [view, filter, chosen],
  );
  return (
    <div class="columns">
      <main>
        <Summary plan={plan} reach={reach} />
        {plan.notes.map((note) => (
          <p class="note">{note}</p>
        ))}
        {nodes}
        <Commands plan={plan} />
        {children}
      </main>
      <aside class={node && "chosen"}>
        {selected && !node && <p class="note">{selected} is not in the plan. It may have been removed.</p>}
        {node ? (
          <Explained key={chosen} node={node} explain={explain} onClose={() => select("")} />
        ) : (
          <Reasons nodes={plan.nodes} filter={filter} onFilter={setFilter} />
        )}
      </aside>
    </div>
  );
}
