import assert from "node:assert/strict";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { findProgram, installMissing, programs } from "#src/sandbox/programs.js";
import { createScratchDirectory } from "#src/sandbox/reaper.js";

describe("finding the sandbox's programs", () => {
  const { env } = process;
  let scratch;

  function script(path, body = "") {
    const file = join(scratch.path, path);
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, `#!/bin/sh\n${body}\n`, { mode: 0o755 });
    return file;
  }

  beforeEach(() => {
    scratch = createScratchDirectory("programs");
    process.env = { PATH: join(scratch.path, "bin"), SANDBOX_TOOLS_DIR: join(scratch.path, "tools") };
  });
  afterEach(() => {
    process.env = env;
    return scratch.remove();
  });

  it("prefers KUBEBUILDER_ASSETS to PATH", async () => {
    assert.equal(script("bin/etcd"), await findProgram(programs.etcd));
    process.env.KUBEBUILDER_ASSETS = join(scratch.path, "assets");
    assert.equal(script("assets/etcd"), await findProgram(programs.etcd));
  });

  it("passes over a Redis older than 7 for the one that it installed", async () => {
    script("bin/redis-server", "echo Redis server v=6.0.16");
    const installed = script(`tools/${programs.redis.condaPackage.replace("=", "-")}/bin/redis-server`);
    assert.equal(await findProgram(programs.redis), installed);
  });

  it("installs each missing package once, from conda-forge alone, at its pinned version", async () => {
    script("bin/etcd");
    script("bin/mamba", `echo "$@" >> "${scratch.path}/calls"`);

    await installMissing([programs.etcd, programs.apiServer, programs.scheduler]);

    const calls = readFileSync(join(scratch.path, "calls"), "utf8");
    assert.match(calls, /^create .* --override-channels --channel conda-forge kubernetes-server=[\d.]+\n$/);
  });

  it("names what is missing, and how to get it, where there is no installer", async () => {
    script("bin/etcd");
    const advice = /Cannot find redis-server, kubectl: there is no micromamba[^]*KUBEBUILDER_ASSETS/;
    await assert.rejects(installMissing([programs.redis, programs.etcd, programs.kubectl]), advice);
  });

  it("passes on why an installer failed", async () => {
    script("bin/micromamba", "echo no route to the channel >&2; exit 1");
    await assert.rejects(installMissing([programs.etcd]), /Cannot find etcd[^]*no route to the channel/);
  });
});
