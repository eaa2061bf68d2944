/** Which spans label which units. */
import type { Span } from "./protocol";
import { at, countOf, firstEndingAfter, pairAt, type Ranges, sizeOf, toPairs } from "./ranges";
import { isLabelBy } from "./spans";

/** As for agreement, a span labels a unit if they share at least half of the shorter of the two. */
export function spansByUnit(spans: readonly Span[], units: Ranges): Map<number, Span[]> {
  const found = new Map<number, Span[]>();
  for (const span of spans) {
    const pairs = toPairs(span.ranges);
    const shared = new Map<number, number>();
    for (const [start, end] of pairs) {
      for (let row = firstEndingAfter(units, start); at(units, 2 * row) < end; row++) {
        const [first, last] = pairAt(units, row);
        shared.set(row, (shared.get(row) ?? 0) + Math.min(end, last) - Math.max(start, first));
      }
    }
    for (const [row, size] of shared) {
      if (2 * size < Math.min(sizeOf(pairs), sizeOf([pairAt(units, row)]))) continue;
      found.set(row, [...(found.get(row) ?? []), span]);
    }
  }
  return found;
}

/** The first unit without a label after the author's latest one, or the number of units. */
export function resumingRow(byUnit: Map<number, Span[]>, units: Ranges, by: string | null): number {
  const labelled = new Set<number>();
  let [latest, row] = ["", 0];
  for (const [index, spans] of byUnit) {
    for (const { at = "" } of spans.filter((span) => isLabelBy(span, by))) {
      labelled.add(index);
      if (at > latest || (at === latest && index > row)) [latest, row] = [at, index];
    }
  }
  while (labelled.has(row)) row++;
  return Math.min(row, countOf(units));
}
