import type { Taint } from "../../cluster/node.js";
import type { PodSpec } from "../../cluster/pod.js";
import { tolerates } from "../../cluster/tolerations.js";
import { memo } from "../../collections/memo.js";
import { type Bitset, has } from "../model/bitset.js";
import type { LabelSets } from "../model/label-sets.js";
import { perTemplate } from "../model/pod-template.js";
import { type Constraint, type Filter, NO_FILTERS, type NodeFilter, PreferenceRank } from "./constraint.js";

type Kind = "hard" | "soft";

const kindOf = (taint: Taint): Kind => (taint.effect === "PreferNoSchedule" ? "soft" : "hard");

/** Those of the cluster's distinct taints that keep the pod away. */
function untolerated(labelSets: LabelSets, spec: PodSpec, kind: Kind): Taint[] {
  return labelSets.taints.filter((taint) => kindOf(taint) === kind && !tolerates(spec, taint));
}

export function toleratedLabelSets(labelSets: LabelSets, spec: PodSpec, kind: Kind): Bitset {
  return labelSets.without(untolerated(labelSets, spec, kind));
}

function taintFilter(labelSets: LabelSets, spec: PodSpec, kind: Kind): NodeFilter {
  return {
    labelSets: toleratedLabelSets(labelSets, spec, kind),
    cause: (refused) => ({
      code: "Taint",
      taints: untolerated(labelSets, spec, kind)
        .filter((taint) => {
          const without = labelSets.without([taint]);
          return refused.some(({ labelSet }) => !has(without, labelSet));
        })
        .map(({ key, value, effect }) => ({ key, value, effect })),
    }),
  };
}

/** Like Karpenter, this gives way on `PreferNoSchedule` last, and only if some pool has such a taint. */
export const taints: Constraint = ({ labelSets, pools }) => {
  if (labelSets.taints.length === 0) return () => NO_FILTERS;
  const givesWay = pools.some((pool) => pool.taints.some((taint) => kindOf(taint) === "soft"));
  const preference = givesWay ? { rank: PreferenceRank.PreferNoSchedule, weight: 0 } : undefined;
  const anySoft = labelSets.taints.some((taint) => kindOf(taint) === "soft");
  const known = new Map<string, Filter[]>();
  return perTemplate(({ spec }) =>
    memo(known, JSON.stringify(spec.tolerations ?? []), () => [
      taintFilter(labelSets, spec, "hard"),
      ...(anySoft ? [{ ...taintFilter(labelSets, spec, "soft"), preference }] : []),
    ]),
  );
};
