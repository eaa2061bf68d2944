import { expect, test } from "vitest";
import { stateWith, tokensOf } from "../fixtures";

const annotations = {
  tags: [{ name: "a", ranges: [0, 4], metadata: "{}" }],
  spans: [],
  template: [],
  shared: [],
};

test("edits are drawn in order over what Python last said", () => {
  const { selection, editing, session } = stateWith({ annotations }).state;
  selection.select([2, 6]);
  editing.untag();
  editing.tag("b");
  void editing.apply({ kind: "rename_tag", sample: null, name: "b", to: "c" });
  editing.addSpan("s");
  expect(session.annotations.value).toMatchObject({
    tags: [
      { name: "a", ranges: [0, 2] },
      { name: "c", ranges: [2, 6] },
    ],
    spans: [{ name: "s", ranges: [2, 6] }],
  });
  expect(session.unconfirmed.value).toEqual([2, 6]);
});

test("a refused edit disappears, and its reason outlasts later notes", async () => {
  const { state, host } = stateWith();
  host.publish({}, { selection: [[0, 1]] });
  state.editing.tag("a");
  await host.answer("no");
  state.session.inform("Saved");
  expect(state.session.annotations.value.tags).toEqual([]);
  expect(state.session.notice.value).toEqual({ tone: "error", text: "no" });
});

test("a pending edit is not drawn on other tokens", () => {
  const { state, host } = stateWith();
  state.selection.select([0, 1]);
  state.editing.tag("a");
  host.publish({ tokens: { ...tokensOf(["other"]), stamp: 8 } });
  expect([state.session.annotations.value.tags, state.selection.pairs.value]).toEqual([[], []]);
});

test("a pending extra shows in the heat map without changing Python's values", () => {
  const heat = { key: "p", values: Float32Array.of(1, 2, 3), categories: null, low: 0, high: 3 };
  const { selection, editing, session } = stateWith({ heat }).state;
  selection.select([1, 2]);
  void editing.setExtra({ key: "p", type: "number", text: "0.5" });
  expect([...(session.heat.value?.values ?? []), ...heat.values]).toEqual([1, 0.5, 3, 1, 2, 3]);
});

test("Backspace leaves hidden tags alone", () => {
  const { state, host } = stateWith({ annotations });
  host.publish({}, { selection: [[0, 1]], hidden: ["a"] });
  state.editing.untag();
  expect(host.sent).toEqual([]);
});
