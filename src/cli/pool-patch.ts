import { Option } from "commander";

export type PatchFormat = "kubectl" | "json";

export const patchFormatOption = (): Option =>
  new Option("-o, --output <format>", "a kubectl command, or the merge patch alone")
    .choices(["kubectl", "json"])
    .default("kubectl");

const shellWord = (word: string): string => (/^[\w./:=@-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`);

/** It names the cluster as drover's own command line did, so that it cannot reach another by default. */
export function kubectlPatch(
  pool: string,
  patch: object,
  { kubeconfig, context }: { kubeconfig?: string; context?: string },
): string {
  const cluster = [...(kubeconfig ? ["--kubeconfig", kubeconfig] : []), ...(context ? ["--context", context] : [])];
  const words = ["kubectl", ...cluster, "patch", "nodepool", pool, "--type=merge", "--patch", JSON.stringify(patch)];
  return words.map(shellWord).join(" ");
}
