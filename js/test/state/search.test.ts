import { expect, test } from "vitest";
import type { HitRow, Hits, Query } from "../../src/state/protocol";
import { stateWith } from "../fixtures";

const query = (text: string): Query => ({
  mode: "text",
  text,
  everywhere: true,
  within: null,
  by: null,
});
const row = (sample: number, start: number): HitRow => ({
  ...{ sample, start, end: start + 1 },
  ...{ id: "", before: "", match: "", after: "", together: 1 },
});
const hits: Hits = {
  ...{ search: 5, query: query("s"), error: null, count: 3, sampleCount: 2, earlier: 0 },
  ...{
    perSample: Int32Array.of(2, 1),
    here: [2, 3, 7, 8],
    rows: [row(0, 2), row(0, 7), row(1, 4)],
  },
};

function reviewing() {
  const { state, host } = stateWith();
  host.publish({ hits }, { query: hits.query, cursor: 4 });
  return { review: state.hitList, state, host };
}

test("Python reads typed text, unless the user has called it plain", () => {
  const { search } = stateWith().state;
  const modes = [
    () => search.update({ mode: "text", text: "found by its selection" }),
    () => search.type("/a/"),
    () => search.setMode("text"),
    () => search.type("/ab/"),
    () => search.clear(),
  ].map((step) => {
    step();
    return search.query.value.mode;
  });
  expect(modes).toEqual(["text", "auto", "text", "text", "auto"]);
});

test("typing keeps one search in flight, and then sends only the latest", async () => {
  const { state, host } = stateWith();
  for (const text of ["P", "Pa", "Par"]) state.search.update({ text });
  host.publish({}, { query: query("P") });
  await host.answer();
  expect(host.sent).toMatchObject([{ query: { text: "P" } }, { query: { text: "Par" } }]);
  expect(state.search.query.value.text).toBe("Par");
});

test("a query from Python replaces what was typed", async () => {
  const { state, host } = stateWith();
  state.search.update({ text: "typed" });
  await host.answer();
  host.publish({}, { query: query("python") });
  expect(state.search.query.value.text).toBe("python");
});

test("stepping starts at the cursor, crosses samples and wraps", async () => {
  const { review } = reviewing();
  const visited = [];
  for (const direction of [1, 1, 1, -1] as const) {
    await review.step(direction);
    visited.push(review.current.value);
  }
  expect(visited).toEqual([1, 2, 0, 2]);
});

test("unticked matches are left out of the edit and of its preview", () => {
  const { review } = reviewing();
  review.toggle(row(0, 2));
  expect(review.subject()).toMatchObject({
    target: { search: 5, only: false, listed: [[0, 2]] },
    place: { ranges: [[7, 8]] },
  });
  review.tickAll(false);
  expect(review.subject()).toBeNull();
});

test("matches in one token are ticked together, and previewed as one range", () => {
  const { review, host } = reviewing();
  host.publish({ hits: { ...hits, count: 5, here: [2, 3, 2, 3, 7, 8, 7, 9] } });
  review.toggle({ ...row(0, 2), together: 2 });
  expect([review.tickedCount.value, review.subject()?.place?.ranges]).toEqual([3, [[7, 9]]]);
});

test("an edit made before the hits have come names the query in the box, without others' ticks", () => {
  const { review, state } = reviewing();
  review.toggle(row(0, 2));
  state.search.update({ text: "st" });
  expect(review.subject()).toMatchObject({
    target: { query: query("st"), listed: [] },
    place: null,
  });
});

test("unticks hold in another scope, even before its hits have come", () => {
  const { review, state } = reviewing();
  review.toggle(row(0, 2));
  state.search.update({ within: "assistant" });
  expect(review.subject()?.target).toMatchObject({
    query: { within: "assistant" },
    listed: [[0, 2]],
  });
});

test("a step that lands after the user has turned elsewhere selects nothing", async () => {
  const { review, state, host } = reviewing();
  state.search.update({ within: null });
  const landed = review.step(1);
  expect(review.waiting).toBe(true);
  review.abandonSteps();
  await Promise.all([host.answer(), landed]);
  expect(host.sent.map(({ kind }) => kind)).toEqual(["search"]);
});
