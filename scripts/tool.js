// `node scripts/tool.js NAME [ARG]...` runs a development tool, which it first installs if this machine lacks it.
import { findProgram, installMissing } from "#src/sandbox/programs.js";
import { testPrograms } from "../test/support/programs.js";
import { run } from "./set-up.js";

const [name, ...args] = process.argv.slice(2);
const tools = Object.values(testPrograms);
const tool = tools.find((candidate) => candidate.name === name);
if (!tool) {
  console.error(`Name one of: ${tools.map((known) => known.name).join(", ")}`);
  process.exit(2);
}
await installMissing([tool], console.log);
run(await findProgram(tool), ...args);
