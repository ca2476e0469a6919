import type { Node } from "../cluster/node.js";
import { joinText, MIB, nameOfFile, streamFile } from "../kube/text-file.js";
import type { Catalogue } from "./catalogue.js";
import { parseKwokCatalogue } from "./kwok.js";

const MAX_BYTES = 128 * MIB;

export interface CatalogueContext {
  /** Live nodes, which tell a type's real allocatable. */
  nodes?: Node[];
}

export async function loadCatalogue(location: string, _context: CatalogueContext = {}): Promise<Catalogue> {
  return parseKwokCatalogue(await joinText(streamFile(location, MAX_BYTES)), nameOfFile(location));
}
