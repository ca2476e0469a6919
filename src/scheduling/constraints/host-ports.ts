import type { PodSpec } from "../../cluster/pod.js";
import { memo } from "../../collections/memo.js";
import { bitsetOf } from "../model/bitset.js";
import { perTemplate } from "../model/pod-template.js";
import { type Constraint, type Filter, NO_FILTERS, type Predicate } from "./constraint.js";

interface HostPort {
  port: number;
  protocol: string;
  /** Absent for every address. */
  address?: string;
}

function hostPortsOf(spec: PodSpec): HostPort[] {
  const found: HostPort[] = [];
  // Another init container has ended before the pod serves.
  const sidecars = spec.initContainers?.filter(({ restartPolicy }) => restartPolicy === "Always");
  for (const container of sidecars ? [...spec.containers, ...sidecars] : spec.containers) {
    for (const { hostPort, containerPort, protocol, hostIP } of container.ports ?? []) {
      const port = hostPort || (spec.hostNetwork ? containerPort : undefined);
      const address = hostIP && hostIP !== "0.0.0.0" && hostIP !== "::" ? hostIP : undefined;
      if (port) found.push({ port, protocol: protocol || "TCP", address });
    }
  }
  return found;
}

function clash(a: HostPort, b: HostPort): boolean {
  return a.port === b.port && a.protocol === b.protocol && (!a.address || !b.address || a.address === b.address);
}

export const hostPorts: Constraint = ({ labelSets, shapes, pools }) => {
  const portsOf = new Map<number, HostPort[]>();
  for (const { id, spec } of shapes.templates) {
    const ports = hostPortsOf(spec);
    if (ports.length > 0) portsOf.set(id, ports);
  }
  const holders = new Map<string, Set<number>>();

  return perTemplate(
    ({ id }) =>
      portsOf.get(id)?.flatMap((wanted): Filter[] => {
        const port = `${wanted.address ? `${wanted.address}:` : ""}${wanted.port}/${wanted.protocol}`;
        const rivals = memo(holders, port, () => {
          const clashing = [...portsOf].filter(([, ports]) => ports.some((held) => clash(held, wanted)));
          return new Set(clashing.map(([id]) => id));
        });
        const freeOfDaemons = labelSets.cached(`host port ${port}`, () => {
          const options = pools.flatMap((pool) => pool.options);
          const taken = options.filter(({ poolType }) =>
            poolType.daemons.some(({ template }) => rivals.has(template.id)),
          );
          const takenLabelSets = new Set(taken.map(({ labelSet }) => labelSet));
          return bitsetOf(labelSets.list.length, (labelSet) => !takenLabelSets.has(labelSet));
        });
        const free: Predicate = { admits: ({ pods }) => !pods.some(({ group }) => rivals.has(group.template.id)) };
        return [
          { labelSets: freeOfDaemons, cause: () => ({ code: "HostPort", port, byDaemon: true }) },
          { preFilter: () => free, cause: () => ({ code: "HostPort", port, byDaemon: false }) },
        ];
      }) ?? NO_FILTERS,
  );
};
