import { expect, test } from "vitest";
import { guessType } from "../../src/state/editing";

test.each([
  ["[citation needed]", "text"],
  ["[1] Smith", "text"],
  ["{name}", "text"],
  ["[1, NaN, -Infinity]", "json"],
  ['{"a": 1', "json"],
  ["null", "json"],
  ["-1e-3", "number"],
  ["NaN", "number"],
  ["True", "boolean"],
  ["1st", "text"],
  ["", "text"],
])("the typed value %s is %s", (text, type) => {
  expect(guessType(text)).toBe(type);
});
