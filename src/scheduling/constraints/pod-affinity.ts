import { type Constraint, PreferenceRank } from "../constraint.js";
import { domainRule, namespaceFinder, termsOf } from "./pod-terms.js";

export const podAffinity: Constraint = (surroundings) => {
  const { sites, tallies } = surroundings;
  const namespacesOf = namespaceFinder(surroundings);

  return (shape) =>
    termsOf(shape.spec.affinity?.podAffinity, PreferenceRank.PodAffinity).map(({ term, preference }) => {
      const { topologyKey: key } = term;
      const partners = tallies.selecting(key, namespacesOf(shape, term), term.labelSelector);
      const selectsItself = shape.tallies.includes(partners);
      const startsGroup = (): boolean => selectsItself && partners.counts.size === 0;
      const name = `${preference ? "preferred " : ""}pod affinity on ${key}`;
      const rule = domainRule(name, sites, partners, (d) => d >= 0 && (partners.counts.has(d) || startsGroup()));
      if (!partners.column) return { ...rule, preference };

      // The first of a group fixes a new node's domain, so that the rest can follow it.
      const eachDomain = partners.column.values;
      return {
        ...rule,
        preference,
        narrowings: (tenant) => {
          if (!startsGroup()) return rule.narrowings!(tenant);
          const home = tenant.home && partners.domainOf(tenant.home);
          const domains = [...eachDomain.keys()].sort((a, b) => Number(b === home) - Number(a === home));
          return domains.map((domain) => sites.inDomain(key, domain));
        },
      };
    });
};
