import { backOffDelay } from "../src/actors/back-off.js";
import { pause } from "../src/actors/waiting.js";
import { InputError } from "../src/cluster/input-error.js";
import { hasStatus } from "../src/kube/api-error.js";
import type { KubeClient } from "../src/kube/client.js";
import { KINDS } from "../src/kube/kinds.js";

const RETRY = { firstMs: 250, maxMs: 5000 };

/**
 * The UID of the namespace kube-system, which names a cluster for as long as it lives. Waits for the API server until
 * the signal fires. A refusal is waited out too, since a server that is starting refuses until it has read its roles.
 */
export async function awaitClusterUid(
  kube: KubeClient,
  { signal, onFailure }: { signal: AbortSignal; onFailure: (cause: string) => void },
): Promise<string> {
  for (let failures = 1; ; failures++) {
    try {
      const ref = { kind: KINDS.Namespace, name: "kube-system" };
      const namespace = await kube.get<{ metadata: { uid: string } }>(ref, { signal });
      if (namespace) return namespace.metadata.uid;
      onFailure("it has no namespace kube-system");
    } catch (error) {
      if (signal.aborted || error instanceof InputError) throw error;
      const remedy = hasStatus(error, 403) ? "; allow that, or set keyPrefix" : "";
      onFailure(`${(error as Error).message}${remedy}`);
    }
    await pause(backOffDelay(failures, RETRY), signal);
  }
}
