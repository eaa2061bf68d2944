import { expect, test } from "vitest";
import { overlaps, subtract, toPairs, touching, union } from "../../src/state/ranges";

const SIZE = 6;
const rangesOf = (bits: number) =>
  Array.from({ length: SIZE + 1 }, (_, edge) => edge).filter(
    (edge) => ((bits ^ (bits << 1)) >> edge) & 1,
  );

test("union and subtraction agree with bit sets, for every pair of sets", () => {
  for (let a = 0; a < 1 << SIZE; a++) {
    for (let b = 0; b < 1 << SIZE; b++) {
      expect(union(rangesOf(a), rangesOf(b))).toEqual(rangesOf(a | b));
      expect(subtract(rangesOf(a), rangesOf(b))).toEqual(rangesOf(a & ~b));
    }
  }
});

test("hits that touch are fused by a union", () => {
  expect(toPairs(union([], [1, 2, 2, 3]))).toEqual([[1, 3]]);
});

test("ranges are half-open", () => {
  expect([overlaps([2, 4], 0, 2), overlaps([2, 4], 3, 9), overlaps([2, 4], 4, 9)]).toEqual([
    false,
    true,
    false,
  ]);
  expect(touching([0, 2, 3, 6, 8, 9], 2, 8)).toEqual([[3, 6]]);
});
