import { UNKNOWN_LABEL } from "../../catalogue/provider.js";
import type { Taint } from "../../cluster/node.js";
import { matchesRequirement, type Requirement } from "../../cluster/selector.js";
import { itemAt } from "../../collections/item-at.js";
import { memo } from "../../collections/memo.js";
import { type Bitset, bitsetOf, emptyBitset, fullBitset, hashOf, intersection, isSubset } from "./bitset.js";
import { Partition } from "./partition.js";

/** Somewhere a pod could run, as far as labels and taints go: a node, or a way to launch one. */
export interface LabelSet {
  label(key: string): string | undefined;
  taints: readonly Taint[];
}

/** One label across all label sets. A domain is an index into `values`; -1 stands for a missing label. */
export interface Column {
  values: string[];
  domainOfLabelSet: Int32Array;
  byDomain: Partition;
  /** The domain of the launch options for which the catalogue cannot say. It may hold none. */
  unknown: number;
}

/** Stands for `metadata.name` among a label set's labels. No real label key has a space. */
export const NAME_FIELD = "field metadata.name";

const BETA_KEYS = new Map([
  ["topology.kubernetes.io/zone", "failure-domain.beta.kubernetes.io/zone"],
  ["topology.kubernetes.io/region", "failure-domain.beta.kubernetes.io/region"],
  ["kubernetes.io/arch", "beta.kubernetes.io/arch"],
  ["kubernetes.io/os", "beta.kubernetes.io/os"],
  ["node.kubernetes.io/instance-type", "beta.kubernetes.io/instance-type"],
]);
const STABLE_KEYS = new Map([...BETA_KEYS].map(([stable, beta]) => [beta, stable]));

export function stableKey(key: string): string {
  return STABLE_KEYS.get(key) ?? key;
}

function columnOf(list: readonly LabelSet[], key: string): Column {
  const beta = BETA_KEYS.get(key);
  const domains = new Map<string, number>();
  const domainOfLabelSet = new Int32Array(list.length);
  const nextDomain = (): number => domains.size;
  let last: string | undefined;
  let domain = -1;
  list.forEach((labelSet, index) => {
    const value = labelSet.label(key) ?? (beta === undefined ? undefined : labelSet.label(beta));
    if (value !== last) domain = value === undefined ? -1 : memo(domains, value, nextDomain);
    last = value;
    domainOfLabelSet[index] = domain;
  });
  const unknown = domains.get(UNKNOWN_LABEL) ?? domains.size;
  return { values: [...domains.keys()], domainOfLabelSet, byDomain: new Partition(domainOfLabelSet), unknown };
}

const describeTaint = ({ key, value = "", effect }: Taint): string => `${key}=${value}:${effect}`;

function distinctTaints(labelSets: readonly LabelSet[]): {
  taints: Taint[];
  lists: Taint[][];
  listOfLabelSet: Int32Array;
} {
  const distinct = new Map<string, Taint>();
  const lists: Taint[][] = [];
  const positions = new Map<string, number>();
  const positionOf = (taints: readonly Taint[]): number =>
    memo(positions, taints.map(describeTaint).join(), () => {
      lists.push(taints.map((taint) => memo(distinct, describeTaint(taint), () => taint)));
      return lists.length - 1;
    });
  const listOfLabelSet = new Int32Array(labelSets.length);
  // The thousands of launch options of a pool share one list of taints.
  let last: readonly Taint[] | undefined;
  let position = -1;
  labelSets.forEach(({ taints }, index) => {
    if (taints !== last) position = taints.length === 0 ? -1 : positionOf(taints);
    last = taints;
    listOfLabelSet[index] = position;
  });
  return { taints: [...distinct.values()], lists, listOfLabelSet };
}

