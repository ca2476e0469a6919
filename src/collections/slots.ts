/** A list that is filled in by index, in any order. One that grew by such writes would turn into a hash table. */
export function emptySlots<Item>(length: number): (Item | undefined)[] {
  return new Array<Item | undefined>(length).fill(undefined);
}
