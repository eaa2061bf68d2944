import { expect, test } from "vitest";
import type { StoredView } from "../../src/state/protocol";
import { followsPointer, initialSlice, keyOf } from "../../src/state/stored";

const VIEW: StoredView = {
  name: "acts",
  reference: "store.acts",
  description: "",
  pairs: false,
  latents: false,
  predictsNext: true,
  axes: [
    { name: "hook", labels: ["a's", "b"], size: 2, summaries: [], initial: "a's" },
    { name: "layer", labels: [0, 5, 11], size: 3, summaries: ["mean"], initial: 11 },
  ],
};

test("a slice is written as an expression", () => {
  expect(keyOf(initialSlice(VIEW))).toBe(`prev(store.acts("a's", 11))`);
});

test("a slice of pairs follows the pointer unless it names a source", () => {
  const slice = initialSlice({ ...VIEW, pairs: true });
  expect(followsPointer(slice)).toBe(true);
  expect(followsPointer({ ...slice, picks: [...slice.picks, 0] })).toBe(false);
});
