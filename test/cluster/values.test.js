import assert from "node:assert/strict";
import { formatDuration, parseDuration } from "#src/cluster/duration.js";
import { isTime } from "#src/cluster/fields.js";
import { formatQuantity, parseQuantity } from "#src/cluster/quantity.js";
import { formatResources, parseResources } from "#src/cluster/resources.js";
import { matchesRequirement, matchesSelector } from "#src/cluster/selector.js";

const each = (parse, texts) => Object.fromEntries(texts.map((text) => [text, parse(text)]));
const readable = (parse, texts) => texts.filter((text) => parse(text) !== undefined);

describe("quantities", () => {
  it("have decimal, binary and exponent suffixes", () => {
    const expected = { 5: 5, "1k": 1e3, "1Ki": 1024, "1.5Gi": 1.5 * 2 ** 30, "129e6": 129e6, "1E3": 1e3, "1E": 1e18 };
    assert.deepEqual(each(parseQuantity, Object.keys(expected)), expected);
  });

  it("round away from zero, without the error of floating point", () => {
    const expected = { "100m": 100, 0.1: 100, 1.1: 1100, ".5": 500, "2.": 2000, "1n": 1, "-0.0001": -1, "+1": 1000 };
    assert.deepEqual(
      each((text) => parseQuantity(text, 3), Object.keys(expected)),
      expected,
    );
  });

  it("are refused in the spellings that the API server refuses", () => {
    const texts = ["", " 1", "1 Gi", "1GB", "1gi", "1K", "1,5", "Gi", "1e", "1e3m", "0x10", "NaN", "9".repeat(65)];
    assert.deepEqual(readable(parseQuantity, texts), []);
  });

  it("are written with the largest suffix that loses nothing", () => {
    assert.deepEqual([0, 1000, 1536, 2048, 3 * 2 ** 30].map(formatQuantity), ["0", "1000", "1536", "2Ki", "3Gi"]);
  });

  it("count cpu in millicores and all else in units, also where the text is the same", () => {
    const resources = parseResources({ cpu: "2", pods: "2", memory: "1Mi" });
    assert.deepEqual(resources, { cpu: 2000, pods: 2, memory: 2 ** 20 });
    assert.deepEqual(formatResources({ ...resources, cpu: 2500 }), { cpu: "2500m", pods: "2", memory: "1Mi" });
  });
});

describe("durations", () => {
  it("follow Go's grammar", () => {
    const expected = { 0: 0, "1h30m": 54e5, "1.5h": 54e5, "30m1h": 54e5, "-2s": -2e3, "1000µs": 1, ".5s": 500 };
    assert.deepEqual(each(parseDuration, Object.keys(expected)), expected);
  });

  it("are refused without a unit, with days, or beyond 292 years", () => {
    const texts = ["", "-", "5", "1d", "1h 30m", "1h junk", "1,5h", "1H", "h", ".s", "1h-5m", "2562048h"];
    assert.deepEqual(readable(parseDuration, texts), []);
  });

  it("are written in the fewest parts", () => {
    assert.deepEqual([0, 90_000, 3_600_001].map(formatDuration), ["0s", "1m30s", "1h1ms"]);
  });
});

describe("times", () => {
  it("need a zone and a day that exists", () => {
    const good = ["2026-01-15T12:00:00Z", "2024-02-29T23:59:59.5-08:00", "2026-01-31T00:00:00+14:00"];
    const bad = ["2026-01-15", "2026-01-15T12:00:00", "2026-02-30T00:00:00Z", "2026-13-01T00:00:00Z", "yesterday"];
    assert.deepEqual([...good, ...bad].filter(isTime), good);
  });
});

describe("selectors", () => {
  const operatorsMet = (labels, value) =>
    ["In", "NotIn", "Exists", "DoesNotExist", "Gt", "Gte", "Lt", "Lte"].filter((operator) =>
      matchesRequirement(labels, { key: "size", operator, values: [value] }),
    );

  it("compare integers as numbers, and nothing else at all", () => {
    assert.deepEqual(operatorsMet({ size: "10" }, "9"), ["NotIn", "Exists", "Gt", "Gte"]);
    assert.deepEqual(operatorsMet({ size: "9" }, "9"), ["In", "Exists", "Gte", "Lte"]);
    assert.deepEqual(operatorsMet({ size: "2030m" }, "9"), ["NotIn", "Exists"]);
    assert.deepEqual(operatorsMet({ size: "" }, "9"), ["NotIn", "Exists"]);
  });

  it("let a missing label pass only NotIn and DoesNotExist", () => {
    assert.deepEqual(operatorsMet({}, "9"), ["NotIn", "DoesNotExist"]);
  });

  it("match everything when empty, and nothing when missing", () => {
    assert.equal(matchesSelector(undefined, {}), true);
    assert.equal(matchesSelector({ app: "web" }, undefined), false);
  });
});
