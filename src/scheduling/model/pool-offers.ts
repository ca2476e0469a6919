// What each NodePool could launch: the offerings of its node class that meet its requirements.
import type { Catalogue, Offering } from "../../catalogue/catalogue.js";
import { type ClassCatalogue, classCataloguesOf, type ClassType } from "../../catalogue/class-catalogue.js";
import type { ClassLabels } from "../../catalogue/class-labels.js";
import { isUndescribed } from "../../catalogue/class-room.js";
import { labelChoices } from "../../catalogue/label-choices.js";
import type { ClassInput } from "../../catalogue/node-classes.js";
import { UNKNOWN_LABEL } from "../../catalogue/provider.js";
import { findCondition } from "../../cluster/conditions.js";
import { HOSTNAME_LABEL, INITIALIZED_LABEL, NODE_POOL_LABEL, REGISTERED_LABEL } from "../../cluster/labels.js";
import type { NodePool } from "../../cluster/node-pool.js";
import type { Taint } from "../../cluster/node.js";
import { parseResources, type Resources } from "../../cluster/resources.js";
import { ownLabel, type Requirement, selectorRequirements } from "../../cluster/selector.js";
import { itemAt } from "../../collections/item-at.js";
import { memo } from "../../collections/memo.js";
import { compareText } from "../../collections/order.js";
import { type Bitset, has, nextMember, union } from "./bitset.js";
import { type LabelSet, LabelSets, NAME_FIELD, stableKey } from "./label-sets.js";

type Labels = Record<string, string>;

const NOT_LAUNCHED = "a node that is not launched yet";
const NO_KEYS: string[] = [];

/** What a new node has besides the labels of its type and offering. Many offers share one. */
export interface NodeTemplate {
  readonly taints: Taint[];
  /** The values chosen for the pool's own requirement keys. */
  readonly chosen: Labels;
  /** Those, and all else that the pool adds. */
  readonly poolLabels: Labels;
  readonly classLabels: ClassLabels;
  /** Those that some pod cares about. */
  readonly namedKeys: string[];
}

/** The labels and taints of one node that a pool could launch. */
export class Offer implements LabelSet {
  constructor(
    readonly type: ClassType,
    readonly offering: Offering,
    readonly template: NodeTemplate,
  ) {}

  get taints(): Taint[] {
    return this.template.taints;
  }

  get chosen(): Labels {
    return this.template.chosen;
  }

  get poolLabels(): Labels {
    return this.template.poolLabels;
  }

  /** All that the node would have, but its hostname. One that is unknown is there if a pod cares about it. */
  get labels(): Labels {
    const { classLabels, namedKeys } = this.template;
    const unknown = namedKeys.filter((key) => classLabels.isUnknown(key)).map((key) => [key, UNKNOWN_LABEL] as const);
    const ofClass = Object.fromEntries([...unknown, ...classLabels.of(this.offering)]);
    return Object.assign(ofClass, this.poolLabels, this.type.labels, this.offering.labels);
  }

  /** `UNKNOWN_LABEL` where the catalogue cannot answer. */
  label(key: string): string | undefined {
    if (key === HOSTNAME_LABEL || key === NAME_FIELD) return NOT_LAUNCHED;
    return (
      ownLabel(this.offering.labels, key) ??
      ownLabel(this.type.labels, key) ??
      ownLabel(this.template.poolLabels, key) ??
      this.template.classLabels.label(key, this.offering)
    );
  }
}

