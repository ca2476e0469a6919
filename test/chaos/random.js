import { createHash } from "node:crypto";

/** Choices that follow from a seed. Each purpose has its own, so that the timing of one cannot change another's. */
export class Random {
  #name;
  #drawn = 0;

  constructor(seed, purpose) {
    this.#name = `${seed} ${purpose}`;
  }

  fraction() {
    return createHash("sha256").update(`${this.#name} ${this.#drawn++}`).digest().readUInt32BE() / 2 ** 32;
  }

  /** Both ends included. */
  between(least, most) {
    return least + Math.floor(this.fraction() * (most - least + 1));
  }

  pick(items) {
    return items[this.between(0, items.length - 1)];
  }

  /** Every item once, in a new order each time round, for ever. */
  *deal(items) {
    for (;;) {
      const left = [...items];
      while (left.length > 0) yield* left.splice(this.between(0, left.length - 1), 1);
    }
  }

  fork() {
    return new Random(this.#name, this.#drawn++);
  }
}
