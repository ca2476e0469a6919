import { NODE_POOL_LABEL } from "../cluster/labels.js";
import type { NodeClaim } from "../cluster/node-claim.js";
import type { NodePool } from "../cluster/node-pool.js";
import { amendmentOf } from "../marking/amendment.js";

/**
 * Wakes a NodeClaim only where marking has something to do: a write, or a timer that it has not been told of.
 * A worker's own write comes back as an event and is judged again, which mends one made on a stale NodePool.
 */
export class MarkingWakes {
  readonly pools = new Map<string, NodePool>();
  readonly #claims = new Map<string, { claim: NodeClaim; timer?: number }>();

  constructor(
    private readonly wake: (nodeClaim: string) => void,
    private readonly now: () => Date = () => new Date(),
  ) {}

  /** Without a NodeClaim where it is gone or cannot be read. */
  setClaim(name: string, claim: NodeClaim | undefined): void {
    if (!claim) return void this.#claims.delete(name);
    this.#claims.set(name, { ...this.#claims.get(name), claim });
    this.#consider(name);
  }

  setPool(name: string, pool: NodePool | undefined): void {
    if (pool) this.pools.set(name, pool);
    else this.pools.delete(name);
    for (const [claimName, { claim }] of this.#claims) {
      if (claim.metadata.labels?.[NODE_POOL_LABEL] === name) this.#consider(claimName);
    }
  }

  /** Redis may have lost any wake-up or timer. */
  resync(): void {
    for (const [name, known] of this.#claims) {
      known.timer = undefined;
      this.#consider(name);
    }
  }

  #consider(name: string): void {
    const known = this.#claims.get(name)!;
    const pool = this.pools.get(known.claim.metadata.labels?.[NODE_POOL_LABEL] ?? "");
    const { write, until } = amendmentOf(known.claim, pool, this.now());
    const timer = until?.getTime();
    if (write || (timer !== undefined && timer !== known.timer)) this.wake(name);
    known.timer = timer;
  }
}
