// `npm start`: the examples in a sandbox, or on files alone where its servers cannot be had.
import { installAndBuild, installServers, run } from "./set-up.js";

const cluster = "examples/cluster.yaml";
const machineConfigs = "examples/machine-configs.yaml";
const prices = ["--instance-types", "examples/instance-types.json"];

function show(...args) {
  console.log(`\n$ node bin/drover.js ${args.join(" ")}`);
  run(process.execPath, "bin/drover.js", ...args);
}

installAndBuild();
if (await installServers()) {
  // In this process, which package.json starts with `exec`, so that a signal sent to npm reaches the sandbox.
  const { main } = await import("#src/cli/main.js");
  const sandbox = ["sandbox", "--load", cluster, "--load", machineConfigs, ...prices, "--replicas", "3"];
  process.exitCode = await main([...process.argv.slice(0, 2), ...sandbox, ...process.argv.slice(2)]);
} else {
  console.log("Showing the two commands that need no server.");
  show("plan", cluster, ...prices, "--until-stable");
  show("render", machineConfigs);
}
