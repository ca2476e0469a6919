import type { ComponentChildren, VNode } from "preact";
import type { Activity, Reading } from "../view.js";
import { Section, Table } from "./table.js";
import { ago, counted } from "./wording.js";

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
        Step: ({ step, abort, moves }) => [
          step,
          <div class="quiet">{abort?.message ?? `${counted(moves.length, "pod")} to move`}</div>,
        ],
        Removes: ({ nodes }) => <code>{nodes.join(", ")}</code>,
        Launches: ({ replacements }) => replacements.map(({ instanceType }) => instanceType).join(", ") || "nothing",
        Began: ({ admittedAt }) => ago(admittedAt),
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
        Pool: ({ pool }) => <code>{pool}</code>,
        "Rendered config": ({ rendered }) => <code>{rendered ?? "none"}</code>,
        State: ({ state, writes }) => [
          <span class={state === "refused" || state === "stopped" ? "failed" : undefined}>{state}</span>,
          !writes && <div class="quiet">preview</div>,
        ],
        Detail: ({ message, warnings }) => [message, warnings.map((warning) => <div class="quiet">{warning}</div>)],
      }}
    />
  );
}

export function Replicas({ replicas }: { replicas: Activity["replicas"] }): VNode {
  return (
    <Panel
      title="Replicas"
      reading={{ items: replicas }}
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
