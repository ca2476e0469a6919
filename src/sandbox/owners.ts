import { createHash } from "node:crypto";
import type { V1Deployment, V1OwnerReference, V1Pod, V1PodTemplateSpec } from "@kubernetes/client-node";
import type { Manifest } from "./manifest.js";

/** Keeps the selectors of invented owners apart, whatever labels their pods share. */
const ownerLabel = "sandbox.drover.sh/owner";

const labelsOfOnePod = ["statefulset.kubernetes.io/pod-name", "apps.kubernetes.io/pod-index"];

interface Family {
  owner: V1OwnerReference;
  namespace: string;
  pods: [V1Pod, ...V1Pod[]];
}

function controllerOf({ metadata }: Pick<V1Pod, "metadata">): V1OwnerReference | undefined {
  return metadata?.ownerReferences?.find(({ controller }) => controller) ?? metadata?.ownerReferences?.[0];
}

function hasFinished(pod: V1Pod): boolean {
  return pod.status?.phase === "Succeeded" || pod.status?.phase === "Failed";
}

function familiesWithoutOwner(objects: Manifest[]): Family[] {
  const present = new Set(objects.map(({ kind, metadata }) => `${kind}/${metadata.namespace}/${metadata.name}`));
  const families = new Map<string, Family>();
  for (const pod of objects.filter(({ kind }) => kind === "Pod") as V1Pod[]) {
    const owner = controllerOf(pod);
    if (!owner || owner.kind === "Node" || hasFinished(pod)) continue;
    const namespace = pod.metadata?.namespace ?? "default";
    const key = `${owner.kind}/${namespace}/${owner.name}`;
    if (present.has(key)) continue;
    const family = families.get(key);
    if (family) family.pods.push(pod);
    else families.set(key, { owner, namespace, pods: [pod] });
  }
  return [...families.values()];
}

function templateOf([first, ...others]: Family["pods"]): V1PodTemplateSpec {
  const shared = (field: "labels" | "annotations"): Record<string, string> =>
    Object.fromEntries(
      Object.entries(first.metadata?.[field] ?? {}).filter(
        ([key, value]) =>
          !labelsOfOnePod.includes(key) && others.every((pod) => pod.metadata?.[field]?.[key] === value),
      ),
    );
  const spec = first.spec && {
    ...structuredClone(first.spec),
    nodeName: undefined,
    restartPolicy: "Always",
    activeDeadlineSeconds: undefined,
  };
  return { metadata: { labels: shared("labels"), annotations: shared("annotations") }, spec };
}

function statefulSetSpec({ pods }: Family, template: V1PodTemplateSpec): object {
  const ordinals = pods.map((pod) => Number(/\d+$/.exec(pod.metadata?.name ?? "")?.[0] ?? 0));
  const start = Math.min(...ordinals);
  const ownClaims = template.spec?.volumes?.filter(
    ({ name, persistentVolumeClaim }) => persistentVolumeClaim?.claimName === `${name}-${pods[0].metadata?.name}`,
  );
  return {
    replicas: Math.max(...ordinals) - start + 1,
    ordinals: { start },
    podManagementPolicy: "Parallel",
    volumeClaimTemplates: ownClaims?.map(({ name }) => ({
      metadata: { name },
      spec: { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } } },
    })),
  };
}

function inventOwner(family: Family, deployments: V1Deployment[]): Manifest {
  const { owner, namespace, pods } = family;
  const id = createHash("sha256").update(`${owner.kind}/${owner.name}`).digest("hex").slice(0, 8);
  const matchLabels = { [ownerLabel]: id };
  // A terminating pod's successor is among the others already.
  const replicas = pods.filter((pod) => !pod.metadata?.deletionTimestamp).length;
  const manifest = (kind: string, name: string, spec: object, labels?: object): Manifest =>
    ({ apiVersion: "apps/v1", kind, metadata: { name, namespace, labels }, spec }) as Manifest;

  // With any other template, the Deployment would take this ReplicaSet for an old one and roll its pods.
  const hash = pods[0].metadata?.labels?.["pod-template-hash"];
  const parent = deployments.find(
    ({ metadata }) => metadata?.namespace === namespace && `${metadata.name}-${hash}` === owner.name,
  )?.spec;
  if (parent) {
    const labels = { ...parent.template.metadata?.labels, "pod-template-hash": hash };
    const template = { ...parent.template, metadata: { ...parent.template.metadata, labels } };
    const selector = { matchLabels: { ...parent.selector.matchLabels, "pod-template-hash": hash } };
    return manifest("ReplicaSet", owner.name, { replicas, selector, template }, labels);
  }

  for (const pod of pods) pod.metadata = { ...pod.metadata, labels: { ...pod.metadata?.labels, ...matchLabels } };
  const template = templateOf(pods);
  const common = { selector: { matchLabels }, template };
  // A StatefulSet adopts only pods that are named after it.
  if (
    owner.kind === "StatefulSet" &&
    pods.every((pod) => pod.metadata?.name?.match(/^(.*)-\d+$/)?.[1] === owner.name)
  ) {
    return manifest(owner.kind, owner.name, { ...common, ...statefulSetSpec(family, template) });
  }
  if (owner.kind === "DaemonSet") {
    // This is the controller's pin to one node.
    delete template.spec?.affinity?.nodeAffinity;
    return manifest(owner.kind, owner.name, common);
  }
  return manifest("ReplicaSet", owner.kind === "ReplicaSet" ? owner.name : `${owner.name}-${id}`, {
    ...common,
    replicas,
  });
}

/** A copy of the objects, with an owner added for each set of running pods whose own is absent. */
export function withMissingOwners(given: Manifest[]): Manifest[] {
  // Through JSON, since structuredClone would keep the sharing that YAML anchors bring.
  const objects = JSON.parse(JSON.stringify(given)) as Manifest[];
  const deployments = objects.filter(({ kind }) => kind === "Deployment") as V1Deployment[];
  return [...objects, ...familiesWithoutOwner(objects).map((family) => inventOwner(family, deployments))];
}
