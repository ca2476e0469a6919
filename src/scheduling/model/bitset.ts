/** A set of small integers: member `i` is bit `i % 32` of word `i / 32`. Sets that are combined have one length. */
export type Bitset = Int32Array;

export function emptyBitset(size: number): Bitset {
  return new Int32Array((size + 31) >>> 5);
}

export function fullBitset(size: number): Bitset {
  const set = emptyBitset(size).fill(-1);
  if (size % 32 > 0) set[set.length - 1] = ~(-1 << size);
  return set;
}

/** Adds the members that are `from` or more, and below `to`. There must be one. */
export function addRange(set: Bitset, from: number, to: number): void {
  const first = from >>> 5;
  const last = (to - 1) >>> 5;
  const head = -1 << from;
  const tail = -1 >>> -to;
  if (first === last) {
    set[first]! |= head & tail;
    return;
  }
  set[first]! |= head;
  set.fill(-1, first + 1, last);
  set[last]! |= tail;
}

export function bitsetOf(size: number, includes: (member: number) => boolean): Bitset {
  const set = emptyBitset(size);
  for (let member = 0; member < size; member++) if (includes(member)) set[member >>> 5]! |= 1 << member;
  return set;
}

export function has(set: Bitset, member: number): boolean {
  return (set[member >>> 5]! & (1 << member)) !== 0;
}

export function intersection(a: Bitset, b: Bitset): Bitset {
  if (a === b) return a;
  const set = new Int32Array(a.length);
  for (let word = 0; word < a.length; word++) set[word] = a[word]! & b[word]!;
  return set;
}

export function union(a: Bitset, b: Bitset): Bitset {
  const set = new Int32Array(a.length);
  for (let word = 0; word < a.length; word++) set[word] = a[word]! | b[word]!;
  return set;
}

export function hashOf(set: Bitset): number {
  let hash = 0;
  for (let word = 0; word < set.length; word++) hash = (Math.imul(hash, 0x01000193) + (hash >>> 15) + set[word]!) | 0;
  return hash;
}

export function isSubset(part: Bitset, whole: Bitset): boolean {
  for (let word = 0; word < part.length; word++) if ((part[word]! & ~whole[word]!) !== 0) return false;
  return true;
}

/** Whether some member is `from` or more, and below `to`. */
export function hasAnyBetween(set: Bitset, from: number, to: number): boolean {
  for (let word = from >>> 5; word << 5 < to; word++) {
    const bits = word === from >>> 5 ? set[word]! & (-1 << from) : set[word]!;
    if (bits !== 0) return (word << 5) + 31 - Math.clz32(bits & -bits) < to;
  }
  return false;
}

/** Whether all that are `from` or more, and below `to`, are members. */
export function hasAllBetween(set: Bitset, from: number, to: number): boolean {
  for (let word = from >>> 5; word << 5 < to; word++) {
    const gaps = word === from >>> 5 ? ~set[word]! & (-1 << from) : ~set[word]!;
    if (gaps !== 0) return (word << 5) + 31 - Math.clz32(gaps & -gaps) >= to;
  }
  return true;
}

/** The least member that is `from` or more, or -1. */
export function nextMember(set: Bitset, from: number): number {
  let word = from >>> 5;
  if (word >= set.length) return -1;
  let bits = set[word]! & (-1 << from);
  while (bits === 0) {
    if (++word === set.length) return -1;
    bits = set[word]!;
  }
  return (word << 5) + 31 - Math.clz32(bits & -bits);
}