/** What a pool could launch, before it is known which daemons would run there. */
export interface PoolOffers {
  readonly name: string;
  readonly taints: Taint[];
  /** The pool's own, and one for each reservation. */
  readonly limits: Resources;
  /** Those of the limits against which the nodes of every pool count. */
  readonly reservations: Set<string>;
  readonly minValues: { key: string; count: number }[];
  /** Cheapest first, and without the pool's labels. It can launch each with any of the `templates`. */
  readonly offers: Offer[];
  readonly templates: NodeTemplate[];
  /** Those that are left out only for what is not known of them, with the pool's keys that they cannot answer for. */
  readonly doubtful: { offer: Offer; keys: string[] }[];
  /** Those keys, where they leave the pool with no offer at all. */
  readonly unknownLabels: string[];
  readonly zonesUnknown: boolean;
  /** Those that it would have, were they available. Only an explanation asks, so they are not kept. */
  unavailable(): Offer[];
}

/** A pool as it is kept in Git has no status, and is taken to be ready. */
export function canLaunch(pool: NodePool): boolean {
  const ready = !pool.status?.conditions || findCondition(pool, "Ready")?.status === "True";
  return ready && pool.spec.replicas === undefined && !pool.metadata.deletionTimestamp;
}

function standardLabels({ metadata, spec }: NodePool): Labels {
  const { group, kind, name } = spec.template.spec.nodeClassRef ?? {};
  return {
    ...(group && kind && name && { [`${group}/${kind.toLowerCase()}`]: name }),
    [NODE_POOL_LABEL]: metadata.name,
    [REGISTERED_LABEL]: "true",
    [INITIALIZED_LABEL]: "true",
  };
}

/** Named so that it reads well after "would exceed its limit on". */
function reservationOf({ name }: ClassType, { zone }: Offering): string {
  return `reserved ${name} in ${zone}`;
}

/** The offers of one class before a pool adds its labels, cheapest first. */
class ClassOffers {
  readonly offers: Offer[];
  private readonly labelSets: LabelSets;
  private readonly labels: ClassLabels;

  constructor({ types, labels }: ClassCatalogue, areAvailable = true) {
    const template = { taints: [], chosen: {}, poolLabels: {}, classLabels: labels, namedKeys: [] };
    const offerOf = (type: ClassType, offering: Offering): Offer => {
      if (offering.capacityType !== "reserved") return new Offer(type, offering, template);
      // Karpenter tells that a reservation has room, and not how much. So a plan takes one node of it, by a limit.
      return new Offer(
        { ...type, capacity: { ...type.capacity, [reservationOf(type, offering)]: 1 } },
        offering,
        template,
      );
    };
    this.offers = types
      .flatMap((type) =>
        type.offerings.filter(({ available }) => available === areAvailable).map((offering) => offerOf(type, offering)),
      )
      .sort((a, b) => a.offering.price - b.offering.price);
    this.labelSets = new LabelSets(this.offers);
    this.labels = labels;
  }

  unknownFor(key: string): Bitset {
    if (this.labels.isOfAnotherCloud(key)) return this.labelSets.all;
    return this.labelSets.inDomain(key, this.labelSets.column(key).unknown);
  }

  /** Those that meet the requirements, or might. */
  possibleFor(requirements: Requirement[]): Bitset {
    const { labelSets } = this;
    const possible = (requirement: Requirement): Bitset =>
      labelSets.cached(`possible ${JSON.stringify(requirement)}`, () =>
        union(labelSets.matching(requirement), this.unknownFor(requirement.key)),
      );
    return labelSets.common(requirements.map(possible));
  }
}

function withoutOffers({ metadata, spec }: NodePool): PoolOffers {
  const { taints = [], requirements = [] } = spec.template.spec;
  return {
    name: metadata.name,
    taints,
    limits: parseResources(spec.limits),
    reservations: new Set(),
    minValues: requirements.flatMap(({ key, minValues }) => (minValues ? [{ key, count: minValues }] : [])),
    offers: [],
    templates: [],
    doubtful: [],
    unknownLabels: [],
    zonesUnknown: false,
    unavailable: () => [],
  };
}

