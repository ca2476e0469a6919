// The instance types file of Karpenter's KWOK provider.
import * as v from "valibot";
import { resourceList } from "../../cluster/fields.js";
import { InputError } from "../../cluster/input-error.js";
import { describeIssue } from "../../cluster/issues.js";
import { ARCH_LABEL, CAPACITY_TYPE_LABEL, INSTANCE_TYPE_LABEL, OS_LABEL, ZONE_LABEL } from "../../cluster/labels.js";
import { parseResources, type Resources } from "../../cluster/resources.js";
import { sharingParser } from "../../cluster/sharing.js";
import { memo } from "../../collections/memo.js";
import { type Catalogue, type InstanceType, MAX_OFFERINGS, type Offering } from "../catalogue.js";
import { kwokFamily } from "./provider.js";

const FAMILY_LABEL = "karpenter.kwok.sh/instance-family";
const SIZE_LABEL = "karpenter.kwok.sh/instance-size";
const CPU_LABEL = "karpenter.kwok.sh/instance-cpu";
const MEMORY_LABEL = "karpenter.kwok.sh/instance-memory";
const TYPE_KEYS = [INSTANCE_TYPE_LABEL, ARCH_LABEL, FAMILY_LABEL, SIZE_LABEL, CPU_LABEL, MEMORY_LABEL];

const OVERHEAD: Resources = { cpu: 100, memory: 10 * 2 ** 20 };
const DEFAULT_PODS = 110;
const AWS_NAME = /^\w+\.(nano|micro|small|medium|large|\d*xlarge|metal)$/;
const MAX_OFFERINGS_OF_TYPE = 1000;

/** Go matches the names of fields in any letter case. */
function fields<Entries extends v.ObjectEntries>(
  entries: Entries,
): v.GenericSchema<unknown, v.InferOutput<v.ObjectSchema<Entries, undefined>>> {
  const names = new Map(Object.keys(entries).map((name) => [name.toLowerCase(), name]));
  const respell = (given: unknown): unknown => {
    if (typeof given !== "object" || given === null) return given;
    const known: Record<string, unknown> = {};
    for (const key in given) known[names.get(key.toLowerCase()) ?? ""] = (given as Record<string, unknown>)[key];
    return known;
  };
  return v.pipe(v.unknown(), v.transform(respell), v.object(entries));
}

const name = v.pipe(v.string(), v.nonEmpty("must not be empty"));
const names = v.pipe(v.array(name), v.nonEmpty("must not be empty"));

const offeringSchema = fields({
  price: v.pipe(v.number(), v.finite(), v.minValue(0, "must not be negative")),
  requirements: v.nullish(v.array(fields({ key: name, operator: v.nullish(v.literal("In")), values: names })), []),
});

const typeSchema = fields({
  name,
  architecture: name,
  operatingSystems: names,
  resources: v.pipe(
    resourceList,
    v.check((resources) => "cpu" in resources && "memory" in resources, "must state cpu and memory"),
  ),
  offerings: v.nullish(v.array(offeringSchema), []),
});
type KwokType = v.InferOutput<typeof typeSchema>;

type Requirements = KwokType["offerings"][number]["requirements"];
type Labels = Record<string, string>;
type Refuse = (cause: string) => never;
/** By the lists of systems and of requirements, which the types of a file share. */
type KnownChoices = Map<string[], Map<Requirements, Labels[]>>;

const TOO_MANY_OFFERINGS = `offerings: are more than the limit of ${MAX_OFFERINGS_OF_TYPE}`;

function choicesOf(systems: string[], requirements: Requirements, index: number, refuse: Refuse): Labels[] {
  const allowed = new Map([[OS_LABEL, systems], ...requirements.map((r) => [r.key, r.values] as const)]);
  const missing = [ZONE_LABEL, CAPACITY_TYPE_LABEL].find((key) => !allowed.has(key));
  if (missing) refuse(`offerings.${index}.Requirements: must name ${missing}`);
  const count = [...allowed.values()].reduce((product, values) => product * values.length, 1);
  if (count > MAX_OFFERINGS_OF_TYPE) refuse(TOO_MANY_OFFERINGS);

  let choices: Labels[] = [{}];
  for (const [key, values] of allowed) {
    choices = choices.flatMap((labels) => values.map((value) => ({ ...labels, [key]: value })));
  }
  return choices;
}

function offeringsOf(type: KwokType, known: KnownChoices, refuse: Refuse): Offering[] {
  const { operatingSystems } = type;
  const ofSystems = memo(known, operatingSystems, () => new Map<Requirements, Labels[]>());
  const offerings: Offering[] = [];
  type.offerings.forEach(({ price, requirements }, index) => {
    for (const labels of memo(ofSystems, requirements, () =>
      choicesOf(operatingSystems, requirements, index, refuse),
    )) {
      const { [ZONE_LABEL]: zone = "", [CAPACITY_TYPE_LABEL]: capacityType = "" } = labels;
      // KWOK launches an offering whatever its `Available` says.
      offerings.push({ zone, capacityType, price, available: true, labels });
    }
    if (offerings.length > MAX_OFFERINGS_OF_TYPE) refuse(TOO_MANY_OFFERINGS);
  });
  return offerings;
}

function instanceTypeOf(type: KwokType, offerings: Offering[]): InstanceType {
  const { name, architecture, resources } = type;
  const { cpu = "", memory = "" } = resources;
  const capacity = { pods: DEFAULT_PODS, ...parseResources(resources) };
  const allocatable = Object.fromEntries(
    Object.entries(capacity).map(([resource, amount]) => [resource, Math.max(0, amount - (OVERHEAD[resource] ?? 0))]),
  );
  const labels = {
    [INSTANCE_TYPE_LABEL]: name,
    [ARCH_LABEL]: architecture,
    [FAMILY_LABEL]: kwokFamily(name),
    [SIZE_LABEL]: AWS_NAME.exec(name)?.[1] ?? cpu,
    [CPU_LABEL]: cpu,
    [MEMORY_LABEL]: memory,
  };
  return { name, labels, capacity, allocatable, offerings };
}

export function kwokCatalogue(entries: unknown, source: string): Catalogue {
  if (!Array.isArray(entries) || entries.length === 0) {
    throw new InputError(`${source}: must be a JSON array of one or more instance types, as the KWOK provider reads`);
  }
  const types = new Map<string, InstanceType>();
  const parse = sharingParser(typeSchema);
  const choices: KnownChoices = new Map();
  let previous: KwokType | undefined;
  let offeringCount = 0;
  entries.forEach((entry: { name?: unknown } | null, index) => {
    const refuse = (cause: string): never => {
      const title = typeof entry?.name === "string" && entry.name ? entry.name : `number ${index + 1}`;
      throw new InputError(`${source}: instance type ${title}: ${cause}`);
    };
    const result = parse(entry, previous);
    const type = (previous = result.success ? result.output : refuse(describeIssue(result.issues[0])));
    if (types.has(type.name)) refuse("name: is a duplicate");
    const offerings = offeringsOf(type, choices, refuse);
    offeringCount += offerings.length;
    if (offeringCount > MAX_OFFERINGS) refuse(`offerings: bring the file past the limit of ${MAX_OFFERINGS}`);
    types.set(type.name, instanceTypeOf(type, offerings));
  });
  const offered = [...choices.values()].flatMap((ofSystems) => [...ofSystems.values()].flat());
  const labelKeys = new Set([...TYPE_KEYS, OS_LABEL, ZONE_LABEL, CAPACITY_TYPE_LABEL, ...offered.flatMap(Object.keys)]);
  return { source, types: [...types.values()], labelKeys: [...labelKeys] };
}
