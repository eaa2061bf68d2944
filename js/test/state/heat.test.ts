import { expect, test } from "vitest";
import { fillOf, legendEnds } from "../../src/state/heat";

const heat = (low: number, high: number) => ({
  key: "k",
  values: Float32Array.of(),
  categories: null,
  low,
  high,
});

test("log-probabilities get stronger as they fall, and outliers are clamped", () => {
  expect(legendEnds(heat(-8, 0))).toEqual([0, -8]);
  expect(fillOf(heat(-8, 0), -Infinity)).toBe(fillOf(heat(0, 8), 8));
  expect(fillOf(heat(-8, 0), Number.NaN)).toBeUndefined();
});

test("signed values get two hues of equal strength", () => {
  const [negative, positive] = [-1, 1].map((value) => fillOf(heat(-2, 2), value)?.split("/"));
  expect(negative?.[0]).not.toBe(positive?.[0]);
  expect(negative?.[1]).toBe(positive?.[1]);
});
