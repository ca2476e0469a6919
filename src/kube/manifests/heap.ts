// Node ends the process when its heap is full, so input that would fill it is refused beforehand.
import { getHeapStatistics } from "node:v8";
import { InputError } from "../../cluster/input-error.js";
import { MIB } from "./text-file.js";

/** The most bytes of heap that a parser was measured to take, for each character and for each entry of a text. */
export interface ParserCost {
  character: number;
  entry: number;
}

/** The rest is for the young generation, and for what is done with the input. */
const HEAP_SHARE = 2 / 3;
/** A shorter text fits into the rest, whatever it holds. */
const LONG_TEXT = MIB / 8;
/** What begins an entry of a list or a mapping, in JSON or YAML. Those inside strings are counted too. */
const ENTRY = /[,[{]|":|[-?:]\s/g;

function hasRoomFor(bytes: number): boolean {
  const { used_heap_size: used, heap_size_limit: limit } = getHeapStatistics();
  return used + bytes <= HEAP_SHARE * limit;
}

export function checkHeap(where: string, neededBytes = 0): void {
  if (hasRoomFor(neededBytes)) return;
  const { used_heap_size: used, heap_size_limit: limit } = getHeapStatistics();
  const enough = Math.ceil(Math.max((used + neededBytes) / HEAP_SHARE, 2 * limit) / (1024 * MIB)) * 1024;
  throw new InputError(
    `${where}: needs more memory than the limit of ${Math.floor((HEAP_SHARE * limit) / MIB)} MiB, which is two thirds ` +
      `of Node's heap; raise it with NODE_OPTIONS=--max-old-space-size=${enough}`,
  );
}

export function checkHeapForParsing(text: string, cost: ParserCost, name: string, line: number): void {
  // Entries need no counting where there is room for one at every character.
  if (text.length < LONG_TEXT || hasRoomFor(text.length * (cost.character + cost.entry))) return;
  let entries = 0;
  // The search ends by failing, which leaves the pattern at its start for the next text.
  while (ENTRY.test(text)) entries++;
  checkHeap(`${name}:${line}`, text.length * cost.character + entries * cost.entry);
}
