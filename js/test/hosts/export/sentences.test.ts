import { expect, test } from "vitest";
import { sentencesIn } from "../../../src/hosts/export/sentences";

test("a sentence has its tokens and the rest of a split character, but no line break", () => {
  const strings = ["It", " is", " 3", ".", "5", ".", " لماذا", "؟", "", " So", "!", "\n", "End"];
  expect(sentencesIn(strings, [], [])).toEqual([0, 6, 6, 9, 9, 11, 12, 13]);
});

test("sentences leave out the template, and end with their message", () => {
  const message = (start: number, end: number) => ({
    start,
    end,
    label: "user",
    generated: false,
    folds: [],
  });
  const strings = ["<s>", "one", " two", " three", "</s>"];
  expect(sentencesIn(strings, [message(0, 3), message(3, 5)], [0, 1, 4, 5])).toEqual([1, 3, 3, 4]);
});
