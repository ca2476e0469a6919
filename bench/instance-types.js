// An invented catalogue, in the format of Karpenter's KWOK provider, about as large as a cloud region's.
export const ZONES = ["zone-a", "zone-b", "zone-c"];

const CLASSES = [
  { name: "compute", gibPerCpu: 2, perCpu: 0.04 },
  { name: "general", gibPerCpu: 4, perCpu: 0.046 },
  { name: "memory", gibPerCpu: 8, perCpu: 0.06 },
];
const CHIPS = [
  { name: "x", architecture: "amd64", factor: 1 },
  { name: "y", architecture: "amd64", factor: 0.92 },
  { name: "z", architecture: "arm64", factor: 0.82 },
];
const GENERATIONS = [1, 2, 3, 4];
const CPUS = [2, 4, 8, 16, 32, 48, 64];

function offering(capacityType, zone, price) {
  const Requirements = [
    { key: "karpenter.sh/capacity-type", operator: "In", values: [capacityType] },
    { key: "topology.kubernetes.io/zone", operator: "In", values: [zone] },
  ];
  return { Price: Number(price.toFixed(5)), Available: true, Requirements };
}

export function inventInstanceTypes(random) {
  const families = CLASSES.flatMap((kind) => CHIPS.flatMap((chip) => GENERATIONS.map((age) => ({ kind, chip, age }))));
  return families.flatMap(({ kind, chip, age }) =>
    CPUS.map((cpus) => {
      const price = cpus * kind.perCpu * chip.factor * 1.04 ** age;
      const memory = Math.floor(cpus * kind.gibPerCpu * 1024 * 0.93 - 500);
      return {
        name: `${kind.name}${age}${chip.name}-${cpus}`,
        architecture: chip.architecture,
        operatingSystems: ["linux"],
        resources: { cpu: String(cpus), memory: `${memory}Mi`, pods: String(Math.min(250, cpus * 15)) },
        offerings: ZONES.flatMap((zone) => [
          offering("on-demand", zone, price),
          offering("spot", zone, price * (0.3 + random() * 0.2)),
        ]),
      };
    }),
  );
}
