#!/usr/bin/env node
const { statSync } = process.getBuiltinModule("node:fs");
const inDist = (path) => new URL(`../dist/${path}`, import.meta.url);
const builtAt = (url) => statSync(url, { throwIfNoEntry: false })?.mtimeMs ?? 0;

// The bundle starts in half the time (scripts/bundle-plan.js). A bare `tsc` in a checkout leaves it behind.
const bundle = inDist("src/cli/main.bundle.js");
const quick = ["plan", "explain"].includes(process.argv[2]) && builtAt(bundle) > builtAt(inDist(".tsbuildinfo"));
const { main } = await import(quick ? bundle : inDist("src/cli/main.js"));

process.exitCode = await main(process.argv);
