import { computed, type ReadonlySignal } from "@preact/signals";

const sameJson = (a: unknown, b: unknown) => JSON.stringify(a) === JSON.stringify(b);

export const sameItems = <T>(a: readonly T[], b: readonly T[]) =>
  a.length === b.length && a.every((item, index) => item === b[index]);

/** A computed value that keeps its identity while it stays equal, which spares its dependants. */
export function stable<T>(
  compute: () => T,
  same: (a: T, b: T) => boolean = sameJson,
): ReadonlySignal<T> {
  let last: { value: T } | undefined;
  return computed(() => {
    const value = compute();
    if (!last || !same(last.value, value)) last = { value };
    return last.value;
  });
}
