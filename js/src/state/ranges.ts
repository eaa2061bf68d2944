/** Sorted, disjoint, half-open ranges, stored flat: start, end, start, end, ... */
export type Ranges = ArrayLike<number>;
export type Pair = [number, number];

export const NO_RANGES: Ranges = [];

/** For indices that are in bounds by construction. */
export const at = <T>(items: ArrayLike<T>, index: number): T => items[index] as T;

export const clamp = (value: number, low: number, high: number) =>
  Math.max(low, Math.min(high, value));

/** The first index in [0, length) that passes a monotonic test, or `length`. */
export function bisect(length: number, passes: (index: number) => boolean): number {
  let low = 0;
  let high = length;
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (passes(middle)) high = middle;
    else low = middle + 1;
  }
  return low;
}

export const countOf = (ranges: Ranges) => ranges.length / 2;

export const pairAt = (ranges: Ranges, index: number): Pair => [
  at(ranges, 2 * index),
  at(ranges, 2 * index + 1),
];

export const toPairs = (ranges: Ranges): Pair[] =>
  Array.from({ length: countOf(ranges) }, (_, index) => pairAt(ranges, index));

export const sizeOf = (pairs: Pair[]) => pairs.reduce((sum, [start, end]) => sum + end - start, 0);

export const firstEndingAfter = (ranges: Ranges, position: number) =>
  bisect(countOf(ranges), (index) => at(ranges, 2 * index + 1) > position);

export function overlaps(ranges: Ranges, start: number, end: number): boolean {
  const index = firstEndingAfter(ranges, start);
  return index < countOf(ranges) && at(ranges, 2 * index) < end;
}

/** The ranges that share a position with [start, end), uncut. */
export function touching(ranges: Ranges, start: number, end: number): Pair[] {
  const found: Pair[] = [];
  for (let index = firstEndingAfter(ranges, start); index < countOf(ranges); index++) {
    if (at(ranges, 2 * index) >= end) break;
    found.push(pairAt(ranges, index));
  }
  return found;
}

/** Joins pairs that are sorted by their start but may overlap. */
export function fuse(pairs: Pair[]): Pair[] {
  const fused: Pair[] = [];
  for (const [start, end] of pairs) {
    const last = fused.at(-1);
    if (last && start <= last[1]) last[1] = Math.max(last[1], end);
    else fused.push([start, end]);
  }
  return fused;
}

function combine(a: Ranges, b: Ranges, keep: (inA: boolean, inB: boolean) => boolean): number[] {
  const edges: number[] = [];
  let i = 0;
  let j = 0;
  while (i < a.length || j < b.length) {
    const edge = Math.min(a[i] ?? Infinity, b[j] ?? Infinity);
    while (a[i] === edge) i++;
    while (b[j] === edge) j++;
    if (keep(i % 2 === 1, j % 2 === 1) !== (edges.length % 2 === 1)) edges.push(edge);
  }
  return edges;
}

export const union = (a: Ranges, b: Ranges) => combine(a, b, (inA, inB) => inA || inB);
export const subtract = (a: Ranges, b: Ranges) => combine(a, b, (inA, inB) => inA && !inB);
