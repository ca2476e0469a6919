import type { VNode } from "preact";
import type { Plan } from "../../consolidation/plan.js";
import { Section, Table } from "./table.js";
import { hourly, offeringOf } from "./wording.js";

const NAMES_SHOWN = 3;

function Names({ names }: { names: string[] }): VNode {
  const all = <code>{names.join(", ")}</code>;
  if (names.length <= NAMES_SHOWN) return all;
  return (
    <details>
      <summary>{names.length} nodes</summary>
      {all}
    </details>
  );
}

export function Commands({ plan: { commands, skipped, rejected } }: { plan: Plan }): VNode {
  return (
    <>
      <Section title="Plan">
        {commands.length === 0 ? (
          <p class="quiet">No commands.</p>
        ) : (
          <Table
            items={commands}
            columns={{
              Round: ({ round }) => round,
              Method: ({ method }) => method,
              Removes: ({ nodes }) => <Names names={nodes} />,
              Launches: ({ replacements }) =>
                replacements.length === 0 ? "nothing" : replacements.map((each) => <div>{offeringOf(each)}</div>),
              "Pods moved": ({ moves }) => moves.length,
              Saves: ({ savings }) => hourly(savings),
            }}
          />
        )}
      </Section>
      {skipped.length > 0 && (
        <Section title="Skipped evaluators">
          <Table
            items={skipped}
            columns={{
              Method: ({ method }) => method,
              Why: ({ message, budgets }) => [
                message,
                budgets.map((each) => <div class="quiet">{each.arithmetic}</div>),
              ],
            }}
          />
        </Section>
      )}
      {rejected.length > 0 && (
        <Section title="Proposals that did not hold">
          <Table
            items={rejected}
            columns={{ Nodes: ({ nodes }) => <Names names={nodes} />, Why: (each) => each.message }}
          />
        </Section>
      )}
    </>
  );
}
