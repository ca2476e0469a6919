import { copyWith } from "../../collections/copy-with.js";
import { memo } from "../../collections/memo.js";
import { emptySlots } from "../../collections/slots.js";
import { perTemplate } from "../model/pod-template.js";
import type { Target } from "../model/target.js";
import type { TopologyCounts } from "../model/topology-counts.js";
import { type Constraint, type Filter, NO_FILTERS, type PodFilter, PreferenceRank } from "./constraint.js";
import { domainPredicate, requiredTerms, termsOf } from "./pod-terms.js";

/**
 * Binds both ways: by the pod's own terms, and by the required terms of pods that are already there. A terminating
 * pod repels until it has gone.
 */
export const podAntiAffinity: Constraint = ({ labelSets, shapes, topologies }) => {
  function keepAwayFrom(rivals: TopologyCounts, ofOtherPod: boolean, preferred: boolean): PodFilter {
    const { key: topologyKey, column } = rivals;
    const apart = domainPredicate(labelSets, rivals, (domain) => rivals.count(domain) === 0);
    const isOnlyTerminating = (target: Target): boolean =>
      target.pods.filter(({ group }) => group.terminating && topologies.including(group).includes(rivals)).length ===
      rivals.count(rivals.domainOf(target));
    return {
      topologyKey: column && topologyKey,
      preFilter: () => apart,
      cause: (refused) => {
        const terminating = refused.some((target) => target.pods.length > 0 && isOnlyTerminating(target));
        return { code: "PodAntiAffinity", topologyKey, preferred, ofOtherPod, terminating };
      },
    };
  }

  const repellers = emptySlots<Filter[]>(shapes.list.length);
  const seen = new Set<TopologyCounts>();
  const countsOfOwner = perTemplate((owner) =>
    requiredTerms(owner.spec.affinity?.podAntiAffinity).map((term) => {
      const selection = shapes.selectionOf(owner, term);
      const identity = `repelling ${selection.namespaces.identity} ${JSON.stringify(selection.selector)}`;
      const owners = topologies.named({ key: term.topologyKey, withTerminating: true }, identity, true);
      if (seen.has(owners)) return owners;
      seen.add(owners);
      const podFilter = keepAwayFrom(owners, true, false);
      for (const { id } of shapes.selectedBy(selection)) (repellers[id] ??= []).push(podFilter);
      return owners;
    }),
  );
  for (const shape of shapes.list)
    if (shape.template.spec.affinity) for (const owners of countsOfOwner(shape)) topologies.enrol(shape, owners);

  const required = new Map<TopologyCounts, PodFilter>();
  const ownFilters = perTemplate((owner) =>
    termsOf(owner.spec.affinity?.podAntiAffinity, PreferenceRank.PodAntiAffinity).map(
      ({ term, preference }): Filter => {
        // A preference is not worth a new node where the rival is about to go.
        const scope = { key: term.topologyKey, withTerminating: !preference };
        const rivals = topologies.selecting(scope, [shapes.selectionOf(owner, term)], true);
        if (preference) return copyWith(keepAwayFrom(rivals, false, true), { preference });
        return memo(required, rivals, () => keepAwayFrom(rivals, false, false));
      },
    ),
  );
  return (shape) => {
    const ofOthers = repellers[shape.id] ?? NO_FILTERS;
    return shape.template.spec.affinity ? [...ownFilters(shape), ...ofOthers] : ofOthers;
  };
};
