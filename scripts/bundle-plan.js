// Node spends a millisecond or so on each module, and `plan` loads well over a hundred, which on a small cluster is
// most of its time. This puts all that `plan` and `explain` need for files into one, which bin/drover.js prefers.
import { relative, resolve } from "node:path";
import { build } from "esbuild";

const CLI = resolve(import.meta.dirname, "../dist/src/cli");
const BUNDLED_LAZY_IMPORTS = /\/(plan-run|plan-table|explain-run|load|kwok|yaml-documents)\.js$/;

const leaveOutTheRest = {
  name: "leave-out-the-rest",
  setup(bundler) {
    bundler.onResolve({ filter: /./ }, ({ path, kind, resolveDir }) => {
      const isLazy = kind === "dynamic-import" && !BUNDLED_LAZY_IMPORTS.test(path);
      // What is left out throws InputError too, and it must be the same class.
      if (!isLazy && !path.endsWith("/input-error.js")) return undefined;
      return { external: true, path: path.startsWith(".") ? `./${relative(CLI, resolve(resolveDir, path))}` : path };
    });
  },
};

await build({
  entryPoints: [resolve(CLI, "main.js")],
  outfile: resolve(CLI, "main.bundle.js"),
  bundle: true,
  format: "esm",
  platform: "node",
  plugins: [leaveOutTheRest],
  // For the CommonJS packages among them.
  banner: { js: 'const require = process.getBuiltinModule("node:module").createRequire(import.meta.url);' },
  logLevel: "warning",
});
