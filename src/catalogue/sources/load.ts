// Where `--instance-types` points. The modules for the network are loaded on demand, since a file needs none.
import { InputError } from "../../cluster/input-error.js";
import type { KubeClient } from "../../kube/client.js";
import { nameOfFile, streamFile } from "../../kube/manifests/text-file.js";
import type { Catalogue } from "../catalogue.js";
import { MAX_BYTES, parsePrices, wholeText } from "./prices-text.js";

/** The location that stands for the cloud's list prices. They depend on the cluster, so `ListPrices` reads them. */
export const PUBLIC = "public";

const REQUEST_TIMEOUT_MS = 30_000;
const URL_START = /^https?:\/\//i;
const SERVICE = /^service:([a-z\d-]+)\/([a-z\d-]+)$/;

/** From a file, a URL or `service:NAMESPACE/NAME`, which holds a KWOK catalogue or the AWS provider's metrics. */
export async function loadCatalogue(location: string, kube?: KubeClient): Promise<Catalogue> {
  if (location === PUBLIC) throw new InputError(`--instance-types ${PUBLIC}: this command takes a file or a URL`);
  if (URL_START.test(location)) {
    if (!URL.canParse(location)) throw new InputError("--instance-types: is not a valid URL");
    const url = new URL(location);
    const source = url.origin + url.pathname;
    const { askUntilPriced, getText } = await import("./metrics-endpoint.js");
    return askUntilPriced(() => getText(url, source, REQUEST_TIMEOUT_MS), source);
  }
  if (location.startsWith("service:")) {
    const [, namespace, name] = SERVICE.exec(location) ?? [];
    if (!namespace || !name) throw new InputError(`${location}: must be written as service:NAMESPACE/NAME`);
    if (!kube) throw new InputError(`${location}: can be read only with a live cluster, not with files`);
    const { pricesOfService } = await import("./karpenter-service.js");
    return pricesOfService(kube, { namespace, name });
  }
  const source = nameOfFile(location);
  try {
    return parsePrices(await wholeText(streamFile(location, MAX_BYTES), source), source);
  } catch (error) {
    // A file without prices is wrong, and not merely early.
    throw error instanceof InputError ? new InputError(error.message) : error;
  }
}

/** From Karpenter's own Service. Undefined where the cluster has none. */
export async function discoverPrices(kube: KubeClient): Promise<Catalogue | undefined> {
  const { findKarpenterService, pricesOfService } = await import("./karpenter-service.js");
  const service = await findKarpenterService(kube);
  return service && pricesOfService(kube, service);
}
