import assert from "node:assert/strict";
import fc from "fast-check";
import { awsCatalogue } from "#src/catalogue/aws/catalogue.js";
import { parseMetrics } from "#src/catalogue/aws/metrics.js";
import { parseKwokCatalogue } from "#src/catalogue/sources/kwok-file.js";
import { samplesOf } from "#src/catalogue/metrics-text.js";
import { metricsText } from "../support/aws.js";
import { CAPACITY_TYPE, requirement, ZONE } from "../support/objects.js";

const check = (numRuns, ...property) => fc.assert(fc.property(...property), { seed: 20260115, numRuns });
const refusal = (message) => ({ name: "InputError", message });

/** Undefined after a refusal that names the source. Any other error fails the test. */
function unlessRefused(read) {
  try {
    return read();
  } catch (error) {
    if (error.name !== "InputError" || !error.message.startsWith("source:")) throw error;
  }
}

function assertUsable({ types }) {
  for (const { capacity, allocatable, offerings } of types) {
    const amounts = [...Object.values(capacity), ...Object.values(allocatable), ...offerings.map(({ price }) => price)];
    for (const amount of amounts) assert.ok(Number.isFinite(amount) && amount >= 0, String(amount));
  }
}

describe("metrics text", () => {
  const read = (text) => [...samplesOf(text, ["m"], "source")];

  it("gives back any labels and value that were written", () => {
    const labels = fc.dictionary(
      fc.stringMatching(/^[a-z_]\w{0,5}$/),
      fc.string({ unit: fc.constantFrom(...'a"\\\n{},= n#é') }),
    );
    check(
      500,
      labels,
      fc.double({ noNaN: true, noDefaultInfinity: true }),
      fc.constantFrom("", " 1700000000000", "\r"),
      (written, value, ending) => {
        const pairs = Object.entries(written).map(([name, text]) => `${name}=${JSON.stringify(text)}`);
        const [sample] = read(`# m 1\nm_other 2\nm{${pairs}} ${value}${ending}\n`);
        assert.deepEqual(sample, { metric: "m", labels: new Map(Object.entries(written)), value: value + 0, line: 3 });
      },
    );
  });

  it("with any damage gives usable prices, none, or a refusal", () => {
    const whole = metricsText({ "m5.large": [2, 8, 0.096] }, { zones: ["a"] });
    const pieces = fc.constantFrom(...'"\\{},= \n-.e9', "", "NaN", "+Inf", "e999", "__proto__");
    const outcomes = new Set();
    check(
      2000,
      fc.array(fc.tuple(fc.nat(whole.length), fc.nat(3), pieces), { minLength: 1, maxLength: 3 }),
      (edits) => {
        const text = edits.reduce((text, [at, cut, piece]) => text.slice(0, at) + piece + text.slice(at + cut), whole);
        const list = unlessRefused(() => parseMetrics(text, "source"));
        if (list) assertUsable(awsCatalogue(list, "source"));
        outcomes.add(Boolean(list));
      },
    );
    assert.equal(outcomes.size, 2);
  });

  it("is refused by line, also where a line is very long", () => {
    assert.throws(() => read('\r\nm{a="1"} 0,096\r\n'), refusal(/^source:2: m: must end in a number/));
    assert.throws(() => read(`m{${" ".repeat(4 << 20)}} 1`), refusal(/^source:1: m: is longer than the limit/));
  });
});

describe("a KWOK catalogue", () => {
  const offering = {
    Price: 0.1,
    Available: false,
    Requirements: [requirement(ZONE, "In", "a", "b"), requirement(CAPACITY_TYPE, "In", "spot")],
  };
  const type = {
    name: "m6g.large",
    architecture: "arm64",
    operatingSystems: ["linux"],
    resources: { cpu: "2", memory: "1Gi" },
    offerings: [offering],
  };
  const read = (...types) => parseKwokCatalogue(JSON.stringify(types), "source");

  it("is read as the provider reads it", () => {
    const [{ allocatable, labels, offerings }] = read(type).types;
    assert.deepEqual(allocatable, { cpu: 1900, memory: 1014 * 2 ** 20, pods: 110 });
    assert.equal(labels["karpenter.kwok.sh/instance-family"], "m6g");
    assert.deepEqual(
      offerings.map(({ zone, price, available }) => [zone, price, available]),
      [
        ["a", 0.1, true],
        ["b", 0.1, true],
      ],
    );
  });

  it("gives each type its own offerings, however like the last type's they are", () => {
    const elsewhere = { ...offering, Requirements: [requirement(ZONE, "In", "a", "c"), offering.Requirements[1]] };
    const changes = [{}, { operatingSystems: ["windows"] }, {}, { offerings: [elsewhere, { ...offering, Price: 2 }] }];
    const types = changes.map((change, index) => ({ ...type, ...change, name: `type-${index}` }));
    assert.deepEqual(
      read(...types).types,
      types.map((each) => read(each).types[0]),
    );
  });

  it("is refused with the type and the field", () => {
    assert.throws(() => read(type, type), refusal(/^source: instance type m6g.large: name: is a duplicate/));
    assert.throws(
      () => read({ ...type, resources: { cpu: "2 cores" } }),
      refusal(/m6g.large: resources.cpu: "2 cores"/),
    );
    assert.throws(() => read({ ...type, offerings: [{ price: 1 }] }), refusal(/offerings.0.Requirements: must name/));
  });

  it("with any value in any field gives usable prices or a refusal", () => {
    const pathsIn = (value) =>
      Object.entries(typeof value === "object" ? value : {}).flatMap(([key, member]) => [
        [key],
        ...pathsIn(member).map((path) => [key, ...path]),
      ]);
    check(1000, fc.constantFrom(...pathsIn([type])), fc.jsonValue({ maxDepth: 2 }), (path, value) => {
      const types = structuredClone([type]);
      path.slice(0, -1).reduce((parent, key) => parent[key], types)[path.at(-1)] = value;
      const catalogue = unlessRefused(() => read(...types));
      if (catalogue) assertUsable(catalogue);
    });
  });
});