function offersOf(
  nodePool: NodePool,
  { labels: classLabels, zonesUnknown }: ClassCatalogue,
  ofClass: ClassOffers,
  named: Map<string, Set<string>>,
): PoolOffers {
  const pool = withoutOffers(nodePool);
  const { metadata, spec } = nodePool.spec.template;
  const standard = standardLabels(nodePool);
  const requirements = [...selectorRequirements(metadata?.labels), ...(spec.requirements ?? [])]
    .map((requirement) => ({ ...requirement, key: stableKey(requirement.key) }))
    .filter(({ key }) => !Object.hasOwn(standard, key));
  const selecting = requirements.filter(({ key }) => !classLabels.isPoolsOwn(key));
  const own = requirements.filter(({ key }) => classLabels.isPoolsOwn(key));
  const namedKeys = [...named.keys()];
  const templates = labelChoices(own, named).map((chosen): NodeTemplate => {
    return { taints: pool.taints, chosen, poolLabels: { ...chosen, ...standard }, classLabels, namedKeys };
  });

  const possible = ofClass.possibleFor(selecting);
  const unknowns = [...new Set(selecting.map(({ key }) => key))]
    .map((key) => ({ key, offers: ofClass.unknownFor(key) }))
    .filter(({ offers }) => offers.some((bits) => bits !== 0));
  const keysUnknownAt = (index: number): string[] =>
    unknowns.filter(({ offers }) => has(offers, index)).map(({ key }) => key);
  // A claim for a reservation names one type, which is too few.
  const takesReservations = pool.minValues.every(({ count }) => count <= 1);
  pool.templates.push(...templates);
  // Requirements on the pool's own labels that contradict each other leave no template, and so no offer.
  const first = templates.length > 0 ? nextMember(possible, 0) : -1;
  for (let index = first; index >= 0; index = nextMember(possible, index + 1)) {
    const offer = itemAt(ofClass.offers, index);
    const { type, offering } = offer;
    const isReserved = offering.capacityType === "reserved";
    if (isReserved && !takesReservations) continue;
    const keys = unknowns.length === 0 ? NO_KEYS : keysUnknownAt(index);
    if (keys.length > 0 || zonesUnknown || isUndescribed(type)) {
      for (const template of templates) pool.doubtful.push({ offer: new Offer(type, offering, template), keys });
      continue;
    }
    pool.offers.push(offer);
    if (isReserved) {
      pool.limits[reservationOf(type, offering)] = 1;
      pool.reservations.add(reservationOf(type, offering));
    }
  }
  if (pool.offers.length > 0) {
    // Every list has a few odd types of unknown size, which would otherwise be blamed for each node that stays.
    return { ...pool, doubtful: pool.doubtful.filter(({ offer }) => !isUndescribed(offer.type)) };
  }
  return { ...pool, zonesUnknown, unknownLabels: [...new Set(pool.doubtful.flatMap(({ keys }) => keys))] };
}

/**
 * The pools that can launch, in the order in which a pod tries them.
 * `named` holds, for each label key that some pod cares about, the values that pods name.
 */
export function poolOffersOf(
  cluster: ClassInput,
  catalogue: Catalogue | undefined,
  named: Map<string, Set<string>>,
): PoolOffers[] {
  const pools = cluster.nodePools
    .filter(canLaunch)
    .sort((a, b) => (b.spec.weight ?? 0) - (a.spec.weight ?? 0) || compareText(b.metadata.name, a.metadata.name));
  if (!catalogue) return pools.map(withoutOffers);
  const catalogueOf = classCataloguesOf(catalogue, cluster);
  const known = new Map<ClassCatalogue, ClassOffers>();
  return pools.map((pool) => {
    const ofClass = catalogueOf(pool);
    const available = memo(known, ofClass, () => new ClassOffers(ofClass));
    const unavailable = (): Offer[] => {
      const { offers, templates } = offersOf(pool, ofClass, new ClassOffers(ofClass, false), named);
      return offers.flatMap(({ type, offering }) => templates.map((template) => new Offer(type, offering, template)));
    };
    return { ...offersOf(pool, ofClass, available, named), unavailable };
  });
}
