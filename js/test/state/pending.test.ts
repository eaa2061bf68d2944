import { expect, test } from "vitest";
import { guessType } from "../../src/state/editing";
import { storeWith, tokensOf } from "../fixtures";

const marks = {
  tags: [{ name: "a", ranges: [0, 4], metadata: "{}" }],
  spans: [],
  template: [],
  shared: [],
};

test("edits are drawn in order over what Python last said", () => {
  const { selection, editing, session } = storeWith({ marks }).store;
  selection.select([2, 6]);
  editing.untag();
  editing.tag("b");
  void editing.apply({ kind: "rename_tag", sample: null, name: "b", to: "c" });
  editing.addSpan("s");
  expect(session.marks.value).toMatchObject({
    tags: [
      { name: "a", ranges: [0, 2] },
      { name: "c", ranges: [2, 6] },
    ],
    spans: [{ name: "s", ranges: [2, 6] }],
  });
  expect(session.unconfirmed.value).toEqual([2, 6]);
});

test("a refused edit disappears, and its reason outlasts later notes", async () => {
  const { store, host } = storeWith();
  host.publish({}, { selection: [[0, 1]] });
  store.editing.tag("a");
  await host.answer("no");
  store.session.inform("Saved");
  expect(store.session.marks.value.tags).toEqual([]);
  expect(store.session.notice.value).toEqual({ tone: "error", text: "no" });
});

test("a pending edit is not drawn on other tokens", () => {
  const { store, host } = storeWith();
  store.selection.select([0, 1]);
  store.editing.tag("a");
  host.publish({ tokens: { ...tokensOf(["other"]), stamp: 8 } });
  expect([store.session.marks.value.tags, store.selection.pairs.value]).toEqual([[], []]);
});

test("a pending extra shows in the heat map without changing Python's values", () => {
  const heat = { key: "p", values: Float32Array.of(1, 2, 3), categories: null, low: 0, high: 3 };
  const { selection, editing, session } = storeWith({ heat }).store;
  selection.select([1, 2]);
  void editing.setExtra({ key: "p", type: "number", text: "0.5" });
  expect([...(session.heat.value?.values ?? []), ...heat.values]).toEqual([1, 0.5, 3, 1, 2, 3]);
});

test("Backspace leaves hidden tags alone", () => {
  const { store, host } = storeWith({ marks });
  host.publish({}, { selection: [[0, 1]], hidden: ["a"] });
  store.editing.untag();
  expect(host.sent).toEqual([]);
});

test.each([
  ["-1e-3", "number"],
  ["NaN", "number"],
  ["True", "boolean"],
  ["[1", "json"],
  ["null", "json"],
  ["1st", "text"],
  ["", "text"],
])("%j is taken for %s", (text, type) => expect(guessType(text)).toBe(type));
