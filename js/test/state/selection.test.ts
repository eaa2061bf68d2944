import { expect, test } from "vitest";
import { stateWith, tokensOf } from "../fixtures";

test("a drag is drawn at once and sent when it ends", () => {
  const { state, host } = stateWith();
  state.selection.press([4, 5], "replace");
  state.selection.dragTo([1, 2]);
  expect([state.selection.pairs.value, host.sent]).toEqual([[[1, 5]], []]);
  state.selection.release();
  expect(host.sent).toMatchObject([{ kind: "select", cursor: 1, target: { ranges: [[1, 5]] } }]);
});

test("extending changes only the last range, and can shrink it", () => {
  const { selection } = stateWith().state;
  selection.select([0, 1]);
  selection.select([4, 5], "add");
  selection.moveTo(8, true);
  selection.moveTo(6, true);
  expect(selection.pairs.value.flat()).toEqual([0, 1, 4, 7]);
  expect(selection.text()).toBe("The\n old. It");
});

test("a selection from Python extends away from its cursor's other end", () => {
  const { state, host } = stateWith();
  host.publish({}, { selection: [[3, 6]], cursor: 3 });
  state.selection.moveTo(2, true);
  expect(state.selection.pairs.value).toEqual([[2, 6]]);
});

test("kept ranges stay while the cursor moves, until an edit", () => {
  const { selection, editing } = stateWith().state;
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
  const { selection } = stateWith().state;
  const texts = [1, 2, 3, 4].map(() => {
    selection.stepSentence(1, false);
    return selection.text();
  });
  expect(texts).toEqual(["The Colosseum is old.", " It stands", "Yes", "Yes"]);
});

test("a drag over tokens that Python replaces is dropped", () => {
  const { state, host } = stateWith();
  state.selection.press([1, 2], "replace");
  host.publish({ tokens: { ...tokensOf(["new", " text"]), stamp: 8 } });
  state.selection.release();
  expect(host.sent).toEqual([]);
});

test("nothing can be selected or tagged while another sample is on its way", () => {
  const { state, host } = stateWith();
  state.selection.select([0, 1]);
  state.samples.step(1);
  state.selection.select([1, 2]);
  state.editing.tag("a");
  expect(host.sent.map(({ kind }) => kind)).toEqual(["select", "show"]);
});
