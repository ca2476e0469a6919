import assert from "node:assert/strict";
import fc from "fast-check";
import { load } from "js-yaml";
import { UNWRITABLE, writeGoYaml } from "#src/rendering/go-yaml.js";

const long = "x".repeat(78);

describe("YAML as go-yaml writes it", () => {
  it("sorts keys, and sets a list level with its key", () => {
    assert.equal(writeGoYaml({ b: [{ d: 1, c: [true] }], a: [] }), "a: []\nb:\n- c:\n  - true\n  d: 1\n");
  });

  for (const [text, yaml] of [
    ["a<b&c", "a<b&c"],
    ["<<", "<<"],
    ["2024-02-30", "2024-02-30"],
    ["1e999", "1e999"],
    ...["", "No", "y", "0X1f", "1_000", "1:30", "-.inf", "2024-2-29"].map((word) => [word, `"${word}"`]),
    ...["a: b", "a #b", "- a", "*a", "a:", " a"].map((word) => [word, `'${word}'`]),
    ["'a", "'''a'"],
    ["a\nb\n", "|\n  a\n  b"],
    ["a\n\nb", "|-\n  a\n\n  b"],
    ["\na\n\n", "|2+\n\n  a\n"],
    ["a \nb", '"a \\nb"'],
    ["a\tb\n", '"a\\tb\\n"'],
    ["é🙂", '"é\\U0001F642"'],
    ["\ufeffa", '"\\uFEFF\\x61"'],
    [`${long.slice(1)} b`, `${long.slice(1)} b`],
    [`${long} b`, `${long}\n  b`],
    [`${long}  b`, `${long}  b`],
    [`\t${long}  b`, `"\\t${long}\n  \\ b"`],
  ]) {
    it(`writes ${JSON.stringify(text).replace(/x{70,}/, (run) => `x*${run.length}`)}`, () =>
      assert.equal(writeGoYaml({ k: text }), `k: ${yaml}\n`));
  }

  it("parses back to the same value", () => {
    const piece = fc.oneof(
      fc.constantFrom(
        ..." \n\t\r'\"\\#:-?|>%é🙂\ufeff\0\xa0",
        " ",
        "  ",
        ": ",
        "---",
        "null",
        "true",
        "0x1f",
        "1.5",
        long,
      ),
      fc.string({ unit: "binary", maxLength: 3 }),
    );
    const text = fc
      .array(piece, { maxLength: 12 })
      .map((pieces) => pieces.join(""))
      .filter((value) => !UNWRITABLE.test(value));
    const value = fc.record({
      a: text,
      b: fc.array(fc.record({ c: fc.array(text), d: text, e: fc.integer() }), { maxLength: 2 }),
    });
    fc.assert(
      fc.property(value, (original) =>
        assert.equal(JSON.stringify(load(writeGoYaml(original))), JSON.stringify(original)),
      ),
      { seed: 1, numRuns: 1500 },
    );
  });
});