/** Answers each question about labels or taints once, for all label sets, as a set of their indices. */
export class LabelSets {
  readonly all: Bitset;
  readonly none: Bitset;
  /** Each distinct taint. */
  readonly taints: readonly Taint[];
  /** Each distinct list of those, and which label sets have it. */
  private readonly taintLists: Taint[][];
  private readonly byTaintList: Partition;
  private readonly byHash = new Map<number, Bitset[]>();
  private readonly columns = new Map<string, Column>();
  private readonly withKey = new Map<string, Bitset>();
  private readonly sets = new Map<string, Bitset>();
  private readonly intersections = new Map<Bitset, Map<Bitset, Bitset>>();

  constructor(readonly list: readonly LabelSet[]) {
    this.all = this.intern(fullBitset(list.length));
    this.none = this.intern(emptyBitset(list.length));
    const { taints, lists, listOfLabelSet } = distinctTaints(list);
    this.taints = taints;
    this.taintLists = lists;
    this.byTaintList = new Partition(listOfLabelSet);
  }

  column(key: string): Column {
    const stable = stableKey(key);
    return this.columns.get(stable) ?? memo(this.columns, stable, () => columnOf(this.list, stable));
  }

  /** The label sets that have none of these, which must be from `taints`. */
  without(taints: readonly Taint[]): Bitset {
    if (taints.length === 0) return this.all;
    return this.cached(`without ${taints.map(describeTaint).join()}`, () => {
      const barred = new Set(taints);
      const passing = this.taintLists.map((list) => !list.some((taint) => barred.has(taint)));
      return this.byTaintList.membersOf(passing, true);
    });
  }

  /** The label sets that pass a test, which is run only the first time that its `identity` is seen. */
  where(identity: string, passes: (labelSet: LabelSet, index: number) => boolean): Bitset {
    return this.cached(identity, () => bitsetOf(this.list.length, (index) => passes(itemAt(this.list, index), index)));
  }

  cached(identity: string, make: () => Bitset): Bitset {
    return this.sets.get(identity) ?? memo(this.sets, identity, () => this.intern(make()));
  }

  /** A label that the catalogue cannot answer for passes no test. */
  matching(requirement: Requirement): Bitset {
    return this.testing(requirement, false);
  }

  /** Such a label passes every test. */
  possiblyMatching(requirement: Requirement): Bitset {
    return this.testing(requirement, true);
  }

  having(key: string): Bitset {
    return memo(this.withKey, key, () => this.matching({ key, operator: "Exists" }));
  }

  meeting(requirements: readonly Requirement[]): Bitset {
    return this.common(requirements.map((requirement) => this.matching(requirement)));
  }

  inDomain(key: string, domain: number): Bitset {
    return this.cached(`domain ${domain} of ${key}`, () => {
      const { values, byDomain } = this.column(key);
      return byDomain.membersOf(
        values.map((_, other) => other === domain),
        domain < 0,
      );
    });
  }

  /** Sets with the same members are the same object, so that pods with the same rules share what is cached for it. */
  common(sets: readonly Bitset[]): Bitset {
    let common = this.all;
    for (const set of sets) common = this.both(common, set);
    return common;
  }

  both(a: Bitset, b: Bitset): Bitset {
    if (a === b || b === this.all) return a;
    if (a === this.all) return b;
    const known = this.intersections.get(a) ?? memo(this.intersections, a, () => new Map<Bitset, Bitset>());
    return known.get(b) ?? memo(known, b, () => this.intern(intersection(a, b)));
  }

  private testing(requirement: Requirement, unknownPasses: boolean): Bitset {
    const { key, operator, values = [] } = requirement;
    return this.cached(JSON.stringify([key, operator, values, unknownPasses]), () => {
      const { values: found, byDomain } = this.column(key);
      const passesAs = (value: string): boolean =>
        value === UNKNOWN_LABEL ? unknownPasses : matchesRequirement({ [key]: value }, requirement);
      return byDomain.membersOf(found.map(passesAs), matchesRequirement({}, requirement));
    });
  }

  private intern(set: Bitset): Bitset {
    const alike = memo(this.byHash, hashOf(set), () => []);
    const known = alike.find((other) => isSubset(set, other) && isSubset(other, set));
    if (!known) alike.push(set);
    return known ?? set;
  }
}
