const PROVIDER_DOMAINS = /^(karpenter\.k8s\.aws|topology\.k8s\.aws|karpenter\.kwok\.sh|karpenter\.azure\.com)\//;
const STANDARD_KEYS = new Set(["topology.kubernetes.io/region", "node.kubernetes.io/windows-build"]);

/** Whether the cloud provider decides this label's value, so that a NodePool cannot simply choose one. */
export function isProviderLabel(key: string): boolean {
  return PROVIDER_DOMAINS.test(key) || STANDARD_KEYS.has(key);
}
