import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { useFiles } from "../support/files.js";

const POD = '{"apiVersion":"v1","kind":"Pod","metadata":{"name":"a"},"x":';
const YAML_POD = "apiVersion: v1\nkind: Pod\nmetadata: {name: a}\n";
// Equal labels would be held only once.
const labelled = (_, at) =>
  JSON.stringify({
    apiVersion: "v1",
    kind: "Namespace",
    metadata: { name: `${at}`, labels: { a: at + "€".repeat(1e5) } },
  });

describe("input that would fill the heap", function () {
  this.timeout(120_000);
  const files = useFiles();
  const inputs = {
    "one JSON object of many values": () => `${POD}[${"{},".repeat(2e6)}{}]}`,
    "one YAML object of many values": () => `${YAML_POD}x:\n${"- 1\n".repeat(1e6)}`,
    "one YAML text of many lines": () => `${YAML_POD}x: |\n${" a\n".repeat(2e6)}`,
    "items that wait for their list's kind": () => `{"items":[${`{"a":[${"{},".repeat(999)}{}]},`.repeat(2000)}{}]}`,
    "more objects than can be kept": () => Array.from({ length: 330 }, labelled).join("\n"),
  };
  for (const [input, textOf] of Object.entries(inputs)) {
    it(`is refused with the remedy: ${input}`, async () => {
      const args = ["--max-old-space-size=64", "--max-semi-space-size=4", "bin/drover.js", "plan"];
      await assert.rejects(promisify(execFile)(process.execPath, [...args, files.write("dump", textOf())]), {
        code: 2,
        stderr: /dump(:1)?: needs more memory than the limit of \d+ MiB.*--max-old-space-size=\d+\n$/,
      });
    });
  }
});
