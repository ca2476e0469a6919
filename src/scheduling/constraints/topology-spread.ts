import { DROVER_TAINT } from "../../cluster/labels.js";
import type { SpreadConstraint } from "../../cluster/pod.js";
import { type LabelSelector, selectorRequirements } from "../../cluster/selector.js";
import { tolerates } from "../../cluster/tolerations.js";
import { itemAt } from "../../collections/item-at.js";
import { memo } from "../../collections/memo.js";
import { compareText } from "../../collections/order.js";
import { emptySlots } from "../../collections/slots.js";
import { type Bitset, has, nextMember } from "../model/bitset.js";
import type { PodShape } from "../model/pod-shapes.js";
import type { Target } from "../model/target.js";
import type { TopologyCounts } from "../model/topology-counts.js";
import type { Cause, SpreadCause } from "./causes.js";
import {
  type Constraint,
  type ConstraintContext,
  NO_FILTERS,
  type PodFilter,
  type Predicate,
  type Preference,
  PreferenceRank,
  type Semantics,
} from "./constraint.js";
import { selectedLabelSets } from "./node-affinity.js";
import { toleratedLabelSets } from "./taints.js";

const SOFT: Preference = { rank: PreferenceRank.Spread, weight: 0 };

const isHard = ({ whenUnsatisfiable }: SpreadConstraint): boolean => whenUnsatisfiable === "DoNotSchedule";

/** kube-scheduler counts no pod for an empty selector. */
function selectorOf(
  { labelSelector, matchLabelKeys = [] }: SpreadConstraint,
  { labels }: PodShape,
): LabelSelector | undefined {
  if (!labelSelector) return undefined;
  const { matchLabels = {}, matchExpressions = [] } = labelSelector;
  const revision =
    matchLabelKeys.length > 0 ? selectorRequirements(labels).filter(({ key }) => matchLabelKeys.includes(key)) : [];
  if (revision.length > 0) return { matchLabels, matchExpressions: [...matchExpressions, ...revision] };
  return matchExpressions.length > 0 || Object.keys(matchLabels).length > 0 ? labelSelector : undefined;
}

/** One constraint of one kind of pod. */
class Spread implements PodFilter {
  readonly topologyKey: string | undefined;
  readonly preference: Preference | undefined;
  private readonly peers: TopologyCounts;
  /** The nodes that make domains, and those of them that are not being drained. */
  private readonly nodes: TopologyCounts;
  private readonly staying: TopologyCounts;
  private readonly isOwnPeer: boolean;
  private readonly headroom: number;

  constructor(
    private readonly context: ConstraintContext,
    private readonly shape: PodShape,
    private readonly constraint: SpreadConstraint,
    /** The domains in which a pool could launch one of these label sets. */
    private readonly launchable: (key: string, counted: Bitset, usable: Bitset) => readonly number[],
  ) {
    const { labelSets, shapes, topologies } = context;
    const { spec } = shape;
    const { topologyKey: key, nodeTaintsPolicy, nodeAffinityPolicy } = constraint;
    const keys = [constraint, ...(spec.topologySpreadConstraints ?? []).filter(isHard)].map((each) => each.topologyKey);
    const on = labelSets.common([
      nodeTaintsPolicy === "Honor" ? toleratedLabelSets(labelSets, spec, "hard") : labelSets.all,
      nodeAffinityPolicy === "Ignore" ? labelSets.all : selectedLabelSets(labelSets, spec),
      ...keys.map((each) => labelSets.having(each)),
    ]);
    const honorsTaints = nodeTaintsPolicy === "Honor" && !tolerates(spec, { key: DROVER_TAINT, effect: "NoSchedule" });
    const selection = { namespaces: shapes.only(shape.namespace), selector: selectorOf(constraint, shape) };
    this.peers = topologies.selecting({ key, on, honorsTaints }, [selection]);
    this.nodes = topologies.nodes({ key, on, honorsTaints });
    this.staying = topologies.nodes({ key, on, honorsTaints: true });
    this.isOwnPeer = topologies.including(shape).includes(this.peers);
    this.headroom = constraint.maxSkew - (this.isOwnPeer ? 1 : 0);
    this.topologyKey = this.peers.column && key;
    this.preference = isHard(constraint) ? undefined : SOFT;
  }

  /** Whether it is the same for another shape of the template, whose labels differ. */
  holdsFor(sibling: PodShape): boolean {
    const { matchLabelKeys } = this.constraint;
    if (matchLabelKeys?.some((key) => sibling.labels[key] !== this.shape.labels[key])) return false;
    return this.context.topologies.including(sibling).includes(this.peers) === this.isOwnPeer;
  }

  preFilter(semantics: Semantics, usable: Bitset): Predicate {
    const { peers } = this;
    const { column } = peers;
    const emptiest = this.emptiest(usable);
    const lacksDomains = this.domainCount(semantics, usable) < (this.constraint.minDomains ?? 1);
    const most = this.headroom + (lacksDomains ? 0 : this.minimumIn(emptiest));
    if (!column) return { admits: ({ id }) => peers.count(id) <= most, narrowings: undefined };
    const admitsDomain = (domain: number): boolean =>
      domain >= 0 && domain !== column.unknown && peers.count(domain) <= most;
    return {
      admits: (target) => admitsDomain(peers.domainOf(target)),
      narrowings: (_, home) => {
        const own = home && peers.domainOf(home);
        const bestFirst = (a: number, b: number): number =>
          peers.count(a) - peers.count(b) ||
          Number(b === own) - Number(a === own) ||
          compareText(itemAt(column.values, a), itemAt(column.values, b));
        const domains = this.launchableAmong(usable).filter(admitsDomain).sort(bestFirst);
        return domains.map((domain) => this.context.labelSets.inDomain(peers.key, domain));
      },
    };
  }

