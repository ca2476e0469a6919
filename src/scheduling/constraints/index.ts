import type { PodShape } from "../model/pod-shapes.js";
import { type Constraint, type ConstraintContext, type Filter, NO_FILTERS, PreferenceRank } from "./constraint.js";
import { hostPorts } from "./host-ports.js";
import { nodeAffinity } from "./node-affinity.js";
import { notModelled } from "./not-modelled.js";
import { podAffinity } from "./pod-affinity.js";
import { podAntiAffinity } from "./pod-anti-affinity.js";
import { type Relaxations, relaxationsOf } from "./relaxation.js";
import { taints } from "./taints.js";
import { topologySpread } from "./topology-spread.js";
import { volumes } from "./volumes.js";

/** In the order in which a refusal is put down to them. */
const CONSTRAINTS: Constraint[] = [
  notModelled,
  taints,
  nodeAffinity,
  volumes,
  hostPorts,
  podAntiAffinity,
  podAffinity,
  topologySpread,
];

export type PreferencePolicy = "Respect" | "Ignore";

function isIgnorable({ preference }: Filter): boolean {
  return preference !== undefined && preference.rank !== PreferenceRank.PreferNoSchedule;
}

function haveSameItems(a: Filter[], b: Filter[]): boolean {
  return a.length === b.length && a.every((filter, at) => filter === b[at]);
}

/** Gives what all the constraints make of a shape. Shapes that follow each other and ask the same share the answer. */
export function compileConstraints(
  context: ConstraintContext,
  policy: PreferencePolicy,
): (shape: PodShape) => Relaxations {
  const { labelSets } = context;
  const constraints = CONSTRAINTS.map((constraint) => constraint(context));
  const unplaceable: Relaxations = {
    relaxations: [],
    required: { nodeFilters: [], labelSets: labelSets.none, usable: labelSets.none, podFilters: [] },
    notModelled: undefined,
  };
  const unconstrained = relaxationsOf([], labelSets);
  let last: { filters: Filter[]; relaxations: Relaxations } | undefined;
  return (shape) => {
    if (!shape.reschedulable) return unplaceable;
    const filters: Filter[] = [];
    for (const filtersOf of constraints) {
      const found = filtersOf(shape);
      if (found === NO_FILTERS) continue;
      if ("notModelled" in found) return { ...unplaceable, ...found };
      for (const filter of found) filters.push(filter);
    }
    if (filters.length === 0) return unconstrained;
    if (last && haveSameItems(last.filters, filters)) return last.relaxations;
    const applying = policy === "Ignore" ? filters.filter((filter) => !isIgnorable(filter)) : filters;
    last = { filters, relaxations: relaxationsOf(applying, labelSets) };
    return last.relaxations;
  };
}
