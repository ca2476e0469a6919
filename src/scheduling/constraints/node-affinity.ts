import type { PodSpec } from "../../cluster/pod.js";
import {
  matchesRequirement,
  type NodeSelectorTerm,
  type Requirement,
  selectorRequirements,
} from "../../cluster/selector.js";
import { type Bitset, union } from "../model/bitset.js";
import { type LabelSets, NAME_FIELD } from "../model/label-sets.js";
import { perTemplate } from "../model/pod-template.js";
import { type Constraint, type Filter, NO_FILTERS, PreferenceRank } from "./constraint.js";

type Passing = (requirement: Requirement) => Bitset;

export function requiredNodeTerms(spec: PodSpec): NodeSelectorTerm[] {
  return spec.affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution?.nodeSelectorTerms ?? [];
}

function preferredNodeTerms(spec: PodSpec): { weight: number; preference: NodeSelectorTerm }[] {
  return spec.affinity?.nodeAffinity?.preferredDuringSchedulingIgnoredDuringExecution ?? [];
}

const selectsNodes = (spec: PodSpec): boolean => Boolean(spec.nodeSelector ?? spec.affinity?.nodeAffinity);

/** Every requirement on a label that the pod states, needed or preferred. */
export function nodeRequirements(spec: PodSpec): Requirement[] {
  if (!selectsNodes(spec)) return [];
  const terms = [...requiredNodeTerms(spec), ...preferredNodeTerms(spec).map(({ preference }) => preference)];
  return [...selectorRequirements(spec.nodeSelector), ...terms.flatMap((term) => term.matchExpressions ?? [])];
}

function termRequirements({ matchExpressions = [], matchFields = [] }: NodeSelectorTerm): Requirement[] {
  return [...matchExpressions, ...matchFields.map((field) => ({ ...field, key: NAME_FIELD }))];
}

/** A term without requirements matches nothing. */
function anyTerm(labelSets: LabelSets, terms: NodeSelectorTerm[], passing: Passing): Bitset {
  return terms
    .map(termRequirements)
    .filter((requirements) => requirements.length > 0)
    .reduce((set, requirements) => union(set, labelSets.common(requirements.map(passing))), labelSets.none);
}

/** The label sets that match any of the terms. */
export function labelSetsOfTerms(labelSets: LabelSets, terms: NodeSelectorTerm[]): Bitset {
  return labelSets.cached(`terms ${JSON.stringify(terms)}`, () =>
    anyTerm(labelSets, terms, (requirement) => labelSets.matching(requirement)),
  );
}

/** The label sets that the pod's selector and any one of its required terms allow. `passing` reads one requirement. */
export function selectedLabelSets(labelSets: LabelSets, spec: PodSpec, passing?: Passing): Bitset {
  if (!selectsNodes(spec)) return labelSets.all;
  const requirements = selectorRequirements(spec.nodeSelector);
  const selected = passing ? labelSets.common(requirements.map(passing)) : labelSets.meeting(requirements);
  const terms = requiredNodeTerms(spec);
  if (terms.length === 0) return selected;
  return labelSets.common([
    selected,
    passing ? anyTerm(labelSets, terms, passing) : labelSetsOfTerms(labelSets, terms),
  ]);
}

/** `LabelSets` takes a beta label for its stable form, as Karpenter does. kube-scheduler reads each as it is written. */
export function selectsAsWritten(spec: PodSpec, name: string, labels: Record<string, string>): boolean {
  const withName = { ...labels, [NAME_FIELD]: name };
  const meets = (requirements: Requirement[]): boolean =>
    requirements.every((each) => matchesRequirement(withName, each));
  const terms = requiredNodeTerms(spec).map(termRequirements);
  return meets(selectorRequirements(spec.nodeSelector)) && (terms.length === 0 || terms.some(meets));
}

function ownFilters(labelSets: LabelSets, spec: PodSpec): Filter[] {
  if (!selectsNodes(spec)) return [];
  const filters = selectorRequirements(spec.nodeSelector).map((requirement): Filter => ({
    labelSets: labelSets.matching(requirement),
    cause: () => ({ code: "NodeSelector", requirement }),
  }));
  const terms = requiredNodeTerms(spec);
  if (terms.length > 0) {
    filters.push({
      labelSets: labelSetsOfTerms(labelSets, terms),
      cause: () => ({ code: "NodeAffinity", terms, preferred: false }),
    });
  }
  for (const { weight, preference } of preferredNodeTerms(spec)) {
    filters.push({
      labelSets: labelSets.meeting(termRequirements(preference)),
      cause: () => ({ code: "NodeAffinity", terms: [preference], preferred: true }),
      preference: { rank: PreferenceRank.NodeAffinity, weight },
    });
  }
  return filters;
}

/** An owner's template can have changed since the pod was made, as under a StatefulSet's `OnDelete`. Both must hold. */
export const nodeAffinity: Constraint = ({ labelSets }) =>
  perTemplate(({ spec, ownerSpec }) => {
    const filters = ownFilters(labelSets, spec);
    if (ownerSpec && selectsNodes(ownerSpec))
      filters.push({ labelSets: selectedLabelSets(labelSets, ownerSpec), cause: () => ({ code: "OwnerTemplate" }) });
    return filters.length > 0 ? filters : NO_FILTERS;
  });
