import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { createScratchDirectory } from "#src/sandbox/reaper.js";
import { Server } from "#src/sandbox/server.js";
import { examples } from "../support/cluster.js";
import { eventually } from "../support/eventually.js";

const drover = fileURLToPath(new URL("../../bin/drover.js", import.meta.url));

describe("drover sandbox", function () {
  this.timeout(240_000);
  let scratch;
  let sandbox;
  let output;

  const inScratch = (name) => join(scratch.path, name);
  // The servers' files, and so their arguments, are under TMPDIR.
  const serversLeft = () =>
    execFileSync("ps", ["-eww", "-o", "args="], { encoding: "utf8" })
      .split("\n")
      .filter((line) => line.includes(inScratch("drover-")));
  const invocation = (flags) => ({
    args: [drover, "sandbox", "--dir", scratch.path, ...flags],
    env: { ...process.env, TMPDIR: scratch.path },
  });

  async function start(...flags) {
    sandbox = new Server({
      command: process.execPath,
      ...invocation(flags),
      onLine: (line) => (output += `${line}\n`),
    });
    await sandbox.start();
  }

  function refusal(...flags) {
    const { args, env } = invocation(flags);
    const { status, stderr } = spawnSync(process.execPath, args, { env, encoding: "utf8", timeout: 120_000 });
    assert.equal(status, 2, stderr);
    return stderr;
  }

  beforeEach(() => {
    scratch = createScratchDirectory("sandbox-test");
    output = "";
  });
  afterEach(async () => {
    await sandbox?.stop();
    await scratch.remove();
  });

  it("serves the examples, shows their cost falling, and leaves nothing behind after Ctrl-C", async () => {
    const files = [
      "--load",
      examples.cluster,
      "--load",
      examples.machineConfigs,
      "--instance-types",
      examples.instanceTypes,
    ];
    await start(...files, "--replicas", "1", "--launch-delay", "0s", "--", "--validation-delay=1s");

    await eventually(() => assert.match(output, /The sandbox is ready/), { timeout: 120_000 });
    const { kubeconfig, kubectl, httpUrls } = JSON.parse(readFileSync(inScratch("sandbox.json"), "utf8"));
    const get = [`--kubeconfig=${kubeconfig}`, `--cache-dir=${inScratch("drover-cache")}`, "get", "-o", "name"];
    assert.equal(execFileSync(kubectl, [...get, "nodepools"], { encoding: "utf8" }), "nodepool.karpenter.sh/general\n");
    assert.equal((await fetch(`${httpUrls[0]}/queues`)).status, 200);
    assert.ok(output.includes(`${httpUrls[0]}/queues`));
    assert.match(refusal(), /belongs to a sandbox that is running/);
    await eventually(
      () => assert.match(output, /has [1-5] nodes at \$[\d.]+\/h \(it began with 6 nodes at \$1\.3900/),
      { timeout: 90_000 },
    );
    assert.match(output, /replica 1.*marking consolidatable/);
    assert.ok(serversLeft().length >= 5);

    assert.equal(await sandbox.stop("SIGINT"), 0);

    assert.deepEqual(serversLeft(), []);
    assert.deepEqual(readdirSync(scratch.path).sort(), ["drover-cache", "sandbox-replica-1.log"]);
  });

  it("leaves nothing behind when it is stopped while it starts", async () => {
    writeFileSync(inScratch("sandbox.json"), JSON.stringify({ redisUrl: "left by a sandbox that was killed" }));
    await start();
    await eventually(() => serversLeft().some((line) => line.includes("kube-apiserver")));
    assert.equal(existsSync(inScratch("sandbox.json")), false);

    assert.equal(await sandbox.stop("SIGTERM"), 0);

    assert.deepEqual([serversLeft(), readdirSync(scratch.path)], [[], []]);
  });

  it("judges objects by the definitions of --crds, and stops its servers when one is refused", () => {
    const schema = {
      openAPIV3Schema: { type: "object", properties: { spec: { type: "object", required: ["strict"] } } },
    };
    const versions = [{ name: "v1", served: true, storage: true, schema }];
    const crd = {
      apiVersion: "apiextensions.k8s.io/v1",
      kind: "CustomResourceDefinition",
      metadata: { name: "nodepools.karpenter.sh" },
      spec: { group: "karpenter.sh", scope: "Cluster", names: { kind: "NodePool", plural: "nodepools" }, versions },
    };
    writeFileSync(inScratch("crd.json"), JSON.stringify(crd));

    const message = refusal("--crds", scratch.path, "--load", examples.cluster);

    assert.match(message, /cluster\.yaml: NodePool general: .*spec\.strict: Required/);
    assert.deepEqual(serversLeft(), []);
  });

  it("refuses bad input before it starts anything", () => {
    writeFileSync(inScratch("nameless.yaml"), "apiVersion: v1\nkind: Pod\nmetadata: {}\n");
    assert.match(refusal("--load", inScratch("nameless.yaml")), /nameless\.yaml: Pod \(unnamed\): metadata\.name/);
    assert.match(refusal("--crds", examples.cluster), /holds no CustomResourceDefinition/);
    assert.match(refusal("--replicas", "many"), /whole number/);
  });
});
