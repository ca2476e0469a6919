import type { InstanceType } from "../../catalogue/catalogue.js";
import type { ClassType } from "../../catalogue/class-catalogue.js";
import { UNKNOWN_LABEL } from "../../catalogue/provider.js";
import type { Resources } from "../../cluster/resources.js";
import { copyWith } from "../../collections/copy-with.js";
import { type Bitset, has, hasAllBetween, hasAnyBetween } from "./bitset.js";
import { addAmounts, type Amounts } from "./dimensions.js";
import { stableKey } from "./label-sets.js";
import type { PodShape } from "./pod-shapes.js";
import { type NodeTemplate, Offer, type PoolOffers } from "./pool-offers.js";

/** A NodePool that can launch nodes. */
export interface LaunchPool extends Omit<PoolOffers, "offers" | "templates"> {
  /** What its nodes count for against the limits, `nodes` included. */
  readonly used: Resources;
  /** Cheapest first. Their label sets are consecutive. */
  readonly options: LaunchOption[];
  readonly poolTypes: PoolInstanceType[];
}

/** An instance type as one pool launches it. */
export interface PoolInstanceType {
  readonly pool: LaunchPool;
  readonly type: ClassType;
  /** Cheapest first. */
  readonly options: LaunchOption[];
  /** Those that run on any of its options. */
  daemons: readonly PodShape[];
  readonly allocatable: Amounts;
  /** That less the daemons. */
  room: Amounts;
}

const NO_DAEMONS: readonly PodShape[] = [];

/** An offer with its place in the model. */
export class LaunchOption extends Offer {
  constructor(
    { type, offering }: Offer,
    template: NodeTemplate,
    readonly poolType: PoolInstanceType,
    readonly labelSet: number,
  ) {
    super(type, offering, template);
  }
}

export function offersAny({ options }: LaunchPool, labelSets: Bitset): boolean {
  const first = options[0]?.labelSet ?? 0;
  return hasAnyBetween(labelSets, first, first + options.length);
}

export function poolTypesOf(options: LaunchOption[]): PoolInstanceType[] {
  return [...new Set(options.map(({ poolType }) => poolType))];
}

/** Their options take the label sets from `firstLabelSet` on, pool by pool. No daemon is charged yet. */
export function launchPoolsOf(
  poolOffers: PoolOffers[],
  firstLabelSet: number,
  allocatableOf: (type: InstanceType) => Amounts,
): LaunchPool[] {
  let next = firstLabelSet;
  // The pools come one after another, so a type's entry is that of the latest pool to offer it.
  const latest = new Map<ClassType, PoolInstanceType>();
  return poolOffers.map(({ offers, templates, ...facts }) => {
    const pool: LaunchPool = copyWith(facts, { used: {}, options: [], poolTypes: [] });
    for (const offer of offers) {
      const { type } = offer;
      let poolType = latest.get(type);
      if (poolType?.pool !== pool) {
        const allocatable = poolType?.allocatable ?? allocatableOf(type);
        poolType = { pool, type, options: [], daemons: NO_DAEMONS, allocatable, room: allocatable };
        latest.set(type, poolType);
        pool.poolTypes.push(poolType);
      }
      for (const template of templates) {
        const option = new LaunchOption(offer, template, poolType, next++);
        poolType.options.push(option);
        pool.options.push(option);
      }
    }
    return pool;
  });
}

/** Takes from each type's room what the daemons that would run on it request. */
export function chargeDaemons(pools: LaunchPool[], daemons: { shape: PodShape; labelSets: Bitset }[]): void {
  for (const pool of pools) {
    const inPool = daemons.filter(({ labelSets }) => offersAny(pool, labelSets));
    const first = pool.options[0]?.labelSet ?? 0;
    const runEverywhere = inPool.every(({ labelSets }) => hasAllBetween(labelSets, first, first + pool.options.length));
    const shapesOn = ({ options }: PoolInstanceType): PodShape[] =>
      inPool
        .filter(({ labelSets }) => options.some(({ labelSet }) => has(labelSets, labelSet)))
        .map(({ shape }) => shape);
    const ofEveryType = runEverywhere ? inPool.map(({ shape }) => shape) : undefined;
    for (const poolType of pool.poolTypes) {
      poolType.daemons = ofEveryType ?? shapesOn(poolType);
      poolType.room = poolType.allocatable.slice();
      for (const { requests } of poolType.daemons) addAmounts(poolType.room, requests, -1);
    }
  }
}

/** The first limit of the pool that a node of this type would break, given what is `planned` besides. */
export function brokenLimit({ limits, used }: LaunchPool, type: InstanceType, planned: Resources): string | undefined {
  for (const name in limits) {
    const more = name === "nodes" ? 1 : (type.capacity[name] ?? 0);
    if ((used[name] ?? 0) + (planned[name] ?? 0) + more > (limits[name] ?? Infinity)) return name;
  }
  return undefined;
}

/** The keys of which these types show fewer values than their pool's `minValues` asks for. */
export function unmetMinValues(pool: LaunchPool, poolTypes: PoolInstanceType[]): string[] {
  const valuesOf = (key: string): Set<string | undefined> =>
    new Set(
      poolTypes
        .flatMap((poolType) => poolType.options.map((option) => option.label(stableKey(key))))
        .filter((value) => value && value !== UNKNOWN_LABEL),
    );
  return pool.minValues.filter(({ key, count }) => valuesOf(key).size < count).map(({ key }) => key);
}
