import {
  checkObject,
  type Cluster,
  CLUSTER_KINDS,
  type ClusterObject,
  sharingCheck,
  toCluster,
} from "../../cluster/cluster.js";
import { InputError } from "../../cluster/input-error.js";
import { kindSpellingCheck } from "../../cluster/kind-spelling.js";
import { memo } from "../../collections/memo.js";
import { isEarlierVersion } from "../api-versions.js";
import { visitManifests } from "./manifests.js";
import { nameOfFile } from "./text-file.js";
import { type KubeObject, type Manifest, Unwrapper } from "./unwrapper.js";

const MAX_FAULTS_SHOWN = 10;
const PROGRESS_STEP = 100;
const API_VERSIONS = new Map<string, string>(CLUSTER_KINDS.map(({ kind, apiVersion }) => [kind, apiVersion]));
/** Karpenter's kinds before v1beta1. */
const RETIRED_KINDS = new Set(["Provisioner", "Machine"]);
const spellingFaultOf = kindSpellingCheck([...API_VERSIONS.keys()]);
const GROUPS = new Set([...API_VERSIONS.values()].map(groupOf));

/** kubectl refuses the whole command for one kind that the cluster does not serve. */
const DUMPED_KINDS = CLUSTER_KINDS.filter(({ custom, optional }) => !(custom && optional));
export const DUMP_COMMAND = `kubectl get ${DUMPED_KINDS.map(({ plural }) => plural).join()} -A -o json`;

interface ClusterFiles {
  cluster: Cluster;
  /** The file that each NodePool came from. */
  poolSources: Map<string, string>;
  /** Objects of drover's own API group, such as the parts of a snapshot. */
  own: Manifest[];
}

function groupOf(apiVersion: string): string {
  return apiVersion.slice(0, Math.max(0, apiVersion.indexOf("/")));
}

function titleOf(kind: string, { namespace, name }: { namespace?: string; name: string }): string {
  return `${kind} ${namespace ? `${namespace}/` : ""}${name}`;
}

/** Other projects use the same names: HyperShift has a NodePool, and Longhorn a Node. */
function isOurs({ apiVersion, kind }: KubeObject): boolean {
  const wanted = API_VERSIONS.get(kind);
  return wanted !== undefined && (groupOf(apiVersion) === groupOf(wanted) || !groupOf(apiVersion).includes("."));
}

/** Why an object that the planner does not read must not be passed over. */
function faultOfUnread({ apiVersion, kind }: KubeObject): string | undefined {
  if (groupOf(apiVersion) === "karpenter.sh" && RETIRED_KINDS.has(kind)) {
    return `apiVersion: ${apiVersion} is too old; drover reads karpenter.sh/v1`;
  }
  return GROUPS.has(groupOf(apiVersion)) ? spellingFaultOf(kind) : undefined;
}

/** Keeps what the planner needs of each object as it comes. Any fault refuses the whole input. */
class Collector {
  readonly objects: ClusterObject[] = [];
  /** By kind, namespace and name. */
  private readonly sources = new Map<string, Map<string, Map<string, string>>>();
  private readonly poolSources = new Map<string, string>();
  private readonly own: Manifest[] = [];
  private readonly faults: string[] = [];

  constructor(private readonly check: typeof checkObject) {}

  add({ object, source }: Manifest): void {
    const { kind } = object;
    const wanted = API_VERSIONS.get(kind);
    const isCurrent = object.apiVersion === wanted;
    if (!isCurrent && groupOf(object.apiVersion) === "drover.sh") return void this.own.push({ object, source });
    const checked = isCurrent
      ? this.check(object)
      : isOurs(object) && this.check(isEarlierVersion(object) ? { ...object, apiVersion: wanted } : object);
    if (!checked) {
      const name = (object.metadata as { name?: string } | undefined)?.name ?? "(unnamed)";
      const fault = faultOfUnread(object);
      return fault === undefined ? undefined : this.report(source, `${kind} ${name}`, fault);
    }
    if ("malformed" in checked) return this.report(source, titleOf(kind, checked.malformed), checked.malformed.message);

    const { namespace = "", name }: { namespace?: string; name: string } = checked.object.metadata;
    const ofKind = memo(this.sources, kind, () => new Map<string, Map<string, string>>());
    const sources = memo(ofKind, namespace, () => new Map<string, string>());
    const earlier = sources.get(name);
    if (earlier)
      return this.report(
        source,
        titleOf(kind, { namespace, name }),
        `metadata.name: is a duplicate of an object in ${earlier}; give an edited copy with --with`,
      );
    sources.set(name, source);
    if (kind === "NodePool") this.poolSources.set(name, source);
    this.objects.push(checked.object);
  }

  finish(): ClusterFiles {
    if (this.faults.length > 0) throw new InputError(this.faults.join("\n"));
    return { cluster: toCluster(this.objects), poolSources: this.poolSources, own: this.own };
  }

  private report(source: string, title: string, cause: string): void {
    if (this.faults.length === MAX_FAULTS_SHOWN) throw new InputError([...this.faults, "and more"].join("\n"));
    this.faults.push(`${source}: ${title}: ${cause}`);
  }
}

/** For objects that are already in memory, by the same rules as for a file. */
export function clusterOfDocuments(documents: Iterable<unknown>, source: string): Cluster {
  const collector = new Collector(checkObject);
  const unwrapper = new Unwrapper(source, false, (manifest) => collector.add(manifest));
  for (const document of documents) unwrapper.document(document);
  return collector.finish().cluster;
}

export async function readClusterFiles(paths: string[], onProgress?: (objects: number) => void): Promise<ClusterFiles> {
  const collector = new Collector(sharingCheck());
  let visited = 0;
  await visitManifests(paths, (manifest) => {
    collector.add(manifest);
    if (++visited % PROGRESS_STEP === 0) onProgress?.(collector.objects.length);
  });
  const files = collector.finish();
  if (collector.objects.length > 0) return files;
  const names = paths.map(nameOfFile).join(", ");
  throw new InputError(`${names}: holds nothing that drover plans with. Save a cluster with:\n  ${DUMP_COMMAND}`);
}
