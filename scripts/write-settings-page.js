// Rewrites the tables of docs/settings.md from the schema. The text above them is kept.
import { readFile, writeFile } from "node:fs/promises";
import { envNameOf, flagOf, SETTING_GROUPS } from "#src/config/schema.js";

const page = new URL("../docs/settings.md", import.meta.url);
const marker = "<!-- `npm run docs` writes the rest of this page from src/config/schema.ts. -->";

// Unpadded, so that one setting is one line of a diff.
function table([heading, group]) {
  const rows = Object.entries(group).map(([key, spec]) => {
    const fallback = spec.default === undefined ? "" : `\`${spec.default.replaceAll(",", ", ")}\``;
    const names = [key, flagOf(key), envNameOf(key)].map((name) => `\`${name}\``).join("<br>");
    return `| ${names} | ${fallback} | ${spec.doc}${spec.shared ? " (shared)" : ""} |`;
  });
  const head = ["<!-- prettier-ignore -->", "| Key, flag, variable | Default | Meaning |", "| --- | --- | --- |"];
  return [`## ${heading}`, "", ...head, ...rows, ""].join("\n");
}

const current = await readFile(page, "utf8");
const wanted = [current.split(marker)[0] + marker, "", ...Object.entries(SETTING_GROUPS).map(table)].join("\n");

if (!process.argv.includes("--check")) {
  await writeFile(page, wanted);
} else if (wanted !== current) {
  console.error("docs/settings.md does not match the schema; run `npm run docs`");
  process.exitCode = 1;
}
