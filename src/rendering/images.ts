import type { Fault } from "./fault.js";
import type { RenderInput } from "./input.js";
import type { Pool } from "./objects.js";
import { quoteIfNeeded } from "./quote.js";

export interface DefaultImages {
  osImageURL: string;
  baseOSExtensionsContainerImage: string;
  /** The entry of the OSImageStream that they come from. */
  stream?: string;
}

const POOLS_THAT_DO_NOT_INHERIT = ["master", "arbiter"];

/** The images of a pool whose configs name none. */
export function defaultImages(
  pool: Pool,
  { pools, controllerConfig, imageStream }: RenderInput,
): DefaultImages | Fault {
  if (!imageStream) {
    const { baseOSContainerImage = "", baseOSExtensionsContainerImage = "" } = controllerConfig?.spec ?? {};
    return { osImageURL: baseOSContainerImage, baseOSExtensionsContainerImage };
  }
  const inherits = !POOLS_THAT_DO_NOT_INHERIT.includes(pool.metadata.name);
  const worker = inherits ? pools.find(({ metadata }) => metadata.name === "worker") : undefined;
  const { defaultStream = "", availableStreams = [] } = imageStream.status ?? {};
  const stream = pool.spec?.osImageStream?.name || worker?.spec?.osImageStream?.name || defaultStream;
  const entry = availableStreams.find(({ name }) => name === stream);
  if (!entry) {
    const message = `the OSImageStream has no stream ${quoteIfNeeded(stream)}`;
    return { configs: [], field: "spec.osImageStream.name", message };
  }
  return { osImageURL: entry.osImage ?? "", baseOSExtensionsContainerImage: entry.osExtensionsImage ?? "", stream };
}
