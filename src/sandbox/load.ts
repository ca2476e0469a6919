import type { V1Pod, V1PodSpec } from "@kubernetes/client-node";
import { InputError } from "../cluster/input-error.js";
import { waitForControllers } from "./controllers.js";
import type { Loadable } from "./loadable.js";
import { keyOf, type Manifest } from "./manifest.js";
import type { Objects } from "./objects.js";
import { withMissingOwners } from "./owners.js";
import { waitUntil } from "./wait.js";

const AT_ONCE = 16;

// Pods come before their owners, which then adopt them and so create none. Karpenter's kinds come last, so that a
// running drover never sees a pool whose pods are still missing.
const PHASES = {
  definitions: ["CustomResourceDefinition"],
  namespaces: ["Namespace", "PriorityClass"],
  others: [],
  pods: ["Pod"],
  owners: ["ReplicaSet", "StatefulSet", "DaemonSet", "Job"],
  deployments: ["Deployment"],
  budgets: ["PodDisruptionBudget"],
  claims: ["NodeClaim"],
  pools: ["NodePool"],
} satisfies Record<string, string[]>;
type Phase = keyof typeof PHASES;

function phaseOf({ kind }: Manifest): Phase {
  return (Object.keys(PHASES) as Phase[]).find((phase) => (PHASES[phase] as string[]).includes(kind)) ?? "others";
}

function podSpecOf({ kind, spec }: Manifest): V1PodSpec | undefined {
  return kind === "Pod" ? (spec as V1PodSpec) : (spec as { template?: V1Pod } | undefined)?.template?.spec;
}

/** The namespaces and priority classes that the objects take for granted. A pod's priority needs a class. */
function impliedBy(manifests: Manifest[]): Manifest[] {
  const implied = manifests.flatMap((manifest): Manifest[] => {
    const { namespace } = manifest.metadata;
    const spec = podSpecOf(manifest);
    if (spec?.priority) spec.priorityClassName ||= `priority-${spec.priority}`;
    const name = spec?.priorityClassName;
    const { preemptionPolicy, priority: value = 0 } = spec ?? {};
    const priorityClass = { apiVersion: "scheduling.k8s.io/v1", kind: "PriorityClass", value, preemptionPolicy };
    return [
      ...(namespace ? [{ apiVersion: "v1", kind: "Namespace", metadata: { name: namespace } }] : []),
      ...(name && !name.startsWith("system-") ? [{ ...priorityClass, metadata: { name } }] : []),
    ];
  });
  const stated = new Set(manifests.map(keyOf));
  return implied.filter((manifest) => !stated.has(keyOf(manifest)) && stated.add(keyOf(manifest)));
}

/** Without what the server sets, and without owners' UIDs, which mean nothing here and would get it collected. */
function forCreation(manifest: Manifest): Manifest {
  const { name, namespace, labels, annotations, finalizers } = manifest.metadata;
  const ownFinalizers = finalizers?.filter((finalizer) => finalizer.startsWith("karpenter.sh/"));
  const created = { ...manifest, metadata: { name, namespace, labels, annotations, finalizers: ownFinalizers } };
  const spec = { ...manifest.spec } as Record<string, unknown>;
  switch (manifest.kind) {
    case "DaemonSet":
    case "StatefulSet":
      // Revision hashes differ here, and a rolling update would replace every pod.
      return { ...created, spec: { ...spec, updateStrategy: { type: "OnDelete" } } };
    case "Job":
      return spec.selector ? { ...created, spec: { ...spec, manualSelector: true } } : created;
    case "Pod":
      return { ...created, spec: { ...spec, ephemeralContainers: undefined } };
    case "PersistentVolume":
      return { ...created, spec: { ...spec, claimRef: spec.claimRef && { ...spec.claimRef, uid: undefined } } };
    default:
      return created;
  }
}

/** Other kinds get their status from a real controller here, or keep it when they are created. */
function keepsStatus({ apiVersion, kind, status }: Manifest): boolean {
  const isCustom = apiVersion.includes(".") && !apiVersion.includes(".k8s.io/");
  return Boolean(status) && (isCustom || ["Pod", "PersistentVolume", "PersistentVolumeClaim"].includes(kind));
}

async function loadOne(objects: Objects, manifest: Manifest): Promise<void> {
  const wanted = forCreation(manifest);
  const mirroredBy = manifest.metadata.ownerReferences?.find(({ kind }) => kind === "Node");
  if (mirroredBy && manifest.kind === "Pod") {
    const uid = (await objects.get({ apiVersion: "v1", kind: "Node", metadata: { name: mirroredBy.name ?? "" } }))
      ?.metadata.uid;
    if (uid) wanted.metadata.ownerReferences = [{ ...mirroredBy, uid }];
  }
  if (!(await objects.create(wanted))) await objects.patch(wanted, wanted);
  if (keepsStatus(manifest))
    await objects.patch(wanted, { status: { ...manifest.status, qosClass: undefined } }, "status");
  if (manifest.metadata.deletionTimestamp) await objects.delete(wanted);
}

async function waitUntilSettled(objects: Objects, manifest: Manifest): Promise<void> {
  const isDefinition = manifest.kind === "CustomResourceDefinition";
  await waitUntil(`${keyOf(manifest)} is in force`, async () => {
    const current = await objects.get(manifest);
    const status = current?.status as
      { observedGeneration?: number; conditions?: Record<string, string>[] } | undefined;
    if (isDefinition) return status?.conditions?.some((c) => c.type === "Established" && c.status === "True") ?? false;
    return !current || manifest.kind === "Job" || status?.observedGeneration === current.metadata.generation;
  });
}

/** Puts objects from another cluster into this one, keeping their status and the placement of pods. */
export async function load(objects: Objects, given: Loadable[]): Promise<void> {
  const files = new Map<string, string | undefined>();
  const named = async (manifest: Manifest, step: Promise<void>): Promise<void> =>
    step.catch((cause: Error) => {
      const where = [files.get(keyOf(manifest)), keyOf(manifest)].filter(Boolean).join(": ");
      throw new InputError(`${where}: ${cause.message}`, { cause });
    });

  const stated: Manifest[] = [];
  for (const { object, source } of given) {
    const inNamespace = ["pods", "owners", "deployments", "budgets"].includes(phaseOf(object));
    const manifest = inNamespace ? { ...object, metadata: { namespace: "default", ...object.metadata } } : object;
    files.set(keyOf(manifest), source);
    stated.push(manifest);
  }
  const manifests = withMissingOwners(stated);
  manifests.push(...impliedBy(manifests));

  for (const phase of Object.keys(PHASES) as Phase[]) {
    const batch = manifests.filter((manifest) => phaseOf(manifest) === phase);
    const queue = batch.values();
    const work = async (): Promise<void> => {
      for (const manifest of queue) await named(manifest, loadOne(objects, manifest));
    };
    await Promise.all(Array.from({ length: AT_ONCE }, work));
    if (phase === "pods" && batch.length > 0) await waitForControllers(objects);
    if (["definitions", "owners", "deployments", "budgets"].includes(phase)) {
      for (const manifest of batch) await waitUntilSettled(objects, manifest);
    }
  }
}
