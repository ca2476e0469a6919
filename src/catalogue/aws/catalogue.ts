import { CAPACITY_TYPE_LABEL, INSTANCE_TYPE_LABEL, REGION_LABEL, ZONE_LABEL } from "../../cluster/labels.js";
import type { Node } from "../../cluster/node.js";
import type { Catalogue, InstanceType, Offering } from "../catalogue.js";
import { devicesOf } from "./devices.js";
import { TYPE_LABEL_KEYS, typeLabels } from "./labels.js";
import { estimatorFor, seenTypes } from "./live-nodes.js";
import type { ListedType } from "./price-list.js";
import { parseTypeName } from "./type-name.js";

const ZONE_ID_LABEL = "topology.k8s.aws/zone-id";
/** The EBS driver puts this on every node, and pins its volumes by it. */
const EBS_ZONE_LABEL = "topology.ebs.csi.aws.com/zone";
/** The start of a zone's name, also that of a local zone such as `us-west-2-lax-1a`. */
const REGION = /^[a-z-]+\d+/;

/** Zone IDs differ between accounts, so only nodes can tell them. Unless they tell all, none is used. */
function zoneIdsOf(list: ListedType[], nodes: Node[]): Map<string | undefined, string | undefined> | undefined {
  const labelled = nodes.map(({ metadata }) => metadata.labels ?? {}).filter((labels) => labels[ZONE_ID_LABEL]);
  const ids = new Map(labelled.map((labels) => [labels[ZONE_LABEL], labels[ZONE_ID_LABEL]]));
  const complete = list.every(({ offerings }) => offerings.every(({ zone, available }) => !available || ids.has(zone)));
  return complete ? ids : undefined;
}

/** The price list, completed with labels and room: from the live nodes of a type, else from its name and size. */
export function awsCatalogue(list: ListedType[], source: string, nodes: Node[] = []): Catalogue {
  const seen = seenTypes(nodes);
  const estimate = estimatorFor(list, seen);
  const zoneIds = zoneIdsOf(list, nodes);

  const offeringsOf = ({ offerings }: ListedType, launchable: boolean): Offering[] =>
    offerings.map(({ zone, capacityType, price, available }) => {
      const zoneId = zoneIds?.get(zone);
      const labels = {
        [ZONE_LABEL]: zone,
        [EBS_ZONE_LABEL]: zone,
        [CAPACITY_TYPE_LABEL]: capacityType,
        [REGION_LABEL]: REGION.exec(zone)?.[0] ?? zone,
        ...(zoneId && { [ZONE_ID_LABEL]: zoneId }),
      };
      return { zone, capacityType, price, available: available && launchable, labels };
    });

  // A type that we cannot describe is never launched, but still prices its nodes.
  const instanceTypeOf = (type: ListedType): InstanceType => {
    const name = parseTypeName(type.name);
    if (!name || name.category === "mac") {
      const labels = { [INSTANCE_TYPE_LABEL]: type.name };
      return { name: type.name, labels, capacity: {}, allocatable: {}, offerings: offeringsOf(type, false) };
    }
    const live = seen.get(type.name);
    const found = devicesOf(name, type.cpus);
    const devices = typeof found === "string" ? undefined : found;
    const extended = !live && devices?.resource && devices.count > 0 ? { [devices.resource]: devices.count } : {};
    const { capacity, allocatable } = live ?? estimate(type, name);
    const labels = typeLabels(type, name, devices);
    for (const key of TYPE_LABEL_KEYS) if (live?.labels[key] !== undefined) labels[key] = live.labels[key];
    return {
      name: type.name,
      labels,
      capacity: { ...capacity, ...extended },
      allocatable: { ...allocatable, ...extended },
      offerings: offeringsOf(type, found !== "unknown" || live !== undefined),
    };
  };

  const offeringKeys = [
    ZONE_LABEL,
    EBS_ZONE_LABEL,
    CAPACITY_TYPE_LABEL,
    REGION_LABEL,
    ...(zoneIds ? [ZONE_ID_LABEL] : []),
  ];
  return { source, types: list.map(instanceTypeOf), labelKeys: [...TYPE_LABEL_KEYS, ...offeringKeys] };
}
