import js from "@eslint/js";
import { defineConfig, globalIgnores } from "eslint/config";
import globals from "globals";
import typescript from "typescript-eslint";

// Imports point one way: a folder of src/ may import only the folders listed for it.
const foundations = ["cluster", "catalogue", "scheduling"];
const decisions = [...foundations, "marking", "rendering", "consolidation"];
const plumbing = ["actors", "kube", "config"];
const mayImport = {
  cluster: [],
  catalogue: ["cluster", "kube"],
  scheduling: ["cluster", "catalogue"],
  config: ["cluster", "consolidation", "actors", "kube"],
  kube: ["cluster"],
  actors: [],
  marking: ["cluster", ...plumbing],
  rendering: ["cluster", ...plumbing],
  consolidation: [...foundations, "marking"],
  disruption: [...decisions, ...plumbing],
  watcher: [...decisions, ...plumbing, "disruption"],
  pass: [...decisions, ...plumbing, "disruption", "watcher"],
  http: [...decisions, ...plumbing, "disruption", "watcher", "pass"],
  sandbox: [...decisions, ...plumbing],
};
const folders = [...Object.keys(mayImport), "cli", "workers"];

const layering = Object.entries(mayImport).map(([folder, allowed]) => {
  const forbidden = folders.filter((other) => other !== folder && !allowed.includes(other));
  const pattern = {
    regex: `^(\\.\\./)+(${forbidden.join("|")})/`,
    message: `src/${folder} may import only: ${allowed.join(", ") || "itself"}.`,
  };
  return {
    files: [`src/${folder}/**/*.{ts,tsx}`],
    rules: { "no-restricted-imports": ["error", { patterns: [pattern] }] },
  };
});

export default defineConfig(
  globalIgnores(["dist/", ".tools/", ".sandbox/"]),
  js.configs.recommended,
  { languageOptions: { globals: globals.node }, rules: { eqeqeq: "error", "prefer-const": "error" } },
  { files: ["test/**"], languageOptions: { globals: globals.mocha } },
  {
    files: ["**/*.{ts,tsx}"],
    extends: [typescript.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      "@typescript-eslint/explicit-function-return-type": ["error", { allowExpressions: true }],
      "@typescript-eslint/switch-exhaustiveness-check": ["error", { considerDefaultExhaustiveForUnions: true }],
    },
  },
  layering,
);
