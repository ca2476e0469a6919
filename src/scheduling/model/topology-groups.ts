import { TEMPLATE_HASH_LABEL } from "../../cluster/labels.js";
import { type LabelSelector, matchesSelector } from "../../cluster/selector.js";
import { memo } from "../../collections/memo.js";
import { emptySlots } from "../../collections/slots.js";
import type { Bitset } from "./bitset.js";
import type { LabelSets } from "./label-sets.js";
import type { PodSelection, PodShape, PodShapes } from "./pod-shapes.js";
import { type Scope, TopologyCounts } from "./topology-counts.js";

/** What happens to a count when a pod loses its `pod-template-hash`. */
export interface DetachChange {
  topology: TopologyCounts;
  by: 1 | -1;
}

/** The counts that differ only in what they count. */
interface ScopedCounts extends Required<Omit<Scope, "on">> {
  countsEveryPossibility: boolean;
  byIdentity: Map<string, TopologyCounts>;
}

const NONE: readonly never[] = [];

function withoutHash<Value>(labels: Record<string, Value> = {}): Record<string, Value> {
  return Object.fromEntries(Object.entries(labels).filter(([key]) => key !== TEMPLATE_HASH_LABEL));
}

function namesHash({ matchLabels = {}, matchExpressions = [] }: LabelSelector = {}): boolean {
  return TEMPLATE_HASH_LABEL in matchLabels || matchExpressions.some(({ key }) => key === TEMPLATE_HASH_LABEL);
}

/** Makes each distinct count once. All are made before any pod is bound, so none has to catch up. */
export class TopologyGroups {
  /** Those that count nodes. */
  readonly ofNodes: TopologyCounts[] = [];
  private readonly ofShape: (TopologyCounts[] | undefined)[];
  private readonly detachChanges = new Map<number, DetachChange[]>();
  private readonly known = new Map<Bitset | undefined, ScopedCounts[]>();

  constructor(
    private readonly labelSets: LabelSets,
    private readonly shapes: PodShapes,
  ) {
    this.ofShape = emptySlots(shapes.list.length);
  }

  /** The counts that include the shape's pods. */
  including({ id }: PodShape): readonly TopologyCounts[] {
    return this.ofShape[id] ?? NONE;
  }

  onDetach({ id }: PodShape): readonly DetachChange[] {
    return this.detachChanges.get(id) ?? NONE;
  }

  /** Counts the pods that are in every one of the selections. */
  selecting(scope: Scope, selections: PodSelection[], countsEveryPossibility = false): TopologyCounts {
    const identity = selections.map(({ namespaces, selector }) => `${namespaces.identity} ${JSON.stringify(selector)}`);
    return this.counts(`pods ${identity.join()}`, scope, countsEveryPossibility, (topology) => {
      for (const shape of this.shapes.selectedByAll(selections)) this.enrol(shape, topology);
      if (selections.some(({ selector }) => namesHash(selector))) this.noteDetachChanges(topology, selections);
    });
  }

  /** Counts the pods that are enrolled in it. The same `identity` gives the same count. */
  named(scope: Scope, identity: string, countsEveryPossibility = false): TopologyCounts {
    return this.counts(`named ${identity}`, scope, countsEveryPossibility);
  }

  enrol({ id }: PodShape, topology: TopologyCounts): void {
    const including = this.ofShape[id];
    if (!including) this.ofShape[id] = [topology];
    else if (!including.includes(topology)) including.push(topology);
  }

  nodes(scope: Scope): TopologyCounts {
    return this.counts("nodes", scope, false, (topology) => this.ofNodes.push(topology));
  }

  private noteDetachChanges(topology: TopologyCounts, selections: PodSelection[]): void {
    const ofAnyHash = selections.map(({ namespaces, selector }) => ({
      namespaces,
      selector: selector && {
        matchLabels: withoutHash(selector.matchLabels),
        matchExpressions: selector.matchExpressions?.filter(({ key }) => key !== TEMPLATE_HASH_LABEL),
      },
    }));
    for (const shape of this.shapes.selectedByAll(ofAnyHash)) {
      const labels = withoutHash(shape.labels);
      const counted = selections.every(({ selector }) => matchesSelector(labels, selector));
      if (counted !== this.including(shape).includes(topology))
        memo(this.detachChanges, shape.id, () => []).push({ topology, by: counted ? 1 : -1 });
    }
  }

  private counts(
    what: string,
    scope: Scope,
    countsEveryPossibility: boolean,
    setUp?: (topology: TopologyCounts) => void,
  ): TopologyCounts {
    const { key, on, honorsTaints = false, withTerminating = false } = scope;
    const scopes = memo(this.known, on, () => []);
    let scoped = scopes.find(
      (other) =>
        other.key === key &&
        other.honorsTaints === honorsTaints &&
        other.withTerminating === withTerminating &&
        other.countsEveryPossibility === countsEveryPossibility,
    );
    if (!scoped)
      scopes.push((scoped = { key, honorsTaints, withTerminating, countsEveryPossibility, byIdentity: new Map() }));
    return memo(scoped.byIdentity, what, () => {
      const topology = new TopologyCounts(this.labelSets, scope, countsEveryPossibility);
      setUp?.(topology);
      return topology;
    });
  }
}
