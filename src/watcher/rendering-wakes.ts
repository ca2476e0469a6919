import { RENDERING_KINDS } from "../rendering/live/kinds.js";
import { poolsWokenBy, type RenderingFacts, renderingFactsOf } from "../rendering/live/wakes.js";
import type { Watches } from "./watches.js";

/** Wakes the MachineConfigPools whose render a change may bear on. */
export class RenderingWakes {
  readonly #pools = new Map<string, RenderingFacts>();

  constructor(private readonly wake: (pool: string) => void) {}

  /** A pool is woken when it is first seen, so the order in which the kinds are listed does not matter. */
  subscribe(watches: Watches): void {
    for (const kind of Object.values(RENDERING_KINDS)) {
      const isPool = kind === RENDERING_KINDS.MachineConfigPool;
      const known = isPool ? this.#pools : new Map<string, RenderingFacts>();
      const onObject = (name: string, after: RenderingFacts | undefined): void => {
        const before = known.get(name);
        if (after) known.set(name, after);
        else known.delete(name);
        for (const pool of poolsWokenBy(before, after, this.#pools.values())) this.wake(pool);
      };
      watches.add({ ref: { kind }, optional: !isPool, trim: renderingFactsOf, onObject });
    }
  }

  resync(): void {
    for (const pool of this.#pools.keys()) this.wake(pool);
  }
}
