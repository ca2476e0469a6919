// `npm run chaos` and `npm run soak`. The first argument names the trial, and the rest are its own.
import { installAndBuild, installServers, run } from "./set-up.js";

const [trial, ...args] = process.argv.slice(2);
installAndBuild();
if (!(await installServers())) process.exit(1);
run(process.execPath, `test/chaos/${trial}.js`, ...args);
