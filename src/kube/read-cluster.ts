import {
  checkObject,
  type Cluster,
  CLUSTER_KINDS,
  type ClusterKind,
  type ClusterObject,
  type Malformed,
  toCluster,
} from "../cluster/cluster.js";
import { type KubeClient, unlessMissing } from "./client.js";

/** All that the planner reads, fresh from the API server. A kind whose CRD is not installed has no objects. */
export async function readCluster(client: KubeClient): Promise<Cluster> {
  const objects: ClusterObject[] = [];
  const malformed: Malformed[] = [];
  async function read(kind: ClusterKind): Promise<void> {
    for await (const { items } of client.pages<object>({ kind })) {
      for (const item of items) {
        const checked = checkObject(item)!;
        if ("object" in checked) objects.push(checked.object);
        else malformed.push(checked.malformed);
      }
    }
  }
  const isCustom = ({ apiVersion }: ClusterKind): boolean => apiVersion.startsWith("karpenter.sh/");
  await Promise.all(CLUSTER_KINDS.map((kind) => (isCustom(kind) ? unlessMissing(read(kind)) : read(kind))));
  return toCluster(objects, malformed);
}
