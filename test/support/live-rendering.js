import { KINDS } from "#src/kube/kinds.js";
import { pool } from "./machine-configs.js";

export const CONSENT = { annotations: { "drover.sh/rendering": "enabled" } };
export const enabledPool = (spec) => pool("worker", spec, CONSENT);

/** Short ways to the pool `worker` and its configs in a `useCluster()`. */
export function renderingIn(cluster) {
  const poolRef = { kind: KINDS.MachineConfigPool, name: "worker" };
  const configRef = (name) => ({ kind: KINDS.MachineConfig, name });
  const getPool = () => cluster.kube.get(poolRef);
  return {
    getPool,
    getTarget: async () => (await getPool()).spec.configuration?.name,
    patchPool: (patch) => cluster.kube.patch({ ...poolRef, subresource: patch.status && "status" }, patch),
    getConfig: (name) => cluster.kube.get(configRef(name)),
    patchConfig: (name, patch) => cluster.kube.patch(configRef(name), patch),
    deleteConfig: (name) => cluster.kube.delete(configRef(name)),
    createConfig: (config) => cluster.kube.create(configRef(undefined), config),
    async renderedNames() {
      const all = await cluster.kube.list(configRef(undefined));
      return all.map(({ metadata }) => metadata.name).filter((name) => name.startsWith("rendered-"));
    },
  };
}
