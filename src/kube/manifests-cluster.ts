import { checkObject, type Cluster, CLUSTER_KINDS, type ClusterObject, toCluster } from "../cluster/cluster.js";
import { InputError } from "../cluster/input-error.js";
import { type KubeObject, type Manifest, visitManifests } from "./manifests.js";
import { nameOfFile } from "./text-file.js";

const MAX_FAULTS_SHOWN = 10;
const API_VERSIONS = new Map<string, string>(CLUSTER_KINDS.map(({ kind, apiVersion }) => [kind, apiVersion]));
/** Karpenter's kinds before v1beta1. */
const RETIRED_KINDS = new Set(["Provisioner", "Machine"]);

export const DUMP_COMMAND = `kubectl get ${CLUSTER_KINDS.map(({ plural }) => plural).join()} -A -o json`;

export interface ClusterFiles {
  cluster: Cluster;
  /** The file that each NodePool came from. */
  poolSources: Map<string, string>;
  /** Objects of drover's own API group, such as the parts of a snapshot. */
  own: Manifest[];
}

const groupOf = (apiVersion: string): string => apiVersion.slice(0, Math.max(0, apiVersion.indexOf("/")));

function titleOf(kind: string, { namespace, name }: { namespace?: string; name: string }): string {
  return `${kind} ${namespace ? `${namespace}/` : ""}${name}`;
}

/** Other projects use the same names: HyperShift has a NodePool, and Longhorn a Node. */
function isOurs({ apiVersion, kind }: KubeObject): boolean {
  const wanted = API_VERSIONS.get(kind);
  return wanted !== undefined && (groupOf(apiVersion) === groupOf(wanted) || !groupOf(apiVersion).includes("."));
}

/** Reads what the planner needs from files, trimming each object as it comes. Any fault refuses the whole input. */
export async function readClusterFiles(paths: string[], onProgress?: (objects: number) => void): Promise<ClusterFiles> {
  const objects: ClusterObject[] = [];
  const sources = new Map<string, string>();
  const poolSources = new Map<string, string>();
  const own: ClusterFiles["own"] = [];
  const faults: string[] = [];
  const report = (fault: string): void => {
    if (faults.length === MAX_FAULTS_SHOWN) throw new InputError([...faults, "and more"].join("\n"));
    faults.push(fault);
  };

  await visitManifests(paths, ({ object, source }) => {
    const { apiVersion, kind } = object;
    if (groupOf(apiVersion) === "drover.sh") return own.push({ object, source });
    if (groupOf(apiVersion) === "karpenter.sh" && RETIRED_KINDS.has(kind)) {
      return report(`${source}: ${kind}: apiVersion: ${apiVersion} is too old; drover reads karpenter.sh/v1`);
    }
    const checked = isOurs(object) ? checkObject(object) : undefined;
    if (!checked) return;
    if ("malformed" in checked) {
      return report(`${source}: ${titleOf(kind, checked.malformed)}: ${checked.malformed.message}`);
    }
    const title = titleOf(kind, checked.object.metadata);
    const earlier = sources.get(title);
    if (earlier) return report(`${source}: ${title}: metadata.name: is a duplicate of an object in ${earlier}`);
    sources.set(title, source);
    if (kind === "NodePool") poolSources.set(checked.object.metadata.name, source);
    objects.push(checked.object);
    onProgress?.(objects.length);
  });

  if (faults.length > 0) throw new InputError(faults.join("\n"));
  if (objects.length === 0) {
    const names = paths.map(nameOfFile).join(", ");
    throw new InputError(`${names}: holds nothing that drover plans with. Save a cluster with:\n  ${DUMP_COMMAND}`);
  }
  return { cluster: toCluster(objects), poolSources, own };
}
