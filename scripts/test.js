// `npm test`, or `npm test -- test/rendering` for a part.
import { testPrograms } from "../test/support/programs.js";
import { installAndBuild, installServers, run } from "./set-up.js";

installAndBuild();
if (!(await installServers(Object.values(testPrograms)))) process.exit(1);
run(process.execPath, "node_modules/mocha/bin/mocha.js", ...process.argv.slice(2));
