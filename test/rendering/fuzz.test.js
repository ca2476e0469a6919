import assert from "node:assert/strict";
import fc from "fast-check";
import { storedBytes } from "#src/rendering/ignition/contents.js";
import { parseDataUrl } from "#src/rendering/ignition/data-url.js";
import { legacyShape } from "#src/rendering/ignition/version-2.js";
import { ignitionShape } from "#src/rendering/ignition/version-3.js";
import { blame } from "#src/rendering/review/blame.js";
import { diffSpecs } from "#src/rendering/review/diff.js";
import { warningsOf } from "#src/rendering/review/warnings.js";
import {
  attempt,
  config,
  file,
  ignition,
  lettered,
  merged,
  refusal,
  rendered,
  withFiles,
  withUnits,
} from "../support/machine-configs.js";

const PLAUSIBLE = {
  path: ["/a", "/b", "/c", "/d/e"],
  device: ["/dev/a", "/dev/b"],
  source: ["data:,a", "data:;base64,QQ==", "https://example.com/a", ""],
  name: ["core", "a.service", "b.conf"],
  compression: ["", "gzip"],
  hash: [`sha512-${"0".repeat(128)}`],
  filesystem: ["root"],
  contents: ["[Unit]\nA=1\n", ""],
};
const junk = fc.oneof(
  fc.jsonValue({ maxDepth: 1 }),
  fc.constantFrom("__proto__", "/a/../", "data:", "\x1b[2J", -1, 2 ** 53),
);

/** Values of a shape, sparse enough to be valid often, and with junk here and there. */
function valuesOf(shape, name) {
  const fitting = {
    string: () => fc.constantFrom(...(PLAUSIBLE[name] ?? ["a", "b", ""])),
    integer: () => fc.constantFrom(0, 1, 420),
    boolean: () => fc.boolean(),
    list: () => fc.array(valuesOf(shape.item, name), { maxLength: 2 }),
    object() {
      const sometimes = (values) => fc.oneof({ arbitrary: fc.constant(undefined), weight: 2 }, values);
      const fields = shape.fields.map(([key, field]) => [
        key,
        field.required ? valuesOf(field, key) : sometimes(valuesOf(field, key)),
      ]);
      return fc.record(Object.fromEntries(fields));
    },
  }[shape.kind]();
  return fc.oneof({ arbitrary: fitting, weight: 40 }, junk);
}

const specsOf = (shape, ...versions) =>
  fc
    .tuple(valuesOf(shape), fc.constantFrom(...versions))
    .map(([sections, version]) =>
      JSON.parse(JSON.stringify({ config: { ...sections, ignition: { ...sections?.ignition, version } } })),
    );
const anySpec = fc.oneof(
  specsOf(ignitionShape, "3.0.0", "3.2.0", "3.4.0", "3.5.0"),
  specsOf(legacyShape, "2.0.0", "2.1.0", "2.2.0"),
);
const validSpec = anySpec.filter((spec) => attempt(config("a", spec)).config !== undefined);

describe("generated input", () => {
  it("in a data URL decodes to the bytes that were encoded", () => {
    const property = fc.property(
      fc.uint8Array(),
      fc.constantFrom("", "text/plain", "text/plain;charset=utf-8"),
      (array, type) => {
        const bytes = Buffer.from(array);
        assert.deepEqual(storedBytes(`data:${type};base64,${bytes.toString("base64")}`), bytes);
        assert.deepEqual(storedBytes(`data:${type},${bytes.toString("hex").replace(/../g, "%$&")}`), bytes);
      },
    );
    fc.assert(property, { seed: 2, numRuns: 300 });
  });

  it("in a data URL is refused, or decodes as it does for fetch", async () => {
    const pieces = fc.array(
      fc.constantFrom(...',,;=%+/ "#é', "base64", ";base64,", "text/", "a", "QQ==", "QUJD", "%41", "%f"),
      { maxLength: 6 },
    );
    const urls = fc.sample(pieces, { seed: 3, numRuns: 3000 }).map((list) => `data:${list.join("")}`);
    const accepted = urls.filter((url) => !("fault" in parseDataUrl(url)));
    assert.ok(accepted.length > 100 && accepted.length < 2900, `${accepted.length} were accepted`);
    for (const url of new Set(accepted))
      assert.deepEqual(storedBytes(url), Buffer.from(await (await fetch(url)).arrayBuffer()), url);
  });

  it("in Ignition gives a config that can be reviewed, or faults that name it", () => {
    const seen = { rendered: 0, refused: 0 };
    const property = fc.property(anySpec, (spec) => {
      const rendering = attempt(config("a", spec));
      seen[rendering.faults ? "refused" : "rendered"]++;
      for (const { configs, field, message } of rendering.faults ?? warningsOf(rendering)) {
        assert.deepEqual(configs, ["a"]);
        assert.match(`${field}: ${message}`, /^\P{C}+: \P{C}+$/u);
      }
      if (rendering.faults) return;
      assert.ok(blame(rendering.layers).every((entry) => entry.config === "a"));
      assert.ok(diffSpecs({}, rendering.config.spec).every(({ change }) => change === "added"));
    });
    fc.assert(property, { seed: 4, numRuns: 1000 });
    assert.ok(seen.rendered > 100 && seen.refused > 100, JSON.stringify(seen));
  });

  it("renders the same in any order, and is left unchanged", () => {
    const configs = fc.array(validSpec, { minLength: 2, maxLength: 5 }).map((specs) => lettered(...specs));
    const orders = configs.chain((all) =>
      fc.tuple(fc.constant(all), fc.shuffledSubarray(all, { minLength: all.length })),
    );
    const property = fc.property(orders, ([inOrder, shuffled]) => {
      const before = JSON.stringify(inOrder);
      assert.deepEqual(attempt(shuffled), attempt(inOrder));
      assert.equal(JSON.stringify(inOrder), before);
    });
    fc.assert(property, { seed: 5, numRuns: 150 });
  });

  describe("of extreme shape", () => {
    const many = (count, make) => Array.from({ length: count }, (_, index) => make(index));

    it("is read only as deep as Ignition goes", () => {
      const deep = many(100_000, () => 0).reduce((inner) => ({ inner }), {});
      assert.deepEqual(merged(ignition({ deep })).config, { ignition: { version: "3.5.0" } });
    });

    it("may have a path of very many segments beside a link", () => {
      const storage = { files: [file("/a".repeat(600_000))], links: [{ path: "/l", target: "/t" }] };
      assert.equal(merged(ignition({ storage })).config.storage.files.length, 1);
    });

    it("may have very many links in 2.x", () => {
      const links = many(20_000, (index) => ({ filesystem: "root", path: `/${index}/l`, target: "/t" }));
      assert.equal(merged(ignition({ storage: { links } }, "2.2.0")).config.storage.links.length, links.length);
    });

    it("may have a unit of very many lines, or a very long source", () => {
      const rendering = rendered(
        config("a", withUnits({ name: "a.service", contents: "[A]\n#\nB=\\\n\n".repeat(80_000) })),
      );
      assert.match(diffSpecs({}, rendering.config.spec)[0].withheld, /over 100000 lines/);
      for (const source of [
        `data:${";a=b".repeat(300_000)}`,
        `http://[${":".repeat(1_000_000)}`,
        `http://a/${"%".repeat(1_000_000)}`,
      ]) {
        assert.match(refusal(config("a", withFiles({ path: "/a", contents: { source } }))), /contents.source/);
      }
    });
  });
});
