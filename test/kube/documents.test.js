// The readers cut a file into pieces, and must give what parsing it whole gives, wherever the cuts fall.
import assert from "node:assert/strict";
import fc from "fast-check";
import { dump } from "js-yaml";
import { JsonDocuments } from "#src/kube/manifests/json-documents.js";
import { YamlDocuments } from "#src/kube/manifests/yaml-documents.js";

const SEEDED = { seed: 20260115, numRuns: 400 };

/** `items` holds what came ahead of its document. */
function read(Reader, text, size) {
  const seen = { items: [], documents: [] };
  const reader = new Reader("f", {
    item: (item) => seen.items.push(item),
    document: (each) => seen.documents.push(each),
  });
  for (let at = 0; at < text.length; at += size) reader.write(text.slice(at, at + size));
  reader.end();
  return seen;
}

describe("JSON in pieces", () => {
  const awkward = fc.string({ unit: fc.constantFrom(...'"\\{}[],\n#é', '"items": [') });
  const items = fc.array(fc.oneof(fc.jsonValue({ maxDepth: 3 }), fc.dictionary(awkward, awkward)));
  const size = fc.integer({ min: 1, max: 40 });

  it("gives the items of a List one by one", () => {
    const property = fc.property(items, awkward, size, fc.constantFrom(0, 2, "\t"), (values, key, step, indent) => {
      const text = JSON.stringify({ [`${key}"items`]: [1], items: values, metadata: { items: [2] } }, null, indent);
      const whole = JSON.parse(text);
      assert.deepEqual(read(JsonDocuments, text, step), { items: whole.items, documents: [{ ...whole, items: [] }] });
    });
    fc.assert(property, SEEDED);
  });

  it("gives an object of very many lists", () => {
    const object = Object.fromEntries(Array.from({ length: 300_000 }, (_, index) => [`key-${index}`, []]));
    assert.equal(Object.keys(read(JsonDocuments, JSON.stringify(object), 1 << 18).documents[0]).length, 300_000);
  });

  it("gives the same items, or the same fault on the same line, in one piece as character by character", () => {
    const outcome = (text, step) => {
      try {
        return read(JsonDocuments, text, step);
      } catch (error) {
        return error.message;
      }
    };
    const nested = fc.nat(110).map((depth) => JSON.parse("[".repeat(depth) + 1 + "]".repeat(depth)));
    const character = fc.constantFrom(...'"\\{}[],\n ', "\\\n");
    const property = fc.property(items, nested, fc.nat(), character, (values, deep, place, added) => {
      const good = JSON.stringify({ items: [...values, { deep }, ...values] }, null, 1);
      const text = good.slice(0, place % good.length) + added + good.slice(place % good.length);
      assert.deepEqual(outcome(text, text.length), outcome(text, 1));
    });
    fc.assert(property, SEEDED);
  });

  it("gives an item of millions of values that comes in one piece", () => {
    const text = JSON.stringify({ items: [Array(5_000_000).fill("")] });
    assert.equal(read(JsonDocuments, text, text.length).items[0].length, 5_000_000);
  });

  it("refuses a List with a character changed exactly when JSON.parse does", () => {
    const character = fc.constantFrom(...'"\\{}[],: x', "");
    const property = fc.property(items, fc.nat(), character, size, (values, place, replacement, step) => {
      const good = JSON.stringify({ items: values, kind: "List" });
      const at = 1 + (place % (good.length - 1));
      const text = good.slice(0, at) + replacement + good.slice(at + 1);
      try {
        JSON.parse(text);
      } catch {
        return assert.throws(() => read(JsonDocuments, text, step), { name: "InputError" });
      }
      assert.equal(read(JsonDocuments, text, step).documents.length, 1);
    });
    fc.assert(property, SEEDED);
  });
});

describe("long YAML in pieces", () => {
  const script = `- not an item\nitems:\n---\n${"echo a && echo b; ".repeat(600)}\n`;
  const objects = Array.from({ length: 250 }, (_, index) => ({ kind: "A", name: `n-${index}`, list: [index], script }));
  const itemsText = dump(objects, { lineWidth: -1 });
  const listOf = (items) => `apiVersion: v1\nitems:\n${items}kind: List\n`;
  const envelope = { apiVersion: "v1", items: null, kind: "List" };
  const forms = {
    "as kubectl prints it": listOf(itemsText),
    "with indented items and CRLF": listOf(itemsText.replace(/^(?=.)/gm, "  ")).replaceAll("\n", "\r\n"),
  };

  for (const [form, text] of Object.entries(forms)) {
    it(`gives the items of a List ${form}`, () => {
      assert.deepEqual(read(YamlDocuments, text, 65_537), { items: objects, documents: [envelope] });
    });
  }

  it("gives the items of any List, whatever their text looks like", () => {
    const words = fc.constantFrom("\n", "\n- ", "\n---\n", "\nitems:\n", "key: ", "# ", " ", "a", '"', "*", "é");
    const text = fc.string({ unit: words, maxLength: 6 });
    const tail = fc.array(fc.oneof(text, fc.dictionary(text, fc.oneof(text, fc.array(text)))), {
      minLength: 40,
      maxLength: 60,
    });
    const padding = "x".repeat(1 << 16);
    const property = fc.property(tail, fc.integer({ min: 1000, max: 1 << 17 }), (values, step) => {
      const fuzzed = values.map((value) => ({ value }));
      const [padded, dumped] = [`- ${padding}\n`, dump(fuzzed, { noRefs: true })];
      const items = [...Array(32).fill(padding), ...fuzzed, padding, ...fuzzed];
      const { items: given, documents } = read(
        YamlDocuments,
        listOf(padded.repeat(32) + dumped + padded + dumped),
        step,
      );
      assert.equal(JSON.stringify([...given, ...(documents[0].items ?? [])]), JSON.stringify(items));
    });
    fc.assert(property, { ...SEEDED, numRuns: 8 });
  });

  it("keeps each List's items with it", () => {
    const order = [];
    const reader = new YamlDocuments("f", {
      item: () => order.at(-1) === "items" || order.push("items"),
      document: ({ kind }) => order.push(kind),
    });
    const text = `kind: First\n---\n${listOf(itemsText)}---\n${listOf(itemsText)}---\nkind: Last\n`;
    for (let at = 0; at < text.length; at += 300_000) reader.write(text.slice(at, at + 300_000));
    reader.end();
    assert.deepEqual(order, ["First", "items", "List", "items", "List", "Last"]);
  });

  it("gives many documents", () => {
    const text = objects.map((object) => dump(object, { lineWidth: -1 })).join("---\n");
    assert.deepEqual(read(YamlDocuments, text, 65_537), { items: [], documents: objects });
  });

  it("lets the last item use an anchor of the first", () => {
    const { items } = read(YamlDocuments, listOf(`- labels: &labels\n    app: web\n${itemsText}- *labels\n`), 65_537);
    assert.deepEqual(items.at(-1), { app: "web" });
  });

  it("reports a late fault by its line in the file", () => {
    const text = listOf(`${itemsText}- a: 1\n  a: 2\n`);
    const line = text.split("\n").indexOf("  a: 2") + 1;
    assert.throws(() => read(YamlDocuments, text, 65_537), {
      message: `f:${line}: not valid YAML: duplicated mapping key`,
    });
  });
});
