// The attachments of volumes that only one pod uses are dimensions of the model, and need no filter.
import { HOSTNAME_LABEL, NODE_POOL_LABEL, REGION_LABEL, ZONE_LABEL } from "../../cluster/labels.js";
import type { NodeSelectorTerm, Requirement } from "../../cluster/selector.js";
import { groupBy, memo } from "../../collections/memo.js";
import { same } from "../../collections/same.js";
import { type Bitset, union } from "../model/bitset.js";
import type { LabelSets } from "../model/label-sets.js";
import type { PodShape } from "../model/pod-shapes.js";
import type { Target } from "../model/target.js";
import type { TopologyCounts } from "../model/topology-counts.js";
import {
  type Constraint,
  type ConstraintContext,
  type Filter,
  NO_FILTERS,
  type NodeFilter,
  type PodFilter,
  type Predicate,
} from "./constraint.js";
import { labelSetsOfTerms } from "./node-affinity.js";

/** kube-scheduler takes a node with neither a zone nor a region to be in a cluster that has only one. */
function labelSetsOfZones(labelSets: LabelSets, zones: Requirement[]): Bitset {
  return labelSets.cached(`zones ${JSON.stringify(zones)}`, () => {
    const unlabelled = labelSets.meeting([ZONE_LABEL, REGION_LABEL].map((key) => ({ key, operator: "DoesNotExist" })));
    return union(labelSets.meeting(zones), unlabelled);
  });
}

/** Thousands of volumes name the same few zones, and comparing their terms is quicker than making a key of them. */
function reachAmong(labelSets: LabelSets): (terms: NodeSelectorTerm[]) => Bitset {
  const lastByFirstValue = new Map<string | undefined, { terms: NodeSelectorTerm[]; reach: Bitset }>();
  return (terms) => {
    const firstValue = terms[0]?.matchExpressions?.[0]?.values?.[0];
    const last = lastByFirstValue.get(firstValue);
    if (last && same(last.terms, terms)) return last.reach;
    const reach = labelSetsOfTerms(labelSets, terms);
    lastByFirstValue.set(firstValue, { terms, reach });
    return reach;
  };
}

/** A new node is taken to lack a driver that all the nodes of its pool lack. */
function driverFilter({ labelSets, stateNodes, storage }: ConstraintContext, driver: string): NodeFilter {
  const lacking = new Set<string | undefined>();
  for (const [pool, nodes] of groupBy(stateNodes, ({ nodePool }) => nodePool))
    if (nodes.every((node) => storage.lacksDriver(driver, node))) lacking.add(pool);
  return {
    labelSets: labelSets.where(`driver ${driver}`, (labelSet, id) => {
      const node = stateNodes[id];
      return node ? !storage.lacksDriver(driver, node) : !lacking.has(labelSet.label(NODE_POOL_LABEL));
    }),
    cause: () => ({ code: "DriverMissing", driver }),
  };
}

const claimsOf = ({ volumes }: PodShape, driver: string): typeof volumes =>
  volumes.filter((volume) => volume.driver === driver);

/** Counts a node's attachments one by one, where a shared volume is among them. `sharers` finds those nodes. */
function sharedAttachmentFilter(
  { stateNodes, storage }: ConstraintContext,
  shape: PodShape,
  driver: string,
  sharers: TopologyCounts,
): PodFilter {
  const own = claimsOf(shape, driver);
  const sharesOne = own.some(({ shared }) => shared);
  const admits = ({ id, pods }: Target): boolean => {
    if (!sharesOne && sharers.count(id) === 0) return true;
    const node = stateNodes[id];
    const limit = (node ? storage.limitOn(driver, node) : storage.limitOfType(driver, undefined)) ?? Infinity;
    const there = pods.flatMap(({ group }) => claimsOf(group, driver));
    const sharedThere = new Set(there.filter(({ shared }) => shared).map(({ claim }) => claim));
    const added = own.filter(({ claim }) => !sharedThere.has(claim)).length;
    return added === 0 || there.filter(({ shared }) => !shared).length + sharedThere.size + added <= limit;
  };
  const attaches: Predicate = { admits };
  return { preFilter: () => attaches, cause: () => ({ code: "AttachmentLimit", driver }) };
}

/** Where a pod's volumes can be reached from, and which nodes can mount them. */
export const volumes: Constraint = (context) => {
  const { labelSets, storage, shapes, topologies } = context;
  const sharersOf = new Map<string, TopologyCounts>();
  for (const shape of shapes.list) {
    for (const { driver, shared } of shape.volumes) {
      if (!shared || !driver || !storage.isLimited(driver)) continue;
      const sharers = topologies.named({ key: HOSTNAME_LABEL, withTerminating: true }, `shared volumes of ${driver}`);
      topologies.enrol(shape, sharers);
      sharersOf.set(driver, sharers);
    }
  }
  const reachOf = reachAmong(labelSets);
  const driverFilters = new Map<string, NodeFilter>();

  return (shape) => {
    if (shape.volumes.length === 0) return NO_FILTERS;
    const filters: Filter[] = [];
    for (const { claim, terms, zones, notModelled } of shape.volumes) {
      if (notModelled) return { notModelled };
      if (terms.length > 0)
        filters.push({
          labelSets: reachOf(terms),
          cause: () => ({ code: "VolumeReach", claim, terms }),
        });
      if (zones?.length) {
        filters.push({
          labelSets: labelSetsOfZones(labelSets, zones),
          cause: () => ({ code: "VolumeReach", claim, terms: [{ matchExpressions: zones }] }),
        });
      }
    }
    for (const { driver } of shape.volumes) {
      if (!driver || !storage.drivers.has(driver)) continue;
      const registered = memo(driverFilters, driver, () => driverFilter(context, driver));
      if (filters.includes(registered)) continue;
      filters.push(registered);
      const sharers = sharersOf.get(driver);
      if (sharers) filters.push(sharedAttachmentFilter(context, shape, driver, sharers));
    }
    return filters;
  };
};