  cause(refused: readonly Target[], usable: Bitset): Cause {
    const { peers } = this;
    const { topologyKey, maxSkew, minDomains = 1 } = this.constraint;
    const counts = refused
      .map((target) => peers.domainOf(target))
      .filter((domain) => domain >= 0)
      .map((domain) => peers.count(domain));
    if (counts.length === 0) return { code: "MissingTopologyKey", topologyKey };
    const domains = this.domainCount("karpenter", usable);
    const emptiest = this.emptiest(usable);
    return {
      code: "TopologySpread",
      topologyKey,
      maxSkew,
      minDomains,
      preferred: this.preference !== undefined,
      matching: counts.reduce((least, count) => Math.min(least, count)),
      minimum: domains < minDomains ? 0 : this.minimumIn(emptiest),
      from: domains < minDomains ? { domains } : this.describeDomain(emptiest),
    };
  }

  private launchableAmong(usable: Bitset): readonly number[] {
    return this.launchable(this.peers.key, this.peers.countedLabelSets, usable);
  }

  /** kube-scheduler knows nothing of the domains that a pool could launch. */
  private domainCount(semantics: Semantics, usable: Bitset): number {
    const { nodes } = this;
    if (semantics === "scheduler" || !nodes.column || !this.constraint.minDomains) return nodes.occupied;
    return nodes.occupied + this.launchableAmong(usable).filter((domain) => nodes.count(domain) === 0).length;
  }

  /** A node that is being drained is about to be a domain without pods, whatever it holds now. */
  private minimumIn(domain: number): number {
    return this.peers.column || this.staying.count(domain) > 0 ? this.peers.count(domain) : 0;
  }

  /** The domain with the fewest peers; -1 where there is none, or where it is known to have none and is not named. */
  private emptiest(usable: Bitset): number {
    const { peers, nodes } = this;
    let emptiest = -1;
    if (peers.column) {
      const launchable = this.launchableAmong(usable);
      for (let domain = 0; domain < peers.column.values.length; domain++) {
        if (nodes.count(domain) === 0 && !launchable.includes(domain)) continue;
        if (emptiest < 0 || peers.count(domain) < peers.count(emptiest)) emptiest = domain;
      }
    } else if (this.staying.occupied === nodes.occupied && peers.occupied >= nodes.occupied) {
      for (const id of nodes.domains()) if (emptiest < 0 || peers.count(id) < peers.count(emptiest)) emptiest = id;
    }
    return emptiest;
  }

  private describeDomain(emptiest: number): SpreadCause["from"] {
    const { peers, nodes, staying } = this;
    const { labelSets, stateNodes } = this.context;
    const tolerated = toleratedLabelSets(labelSets, this.shape.spec, "hard");
    const { column } = peers;
    if (!column) {
      const isEmpty = (id: number): boolean => stateNodes[id] !== undefined && this.minimumIn(id) === 0;
      const empty = [...nodes.domains()].filter(isEmpty).sort((a, b) => a - b);
      // Honoring taints is a remedy only if no other node is as empty.
      const id =
        emptiest >= 0 ? emptiest : (empty.find((id) => staying.count(id) > 0 && has(tolerated, id)) ?? empty[0] ?? -1);
      const domain = stateNodes[id]?.name;
      const is = staying.count(id) === 0 ? "Draining" : has(tolerated, id) ? "InUse" : "Tainted";
      return domain === undefined ? undefined : { domain, is };
    }
    const domain = column.values[emptiest];
    if (domain === undefined) return undefined;
    if (nodes.count(emptiest) === 0) return { domain, is: "NotLaunched" };
    const isNeeded = staying.occupied < (this.constraint.minDomains ?? 0);
    if (staying.count(emptiest) === 0) return { domain, is: isNeeded ? "NeededForMinDomains" : "Draining" };
    const open = labelSets.common([labelSets.inDomain(peers.key, emptiest), peers.countedLabelSets, tolerated]);
    return { domain, is: stateNodes[nextMember(open, 0)] ? "InUse" : "Tainted" };
  }
}

export const topologySpread: Constraint = (context) => {
  const { labelSets, shapes, stateNodes } = context;
  const known = new Map<Bitset, Map<string, number[]>>();
  const launchable = (key: string, counted: Bitset, usable: Bitset): number[] => {
    const among = labelSets.both(counted, usable);
    return (
      known.get(among)?.get(key) ??
      memo(
        memo(known, among, () => new Map<string, number[]>()),
        key,
        () => {
          const { domainOfLabelSet } = labelSets.column(key);
          const domains = new Set<number>();
          for (let at = nextMember(among, stateNodes.length); at >= 0; at = nextMember(among, at + 1))
            domains.add(domainOfLabelSet[at] ?? -1);
          return [...domains];
        },
      )
    );
  };
  const lastOfTemplate = emptySlots<Spread[]>(shapes.templates.length);
  return (shape) => {
    const { id, spec } = shape.template;
    if (!spec.topologySpreadConstraints) return NO_FILTERS;
    const last = lastOfTemplate[id];
    if (last?.every((spread) => spread.holdsFor(shape))) return last;
    return (lastOfTemplate[id] = spec.topologySpreadConstraints.map(
      (constraint) => new Spread(context, shape, constraint, launchable),
    ));
  };
};
