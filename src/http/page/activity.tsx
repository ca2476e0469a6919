import type { ComponentChildren, VNode } from "preact";
import type { Activity, Reading } from "../view.js";
import { Section, Table } from "./table.js";
import { ago } from "./wording.js";

interface PanelProps<Item> {
  title: string;
  reading: Reading<Item>;
  columns: Record<string, (item: Item) => ComponentChildren>;
}

function Panel<Item>({ title, reading, columns }: PanelProps<Item>): VNode {
  return (
    <Section title={title}>
      {"error" in reading ? (
        <p class="warning">Cannot be read: {reading.error}</p>
      ) : reading.items.length === 0 ? (
        <p class="quiet">None.</p>
      ) : (
        <Table items={reading.items} columns={columns} />
      )}
    </Section>
  );
}

export function InFlight({ commands }: { commands: Activity["inFlight"] }): VNode {
  return (
    <Panel
      title="Commands in flight"
      reading={commands}
      columns={{
        Command: ({ id }) => <code>{id}</code>,
        Step: ({ step }) => step,
        Removes: ({ nodes }) => <code>{nodes.join(", ")}</code>,
        Launches: ({ replacements }) => replacements.join(", ") || "nothing",
        Began: ({ since }) => ago(since),
      }}
    />
  );
}

export function MachineConfigPools({ pools }: { pools: Activity["machineConfigPools"] }): VNode {
  return (
    <Panel
      title="MachineConfigPools"
      reading={pools}
      columns={{
        Pool: ({ name }) => <code>{name}</code>,
        "Rendered config": ({ renderedConfig }) => <code>{renderedConfig ?? "none"}</code>,
        State: ({ failed, message }) => (failed ? <span class="failed">Failed: {message}</span> : message),
      }}
    />
  );
}

export function Replicas({ replicas }: { replicas: Activity["replicas"] }): VNode {
  return (
    <Panel
      title="Replicas"
      reading={replicas}
      columns={{
        Replica: ({ id }) => <code>{id}</code>,
        Pools: ({ pools }) => pools.join(", "),
        State: ({ working, leases }) =>
          [working ? "working" : "standing aside", ...leases.map((lease) => `holds the ${lease} lease`)].join(", "),
        Started: ({ startedAt }) => ago(startedAt),
      }}
    />
  );
}
