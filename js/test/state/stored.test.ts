import { expect, test } from "vitest";
import { initialSlice, keyOf, parseKey, type StoredView } from "../../src/state/stored";

const VIEW: StoredView = {
  name: "acts",
  description: "",
  pairs: false,
  latents: false,
  predictsNext: true,
  axes: [
    { name: "hook", labels: ["a's", "b"], size: 2, summaries: [], initial: "a's" },
    { name: "layer", labels: [0, 5, 11], size: 3, summaries: ["mean"], initial: 11 },
  ],
};
const picksOf = (key: string, extras: string[] = []) => parseKey(key, [VIEW], extras)?.picks;

test("a slice comes back from its key", () => {
  const slice = initialSlice(VIEW);
  expect(keyOf(slice)).toBe(`prev(store.acts("a's", 11))`);
  expect(parseKey(keyOf(slice), [VIEW], [])).toEqual(slice);
});

test("a key is read as Python reads it", () => {
  expect(picksOf("acts")).toEqual(["a's", 11]);
  expect(picksOf("acts('b', -2)")).toEqual(["b", 5]);
  expect(picksOf("acts(b)")).toBeUndefined();
  expect(picksOf("acts", ["acts"])).toBeUndefined();
  expect(picksOf("store.acts", ["acts"])).toEqual(["a's", 11]);
  expect(picksOf("lens.kl(3)")).toBeUndefined();
});
