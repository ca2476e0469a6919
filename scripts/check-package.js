// Installs the package outside the checkout and uses it as a user would: from `npm pack`, or with `--git` from the
// last commit by its git URL.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { toolsDirectory } from "#src/sandbox/programs.js";
import { createScratchDirectory } from "#src/sandbox/reaper.js";
import { Server } from "#src/sandbox/server.js";

const checkout = resolve(import.meta.dirname, "..");
const project = createScratchDirectory("package");
const output = (command, ...args) => execFileSync(command, args, { encoding: "utf8", stdio: ["ignore", "pipe", 2] });
process.chdir(project.path);

const source = process.argv.includes("--git")
  ? `git+${pathToFileURL(checkout)}`
  : `./${JSON.parse(output("npm", "pack", "--json", checkout))[0].filename}`;
writeFileSync("package.json", JSON.stringify({ type: "module" }));
output("npm", "install", "--no-audit", "--no-fund", "--loglevel=error", source);

const drover = resolve("node_modules/.bin/drover");
const example = (name) => join("node_modules/drover/examples", name);
const prices = `--instance-types=${example("instance-types.json")}`;

const { cost } = JSON.parse(output(drover, "plan", example("cluster.yaml"), prices, "--output=json"));
assert.ok(cost.after < cost.before);
assert.match(output(drover, "render", example("machine-configs.yaml"), "--output=name"), /rendered-worker-/);

const use = `
  import { plan, render, type Plan } from "drover";
  const { commands }: Plan = plan([], { untilStable: true });
  // @ts-expect-error A time is a Date.
  export const wrong = () => plan([], { now: "today" });
  console.log(commands.length, render([]).length);`;
writeFileSync("use.ts", use);
output(join(checkout, "node_modules/.bin/tsc"), "--strict", "--module", "nodenext", "use.ts");
assert.equal(output(process.execPath, "use.js"), "0 0\n");

// The sandbox's replica is `drover run`, and a plan shows that its threads work.
const sandbox = new Server({
  command: drover,
  args: ["sandbox", `--load=${example("cluster.yaml")}`, prices, "--replicas=1"],
  env: { ...process.env, SANDBOX_TOOLS_DIR: toolsDirectory() },
  isReady: async () => {
    if (!existsSync(".sandbox/sandbox.json")) return false;
    const [url] = JSON.parse(readFileSync(".sandbox/sandbox.json", "utf8")).httpUrls;
    const replies = await Promise.all(["/", "/queues", "/api/plan"].map((path) => fetch(url + path)));
    return replies.every(({ ok }) => ok) && (await replies[2].json()).commands.length > 0;
  },
});
await sandbox.start();
assert.equal(await sandbox.stop(), 0);

await project.remove();
console.log(`Installed from ${source}, plan, render, run, sandbox and the library work.`);
