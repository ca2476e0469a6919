import type { Cluster } from "../../cluster/cluster.js";
import type { Pod, PodAffinityTerm, PodSpec } from "../../cluster/pod.js";
import { type LabelSelector, matchesSelector } from "../../cluster/selector.js";
import { groupBy, memo } from "../../collections/memo.js";
import type { Amounts } from "./dimensions.js";
import type { PodTemplate } from "./pod-template.js";
import type { Volume } from "./storage.js";

/** What some pods have in common: all that placement looks at. */
export interface PodShape {
  /** Its position in `PodShapes.list`. */
  readonly id: number;
  readonly template: PodTemplate;
  /** One of the pods. The others have its controller, labels, annotations and spec, and terminate if it does. */
  readonly sample: Pod;
  readonly namespace: string;
  readonly labels: Record<string, string>;
  readonly spec: PodSpec;
  /** What a successor asks of another node. */
  readonly requests: Amounts;
  /** What a pod holds where the cluster has it, which is less where it was shrunk in place. */
  readonly held: Amounts;
  readonly volumes: readonly Volume[];
  readonly reschedulable: boolean;
  readonly terminating: boolean;
}

export interface Namespaces {
  /** The same for the same namespaces, however they were arrived at. */
  readonly identity: string;
  readonly names: ReadonlySet<string>;
}

/** A missing selector matches nothing. */
export interface PodSelection {
  namespaces: Namespaces;
  selector: LabelSelector | undefined;
}

/** A label that every match must have, with the values that will do. */
function indexable({ matchLabels, matchExpressions }: LabelSelector): { key: string; values?: string[] } | undefined {
  for (const key in matchLabels) return { key, values: [matchLabels[key] ?? ""] };
  return matchExpressions?.find(({ operator }) => operator === "In");
}

function hasOneRequirement({ matchLabels = {}, matchExpressions = [] }: LabelSelector): boolean {
  return Object.keys(matchLabels).length + matchExpressions.length === 1;
}

/** Finds shapes by namespace and label. */
export class PodShapes {
  private readonly byNamespace: Map<string, PodShape[]>;
  private readonly byLabel = new Map<readonly PodShape[], Map<string, Map<string | undefined, PodShape[]>>>();
  private readonly namespaceLabels: Map<string, Record<string, string> | undefined>;
  private readonly namespaceSets = new Map<string, Namespaces>();
  private readonly namespacesOfTerm = new Map<string, Namespaces>();

  constructor(
    readonly list: readonly PodShape[],
    readonly templates: readonly PodTemplate[],
    namespaces: Cluster["namespaces"],
  ) {
    this.byNamespace = groupBy(list, (shape) => shape.namespace);
    this.namespaceLabels = new Map(namespaces.map(({ metadata }) => [metadata.name, metadata.labels]));
  }

  only(namespace: string): Namespaces {
    return this.namespaceSets.get(namespace) ?? this.namespacesNamed([namespace]);
  }

  /** The pods that a term of `owner` speaks of. */
  selectionOf(
    owner: PodTemplate,
    { namespaces = [], namespaceSelector, labelSelector }: PodAffinityTerm,
  ): PodSelection {
    if (!namespaceSelector && namespaces.length === 0)
      return { namespaces: this.only(owner.namespace), selector: labelSelector };
    const selects = (name: string): boolean =>
      namespaces.includes(name) ||
      matchesSelector({ "kubernetes.io/metadata.name": name, ...this.namespaceLabels.get(name) }, namespaceSelector);
    const selected = memo(this.namespacesOfTerm, JSON.stringify([namespaces, namespaceSelector]), () =>
      this.namespacesNamed([...this.byNamespace.keys()].filter(selects)),
    );
    return { namespaces: selected, selector: labelSelector };
  }

  selectedBy({ namespaces: { names }, selector }: PodSelection): readonly PodShape[] {
    if (!selector) return [];
    let among = names.size > 1 ? this.list : (this.byNamespace.get(names.values().next().value ?? "") ?? []);
    const label = among.length > 1 ? indexable(selector) : undefined;
    if (label) {
      const indexes = memo(this.byLabel, among, () => new Map<string, Map<string | undefined, PodShape[]>>());
      const index = memo(indexes, label.key, () => groupBy(among, ({ labels }) => labels[label.key]));
      const { values = [] } = label;
      among =
        values.length === 1
          ? (index.get(values[0]) ?? [])
          : [...new Set(values)].flatMap((value) => index.get(value) ?? []);
      if (names.size === 1 && hasOneRequirement(selector)) return among;
    }
    return among.filter(({ namespace, labels }) => names.has(namespace) && matchesSelector(labels, selector));
  }

  selectedByAll(selections: PodSelection[]): readonly PodShape[] {
    const selected = selections[0] ? this.selectedBy(selections[0]) : [];
    if (selections.length <= 1) return selected;
    return selected.filter(({ namespace, labels }) =>
      selections.every(
        ({ namespaces, selector }) => namespaces.names.has(namespace) && matchesSelector(labels, selector),
      ),
    );
  }

  private namespacesNamed(names: string[]): Namespaces {
    return memo(this.namespaceSets, names.join(), () => ({
      identity: `${this.namespaceSets.size}`,
      names: new Set(names),
    }));
  }
}
