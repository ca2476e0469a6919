import type { KubeOptions } from "../kube/connect.js";
import type { Settings } from "./schema.js";

export function kubeOptionsOf(settings: Settings): KubeOptions {
  return {
    kubeconfig: settings.kubeconfig,
    context: settings.context,
    requestTimeoutMs: settings.kubeRequestTimeout,
    requestsPerSecond: settings.kubeRequestsPerSecond,
    dryRun: settings.dryRun,
  };
}
