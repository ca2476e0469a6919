// Builds dist/, with source maps. tsc only checks types.
//   dist/cli      the command line, which bin/drover.js runs, bundled
//   dist/src      the source file for file, for the library, the threads and the tests; and the page, bundled
import { readdirSync, rmSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { join, relative, resolve, sep } from "node:path";
import { build } from "esbuild";

const root = resolve(import.meta.dirname, "..");
const PAGE = join("src", "http", "page");
const filesUnder = (folder) =>
  readdirSync(join(root, folder), { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => join(entry.parentPath, entry.name));

const sources = ["src", "workers"]
  .flatMap(filesUnder)
  .filter((file) => file.endsWith(".ts") && !file.startsWith(join(root, PAGE, "/")));

// Node spends about half a millisecond on each module. Unbundled, that is most of the time of a small plan.
const BUNDLED_PACKAGES =
  /^(@exodus\/bytes|commander|convict|diff|ignore|smol-toml|lodash\.clonedeep|yargs-parser|js-yaml|valibot)(\/|$)/;
const commandLine = {
  name: "command-line",
  setup(bundler) {
    bundler.onResolve({ filter: /^[^./#]/ }, ({ path }) => (BUNDLED_PACKAGES.test(path) ? null : { external: true }));
    // A module finds its threads and files from its place in dist/src, wherever its chunk lies.
    bundler.onLoad({ filter: /\.ts$/ }, async ({ path }) => {
      const place = JSON.stringify(`../${relative(root, path).replaceAll(sep, "/").replace(/ts$/, "js")}`);
      const source = await readFile(path, "utf8");
      return {
        contents: source.replaceAll("import.meta.url", `new URL(${place}, import.meta.url).href`),
        loader: "ts",
      };
    });
  },
};

// esbuild makes a chunk for each set of `import()`s that reach the same code, which would cut the planner into 60 files.
// So each of them is made to reach all of it, except those of `render` and `config`, which would only start slower.
const PLANNER = "./src/cli/plan/run.js";
const WITHOUT_PLANNER = /^src\/(cli\/render|config|kube\/manifests|rendering)\//;
const plannerInOneChunk = {
  name: "planner-in-one-chunk",
  setup(bundler) {
    bundler.onResolve({ filter: /^\./ }, ({ kind, path, resolveDir }) => {
      const target = relative(root, join(resolveDir, path)).replaceAll(sep, "/");
      return kind === "dynamic-import" && !WITHOUT_PLANNER.test(target) ? { namespace: "planner", path: target } : null;
    });
    bundler.onLoad({ namespace: "planner", filter: /./ }, ({ path }) => ({
      resolveDir: root,
      contents: `import "${PLANNER}"; export * from "./${path}";`,
    }));
  },
};

const common = { absWorkingDir: root, outbase: ".", outdir: "dist", format: "esm", metafile: true };
const forNode = { ...common, platform: "node", target: "node20", sourcemap: true };
const builds = await Promise.all([
  build({ ...forNode, entryPoints: sources }),
  build({
    ...forNode,
    entryPoints: ["./src/cli/main.ts"],
    outbase: "src",
    chunkNames: "cli/[name]-[hash]",
    bundle: true,
    splitting: true,
    plugins: [commandLine, plannerInOneChunk],
    // For the CommonJS among the packages.
    banner: { js: 'const require = process.getBuiltinModule("node:module").createRequire(import.meta.url);' },
  }),
  build({ ...common, entryPoints: [join(PAGE, "main.tsx"), join(PAGE, "main.css")], bundle: true, minify: true }),
]);

// A file that outlived its source would let a test pass against code that is gone.
const written = new Set(builds.flatMap(({ metafile }) => Object.keys(metafile.outputs).map((to) => join(root, to))));
for (const file of ["dist/cli", "dist/src", "dist/workers"].flatMap(filesUnder)) if (!written.has(file)) rmSync(file);
