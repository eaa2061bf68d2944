import { expect, test } from "vitest";
import { storeWith, tokensOf } from "../fixtures";

test("a drag is drawn at once and sent when it ends", () => {
  const { store, host } = storeWith();
  store.selection.press([4, 5], "replace");
  store.selection.dragTo([1, 2]);
  expect([store.selection.pairs.value, host.sent]).toEqual([[[1, 5]], []]);
  store.selection.release();
  expect(host.sent).toMatchObject([{ kind: "select", cursor: 1, target: { ranges: [[1, 5]] } }]);
});

test("extending changes only the last range, and can shrink it", () => {
  const { selection } = storeWith().store;
  selection.select([0, 1]);
  selection.select([4, 5], "add");
  selection.moveTo(8, true);
  selection.moveTo(6, true);
  expect(selection.pairs.value.flat()).toEqual([0, 1, 4, 7]);
  expect(selection.text()).toBe("The\n old. It");
});

test("a selection from Python extends away from its cursor's other end", () => {
  const { store, host } = storeWith();
  host.publish({}, { selection: [[3, 6]], cursor: 3 });
  store.selection.moveTo(2, true);
  expect(store.selection.pairs.value).toEqual([[2, 6]]);
});

test("kept ranges stay while the cursor moves, until an edit", () => {
  const { selection, editing } = storeWith().store;
  selection.moveTo(0, false);
  selection.keep();
  selection.moveTo(3, false);
  selection.moveTo(4, false);
  expect(selection.pairs.value.flat()).toEqual([0, 1, 4, 5]);
  editing.tag("a");
  selection.moveTo(6, false);
  expect(selection.pairs.value).toEqual([[6, 7]]);
});

test("stepping selects each sentence in turn and stops at the end", () => {
  const { selection } = storeWith().store;
  const texts = [1, 2, 3, 4].map(() => {
    selection.stepSentence(1, false);
    return selection.text();
  });
  expect(texts).toEqual(["The Colosseum is old.", " It stands\n", "Yes", "Yes"]);
});

test("a drag over tokens that Python replaces is dropped", () => {
  const { store, host } = storeWith();
  store.selection.press([1, 2], "replace");
  host.publish({ tokens: { ...tokensOf(["new", " text"]), stamp: 8 } });
  store.selection.release();
  expect(host.sent).toEqual([]);
});

test("nothing can be selected or tagged while another sample is on its way", () => {
  const { store, host } = storeWith();
  store.selection.select([0, 1]);
  store.samples.step(1);
  store.selection.select([1, 2]);
  store.editing.tag("a");
  expect(host.sent.map(({ kind }) => kind)).toEqual(["select", "show"]);
});
