import { expect, test } from "vitest";
import { tagColors } from "../../src/state/colors";

const NAMES = [..."aku4bcdefg"];

test("a tag's colour depends neither on the order of the tags nor on unused labels", () => {
  const tags = NAMES.slice(0, 5);
  const live = tagColors([...tags].reverse(), [...NAMES].reverse());
  for (const [name, color] of tagColors(tags, [])) expect(live.get(name)).toBe(color);
  expect(new Set(live.values()).size).toBe(10);
});
