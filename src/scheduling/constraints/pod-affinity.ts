import { itemAt } from "../../collections/item-at.js";
import type { PodShape } from "../model/pod-shapes.js";
import type { TopologyCounts } from "../model/topology-counts.js";
import {
  type Constraint,
  type ConstraintContext,
  type Filter,
  NO_FILTERS,
  type Predicate,
  PreferenceRank,
} from "./constraint.js";
import { domainPredicate, requiredTerms, termsOf } from "./pod-terms.js";

/** The first of its kind may go anywhere. It fixes a new node's domain, so that the rest can follow it. */
function firstOfItsKind({ labelSets }: ConstraintContext, partners: TopologyCounts): Predicate {
  const { column, key } = partners;
  const anywhere = domainPredicate(labelSets, partners, (domain) => domain >= 0);
  if (!column) return anywhere;
  return {
    admits: (target) => anywhere.admits(target),
    narrowings: (_, home) => {
      const own = home && partners.domainOf(home);
      return [...column.values.keys()]
        .filter((domain) => domain !== column.unknown)
        .sort((a, b) => Number(b === own) - Number(a === own))
        .map((domain) => labelSets.inDomain(key, domain));
    },
  };
}

/**
 * The pod goes to a domain of the first count that has partners at all. Where none has, a pod that would be its own
 * partner may start a group. Each entry of `choices` holds the count for this term's key, and those for all keys.
 */
function follow(
  context: ConstraintContext,
  shape: PodShape,
  choices: { own: TopologyCounts; all: TopologyCounts[] }[],
): () => Predicate {
  const { labelSets, topologies } = context;
  const steps = choices.map(({ own, all }) => ({
    own,
    all,
    beside: domainPredicate(labelSets, own, (domain) => own.count(domain) > 0),
  }));
  const { own, beside } = itemAt(steps, 0);
  if (!topologies.including(shape).includes(own)) return () => beside;
  const first = firstOfItsKind(context, own);
  return () => steps.find(({ all }) => all.some(({ occupied }) => occupied > 0))?.beside ?? first;
}

/**
 * Karpenter takes required terms one by one. For kube-scheduler, only a pod that matches them all is a partner. A
 * terminating pod is no partner to count on, but while it lasts kube-scheduler lets no new group start.
 */
export const podAffinity: Constraint = (context) => (shape) => {
  const { shapes, topologies } = context;
  const rules = shape.template.spec.affinity?.podAffinity;
  if (!rules) return NO_FILTERS;
  const required = requiredTerms(rules);
  const joint = required.map((term) => shapes.selectionOf(shape.template, term));
  const jointCounts = [false, true].map((withTerminating) =>
    required.map(({ topologyKey: key }) => topologies.selecting({ key, withTerminating }, joint)),
  );

  return termsOf(rules, PreferenceRank.PodAffinity).map(({ term, preference }, at): Filter => {
    const { topologyKey } = term;
    const partners = topologies.selecting({ key: topologyKey }, [shapes.selectionOf(shape.template, term)]);
    const alone = follow(context, shape, [{ own: partners, all: [partners] }]);
    const together = preference
      ? alone
      : follow(
          context,
          shape,
          jointCounts.map((all) => ({ own: itemAt(all, at), all })),
        );
    return {
      preference,
      topologyKey: partners.column && topologyKey,
      preFilter: (semantics) => (semantics === "scheduler" ? together() : alone()),
      cause: () => ({ code: "PodAffinity", topologyKey, preferred: preference !== undefined }),
    };
  });
};
