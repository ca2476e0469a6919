import { addRange, type Bitset, emptyBitset } from "./bitset.js";

/**
 * Small integers, each in one class or, with -1, in none. It is run-length encoded, since the thousands of launch
 * options of a pool follow each other and agree in much.
 */
export class Partition {
  /** The class of each run, and where it ends. */
  private readonly classes: number[] = [];
  private readonly ends: number[] = [];

  constructor(classOf: Int32Array) {
    for (let end = 1; end <= classOf.length; end++) {
      if (end < classOf.length && classOf[end] === classOf[end - 1]) continue;
      this.classes.push(classOf[end - 1] ?? -1);
      this.ends.push(end);
    }
  }

  /** The members of the classes that are `included`. */
  membersOf(included: boolean[], includesUnclassed: boolean): Bitset {
    const { classes, ends } = this;
    const set = emptyBitset(ends.at(-1) ?? 0);
    let start = 0;
    ends.forEach((end, run) => {
      const found = classes[run] ?? -1;
      if (found < 0 ? includesUnclassed : included[found]) addRange(set, start, end);
      start = end;
    });
    return set;
  }
}
