import { isUnderWay, type MoveUnderWay, type PodMove, type UnderWay } from "../../ledger/move-schema.js";
import type { Entry } from "../../ledger/schema.js";
import { type Halt, noNews, type Outcome } from "../context.js";

/** Gathers what one run does to any number of moves, for one write of the ledger. */
export class Batch {
  readonly news = noNews();
  readonly #halts: Halt[] = [];
  readonly #now: () => Date;
  readonly #before: Entry;
  #entry: Entry;

  constructor(entry: Entry, now: () => Date) {
    this.#before = this.#entry = entry;
    this.#now = now;
  }

  /** With the changes so far. */
  get entry(): Entry {
    return this.#entry;
  }

  get underWay(): MoveUnderWay[] {
    return this.#entry.moves.filter(isUnderWay);
  }

  get isAborting(): boolean {
    return this.#halts.some((halt) => "abort" in halt);
  }

  record(changes: Partial<Entry>): void {
    this.#entry = { ...this.#entry, ...changes };
  }

  amend({ pod }: PodMove, changes: Partial<PodMove>): void {
    this.record({ moves: this.#entry.moves.map((move) => (move.pod === pod ? { ...move, ...changes } : move)) });
  }

  note(move: MoveUnderWay, changes: Partial<UnderWay>): void {
    const { underWay } = this.underWay.find(({ pod }) => pod === move.pod) ?? move;
    this.amend(move, { underWay: { ...underWay, ...changes } });
  }

  enter(move: MoveUnderWay, stage: UnderWay["stage"], changes: Partial<UnderWay> = {}): void {
    const since = this.#now().toISOString();
    this.note(move, { ...changes, stage, since });
    if (move.underWay.stage !== "Chosen") return;
    if (stage === "Detached") {
      this.note(move, { detachedAt: since });
      this.news.detached.push(move);
    }
    if (stage === "Evicted") this.countEviction(move);
  }

  countEviction(move: MoveUnderWay): void {
    this.record({ evictions: this.#entry.evictions + 1 });
    this.news.evicted.push(this.underWay.find(({ pod }) => pod === move.pod) ?? move);
  }

  finish({ pod }: PodMove): void {
    this.record({ moves: this.#entry.moves.filter((move) => move.pod !== pod) });
  }

  leaveToItsNode(move: PodMove): void {
    this.finish(move);
    this.record({ staying: [...this.#entry.staying, { pod: move.pod, to: move.to }] });
  }

  halt(halt: Halt): void {
    this.#halts.push(halt);
  }

  outcome(): Outcome {
    const { moves, staying, evictions, cleared, launched } = this.#entry;
    const changes = { record: { moves, staying, evictions, cleared, launched }, news: this.news };
    const stop = this.#halts.find((halt) => "abort" in halt);
    if (stop) return { ...stop, ...changes };
    if (this.#entry !== this.#before) return changes;
    const waits = this.#halts.filter((halt) => "wait" in halt);
    return waits.find(({ retryInMs }) => retryInMs) ?? waits[0] ?? { wait: "no pod can move yet" };
  }
}
