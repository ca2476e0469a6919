// Each parser gives a value or a clean refusal, whatever it is fed, and the value agrees with a slower way to get it.
import assert from "node:assert/strict";
import fc from "fast-check";
import { checkObject } from "#src/cluster/cluster.js";
import { formatDuration, parseDuration } from "#src/cluster/duration.js";
import { formatQuantity, isAmount, parseQuantity } from "#src/cluster/quantity.js";
import { nextHit } from "#src/cluster/schedule.js";
import { matchesRequirement, matchesSelector } from "#src/cluster/selector.js";
import { disruptionBudget, node, nodeAffinity, nodePool, pod, requirement, spread } from "../support/objects.js";

const check = (numRuns, ...property) => fc.assert(fc.property(...property), { seed: 20260115, numRuns });
const textOf = (...pieces) => fc.array(fc.constantFrom(...pieces), { maxLength: 8 }).map((parts) => parts.join(""));
const noise = (...pieces) => fc.oneof({ arbitrary: textOf(...pieces), weight: 4 }, fc.string({ unit: "binary" }));

describe("fuzzing", () => {
  it("quantities: any text gives an integer or nothing", () => {
    check(2000, noise(..."0129.+-eEmkMn ", "Ki", "Ei", "99999999999"), (text) => {
      const value = parseQuantity(text, 3);
      assert.ok(value === undefined || Number.isInteger(value));
      assert.equal(isAmount(text), value >= 0);
    });
  });

  it("quantities: all spellings of an amount agree", () => {
    check(500, fc.nat(2 ** 31), (amount) => {
      const spellings = [`${amount}m`, `${amount}000u`, `${amount}e-3`, (amount / 1000).toFixed(3)];
      assert.deepEqual(
        spellings.map((text) => parseQuantity(text, 3)),
        [amount, amount, amount, amount],
      );
      assert.equal(parseQuantity(formatQuantity(amount * 1024)), amount * 1024);
    });
  });

  it("quantities: zeros after the point change nothing, up to and beyond what floating point holds", () => {
    const digits = fc.bigInt(0n, 2n ** 55n).chain((most) => fc.constantFrom(most, most >> 20n, most >> 40n));
    const suffix = fc.constantFrom("", "n", "u", "m", "k", "G", "Ki", "Gi");
    check(2000, digits, suffix, fc.constantFrom(0, 3), (amount, unit, scale) => {
      assert.equal(
        parseQuantity(`${amount}${unit}`, scale),
        parseQuantity(`${amount}.${"0".repeat(25)}${unit}`, scale),
      );
    });
  });

  it("durations: any text gives a finite number or nothing", () => {
    check(2000, noise(..."019.+-hmsnuµd ", "ms", "99999999999"), (text) => {
      const value = parseDuration(text);
      assert.ok(value === undefined || Number.isFinite(value));
    });
  });

  it("durations: two written together are their sum", () => {
    check(500, fc.nat(), fc.nat(), (a, b) => parseDuration(formatDuration(a) + formatDuration(b)) === a + b);
  });

  it("selectors: opposite operators never agree, whatever the key", () => {
    const word = fc.constantFrom("a", "b", "", "7", "-1", "constructor", "__proto__", "toString");
    check(1000, fc.array(fc.tuple(word, word)), word, fc.array(word), (pairs, key, values) => {
      const [labels, plain] = [Object.fromEntries(pairs), new Map(pairs)];
      const meets = (operator) => matchesRequirement(labels, { key, operator, values });
      assert.equal(meets("In"), values.includes(plain.get(key)));
      assert.equal(meets("Exists"), plain.has(key));
      assert.notEqual(meets("In"), meets("NotIn"));
      assert.notEqual(meets("Exists"), meets("DoesNotExist"));
      assert.ok(!(meets("Gt") && meets("Lte")) && !(meets("Lt") && meets("Gte")));
      assert.equal(matchesSelector(labels, { matchLabels: { [key]: "a" } }), plain.get(key) === "a");
    });
  });

  it("cron lines: any text gives a later whole minute or nothing", () => {
    const field = fc.oneof(
      { arbitrary: fc.constantFrom("*", "2", "30", "1-5/2"), weight: 4 },
      noise(..."019*?/,-L#", "mon"),
    );
    const line = fc.oneof(
      fc.array(field, { minLength: 5, maxLength: 6 }).map((fields) => fields.join(" ")),
      fc.string(),
    );
    check(1000, line, fc.nat(), (cron, seconds) => {
      const hit = nextHit(cron, seconds * 1000);
      assert.ok(hit === undefined || (hit > seconds * 1000 && hit % 60_000 === 0));
    });
  });

  it("cron lines: the next hit is the first minute that matches", () => {
    const some = (max) => fc.array(fc.nat(max), { minLength: 1, maxLength: 4 });
    check(100, some(59), some(23), some(6), fc.nat(30_000_000), (minutes, hours, weekdays, start) => {
      const matches = (date) =>
        minutes.includes(date.getUTCMinutes()) &&
        hours.includes(date.getUTCHours()) &&
        weekdays.includes(date.getUTCDay());
      let minute = start + 1;
      while (!matches(new Date(minute * 60_000))) minute++;
      assert.equal(nextHit(`${minutes} ${hours} * * ${weekdays}`, start * 60_000), minute * 60_000);
    });
  });

  it("megabytes of digits are refused", () => {
    const digits = "1".repeat(4 << 20);
    const results = [parseQuantity(digits), parseDuration(`${digits}s`), nextHit(`${digits} * * * *`, 0)];
    assert.deepEqual(results, [undefined, undefined, undefined]);
  });

  it("objects: with any value in any field, one is either kept or listed with that field", () => {
    const options = { ...nodeAffinity([requirement("disk", "In", "ssd")]), ...spread({ app: "web" }, "zone") };
    const objects = [nodePool(), disruptionBudget("web", { app: "web" }), ...node("a", [pod("web", options)])];
    const pathsIn = (value, path) =>
      Object.entries(typeof value === "object" && value ? value : {}).flatMap(([key, member]) => [
        [...path, key],
        ...pathsIn(member, [...path, key]),
      ]);
    const places = objects.flatMap((object) =>
      pathsIn(object, [])
        .filter(([top]) => top !== "kind")
        .map((path) => [JSON.stringify(object), path]),
    );
    check(1500, fc.constantFrom(...places), fc.jsonValue({ maxDepth: 2 }), ([text, path], value) => {
      const object = JSON.parse(text);
      path.slice(0, -1).reduce((parent, key) => (parent[key] ??= {}), object)[path.at(-1)] = value;
      const { object: kept, malformed } = checkObject(object);
      if (kept) assert.deepEqual(checkObject(JSON.parse(JSON.stringify(kept))).malformed, undefined);
      else assert.ok(malformed.message.startsWith(path.join(".")), malformed.message);
    });
  });
});
