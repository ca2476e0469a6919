export interface BackOff {
  firstMs: number;
  maxMs: number;
}

/** Doubles with each failure, less up to a fifth at random so that keys which failed together part ways. */
export function backOffDelay(failures: number, { firstMs, maxMs }: BackOff, random = Math.random()): number {
  return Math.ceil(Math.min(maxMs, firstMs * 2 ** (failures - 1)) * (1 - random / 5));
}
