// `npm test`, or `npm test -- test/rendering` for a part.
import { testPrograms } from "../test/support/programs.js";
import { installAndBuild, installServers, run } from "./set-up.js";

installAndBuild();
if (!(await installServers(Object.values(testPrograms)))) process.exit(1);
// Live tests spend most of their time waiting for timers and servers.
run(process.execPath, "node_modules/mocha/bin/mocha.js", "--parallel", "--jobs=2", ...process.argv.slice(2));
