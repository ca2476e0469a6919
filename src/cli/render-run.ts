import { InputError } from "../cluster/input-error.js";
import type { Settings } from "../config/schema.js";
import { readManifests } from "../kube/manifests.js";
import { describeFaults } from "../rendering/fault.js";
import { writeGoYaml } from "../rendering/go-yaml.js";
import { toRenderInput, type SourcedObject } from "../rendering/input.js";
import { renderPool } from "../rendering/render.js";

export interface RenderOptions {
  pool?: string;
  output: "yaml" | "json" | "name";
}

export async function runRender(
  files: string[],
  options: RenderOptions,
  settings: () => Promise<Settings>,
): Promise<number> {
  const input = toRenderInput(files.length > 0 ? await readManifests(files) : await readLive(await settings()));
  const pools = input.pools.filter(({ metadata }) => metadata.name === (options.pool ?? metadata.name));
  if (pools.length === 0) throw new InputError("no such MachineConfigPool in the input");
  const renderings = pools.map((pool) => renderPool(pool, input));
  const refused = renderings.filter((rendering) => "faults" in rendering);
  for (const { pool, faults } of refused)
    for (const line of describeFaults(faults)) console.error(`drover: pool ${pool}: ${line}`);
  if (refused.length > 0) return 2;
  const list = { apiVersion: "v1", kind: "List", items: renderings.flatMap((r) => ("config" in r ? r.config : [])) };
  if (options.output === "name") for (const { metadata } of list.items) console.log(metadata.name);
  else process.stdout.write(options.output === "json" ? `${JSON.stringify(list, null, 2)}\n` : writeGoYaml(list));
  return 0;
}

async function readLive({ kubeconfig }: Settings): Promise<SourcedObject[]> {
  const { connectKube } = await import("../kube/connect.js");
  const { readRenderObjects } = await import("../rendering/live/read.js");
  const kube = connectKube({ kubeconfig, dryRun: true });
  return readRenderObjects(kube).finally(() => kube.close());
}
