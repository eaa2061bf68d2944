import { expect, test } from "vitest";
import { assignLabels } from "../../src/state/labels";

test("labels keep their key and colour when another goes, and a new one takes the free key", () => {
  const before = assignLabels([], ["a", "b", "c"]);
  const after = assignLabels(before, ["new", "c", "a"]);
  expect(after.map(({ name, digit }) => `${digit}${name}`)).toEqual(["1a", "2new", "3c"]);
  expect([after[0], after[2]]).toEqual([before[0], before[2]]);
});

test("ten labels get ten colours, and nine get keys", () => {
  const labels = assignLabels([], [..."aku4bcdefg"]);
  expect(new Set(labels.map(({ color }) => color)).size).toBe(10);
  expect(labels.map(({ digit }) => digit)).toEqual([1, 2, 3, 4, 5, 6, 7, 8, 9, null]);
});
