// The labels that the AWS provider gives a node, as far as they follow from a type's name and size.
import { ARCH_LABEL, INSTANCE_TYPE_LABEL, OS_LABEL } from "../../cluster/labels.js";
import type { Devices } from "./devices.js";
import type { ListedType } from "./price-list.js";
import type { TypeName } from "./type-name.js";

const PREFIX = "karpenter.k8s.aws/instance-";

const DEVICE_FACTS = ["gpu", "accelerator"].flatMap((kind) =>
  ["name", "manufacturer", "count"].map((fact) => `${kind}-${fact}`),
);
const FACTS = [
  "category",
  "generation",
  "family",
  "size",
  "cpu",
  "memory",
  "capability-flex",
  "cpu-manufacturer",
  "hypervisor",
];
export const TYPE_LABEL_KEYS = [
  INSTANCE_TYPE_LABEL,
  ARCH_LABEL,
  OS_LABEL,
  ...[...FACTS, ...DEVICE_FACTS].map((fact) => PREFIX + fact),
];

/** Families on AMD processors whose names do not say so. */
const AMD_FAMILIES = new Set("f2 g5 g6 g6e g6f gr6 gr6f inf2 p5 p5e".split(" "));
const XEN_FAMILIES = new Set("c1 c3 c4 d2 f1 g3 g3s h1 i2 i3 m1 m2 m3 m4 p2 p3 r3 r4 t1 t2 x1 x1e".split(" "));

export function isGraviton({ family, traits }: TypeName): boolean {
  return family === "a1" || traits.startsWith("g");
}

function cpuManufacturer(name: TypeName): string {
  if (isGraviton(name)) return "aws";
  return AMD_FAMILIES.has(name.family) || name.traits.startsWith("a") ? "amd" : "intel";
}

export function typeLabels(type: ListedType, name: TypeName, devices: Devices | undefined): Record<string, string> {
  const { family, size, category, generation } = name;
  const facts = {
    category,
    generation,
    family,
    size,
    cpu: type.cpus,
    memory: Math.floor(type.memoryBytes / 2 ** 20),
    "capability-flex": family.includes("-flex"),
    "cpu-manufacturer": cpuManufacturer(name),
    hypervisor: size.startsWith("metal") ? "" : XEN_FAMILIES.has(family) ? "xen" : "nitro",
    ...(devices && {
      [`${devices.kind}-name`]: devices.model,
      [`${devices.kind}-manufacturer`]: devices.manufacturer,
      [`${devices.kind}-count`]: devices.count,
    }),
  };
  return {
    [INSTANCE_TYPE_LABEL]: type.name,
    [ARCH_LABEL]: isGraviton(name) ? "arm64" : "amd64",
    [OS_LABEL]: "linux",
    ...Object.fromEntries(Object.entries(facts).map(([fact, value]) => [PREFIX + fact, String(value)])),
  };
}
