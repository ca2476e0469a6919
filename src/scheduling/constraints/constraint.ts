import type { Cluster } from "../../cluster/cluster.js";
import type { Bitset } from "../model/bitset.js";
import type { LabelSets } from "../model/label-sets.js";
import type { LaunchPool } from "../model/launch-options.js";
import type { PodShape, PodShapes } from "../model/pod-shapes.js";
import type { StateNode } from "../model/state-nodes.js";
import type { Storage } from "../model/storage.js";
import type { Target } from "../model/target.js";
import type { TopologyGroups } from "../model/topology-groups.js";
import type { Cause, NotModelled } from "./causes.js";

/**
 * Whose reading of a constraint applies. `karpenter` gives verdicts. `scheduler` is for commands, which must also hold
 * for kube-scheduler where the two differ.
 */
export type Semantics = "karpenter" | "scheduler";

interface Explained {
  /** Why it refuses these, all of which it does. Asked only after a pod has failed, so it may be slow. */
  cause(refused: readonly Target[], usable: Bitset): Cause;
}

/** A condition on a node's labels and taints alone. */
export interface NodeFilter extends Explained {
  readonly labelSets: Bitset;
}

/** A pod filter's answer for one pod. It holds until some pod or node of the model changes. */
export interface Predicate {
  admits(target: Target): boolean;
  /**
   * For a NodeClaim whose type and zone are still open, in place of `admits`: the sets of launch options, best first,
   * to which it may narrow so as to admit the pod. `home` is the node that the pod leaves.
   */
  narrowings?: (claim: Target, home: Target | undefined) => Bitset[];
}

/** A condition on where other pods are. */
export interface PodFilter extends Explained {
  /** Set where the condition is about a domain that is wider than a node. */
  readonly topologyKey?: string;
  /** `usable` are the label sets that pass the pod's required node filters. */
  preFilter(semantics: Semantics, usable: Bitset): Predicate;
}

/** Preferences of lower rank are given up first, and within a rank the heavier. */
export const PreferenceRank = {
  PodAffinity: 0,
  PodAntiAffinity: 1,
  NodeAffinity: 2,
  Spread: 3,
  PreferNoSchedule: 4,
} as const;
export type PreferenceRank = (typeof PreferenceRank)[keyof typeof PreferenceRank];

export interface Preference {
  rank: PreferenceRank;
  weight: number;
}

/** One thing that a pod asks of its node. */
export type Filter = (NodeFilter | PodFilter) & { readonly preference?: Preference };

export const NO_FILTERS: readonly Filter[] = [];

export interface ConstraintContext {
  cluster: Cluster;
  /** The existing nodes. A node's position here is its id and its label set. */
  stateNodes: StateNode[];
  labelSets: LabelSets;
  shapes: PodShapes;
  topologies: TopologyGroups;
  storage: Storage;
  pools: LaunchPool[];
}

/** A kind of constraint. Given a cluster, it says what each shape asks, or why drover cannot tell. */
export type Constraint = (
  context: ConstraintContext,
) => (shape: PodShape) => readonly Filter[] | { notModelled: NotModelled };
