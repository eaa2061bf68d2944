import { expect, test } from "vitest";
import type { Message } from "../../src/state/protocol";
import { textOf } from "../../src/state/text";
import { Geometry, MAX_SCROLL_HEIGHT } from "../../src/tokens/geometry";
import { glyphOf } from "../../src/tokens/glyphs";
import { MAX_LANES, type Stretch, underlinesOf } from "../../src/tokens/lanes";
import { Layout } from "../../src/tokens/layout";
import { Typeset } from "../../src/tokens/typeset";
import { Viewport } from "../../src/tokens/viewport";
import { stateWith, tokensOf, WORDS } from "../fixtures";

const metrics = { cell: 10, measure: (text: string) => 20 * [...text].length };
const layoutOf = (
  pieces: string[],
  width: number,
  messages: Message[] = [],
  folded: number[] = [],
) => new Layout(new Typeset(tokensOf(pieces), metrics), messages, width, new Set(folded));
const lines = ({ rows, typeset }: Layout) =>
  rows.map((row) =>
    row.kind === "text" ? textOf(typeset.tokens, [row.start, row.end]) : row.kind,
  );
const mark = (name: string, ranges: number[]): Stretch => ({
  kind: "tag",
  name,
  ranges,
  color: "",
});

test("rows break at newlines and between words", () => {
  expect(lines(layoutOf(WORDS, 120))).toEqual([
    "The",
    " Colosseum",
    " is old. It",
    " stands\n",
    "Yes",
  ]);
});

test("a split character stays on one row, and a token wider than the row gets its own", () => {
  const { rows } = layoutOf(["ab", "🙂", "", "", "x".repeat(50), "c"], 45);
  expect(rows.map(({ start }) => start)).toEqual([0, 1, 4, 5]);
});

test("indentation after a newline moves to the next row, and each paragraph has its direction", () => {
  const { rows } = layoutOf(["if", ":\n  ", "x", "\n\n", "1", " שלום"], 500);
  expect(rows.map(({ indent, rtl, gap }) => [indent, rtl, gap])).toEqual([
    [0, false, false],
    [20, false, true],
    [0, true, false],
  ]);
});

test("a folded section takes one row, which the arrows skip", () => {
  const folds = [{ start: 3, end: 6, label: "reasoning" }];
  const layout = layoutOf(
    WORDS,
    500,
    [{ start: 1, end: 9, label: "user", generated: false, folds }],
    [3],
  );
  expect(lines(layout)).toEqual(["The", "message", " Colosseum", "fold", " It stands\n", "Yes"]);
  expect([layout.rowOf(4), layout.positionBelow(2, 1)]).toEqual([3, 7]);
});

test("the newline after an end-of-turn token does not get a row of its own", () => {
  const messages = [0, 2].map((start) => ({
    start,
    end: 2 * start + 2,
    label: "",
    generated: false,
    folds: [],
  }));
  expect(lines(layoutOf(["Hi", "<|end|>", "\n", "Yes"], 500, messages))).toEqual([
    "message",
    "Hi<|end|>\n",
    "message",
    "Yes",
  ]);
});

test("invisible characters get signs, but joiners inside visible text do their job", () => {
  expect(glyphOf("a\u202e").pieces).toEqual(["a", { sign: "202E", kind: "code" }]);
  expect(glyphOf("👩\u200d🔬").pieces).toEqual(["👩\u200d🔬"]);
  expect(glyphOf("\u200d").pieces).toEqual([{ sign: "200D", kind: "code" }]);
});

test("overlapping marks get their own lanes, the shortest first, and others share one", () => {
  const edges = Array.from({ length: 11 }, (_, index) => 30 * index);
  const found = underlinesOf(
    [mark("long", [0, 10]), mark("a", [1, 2]), mark("b", [5, 7])],
    0,
    edges,
  );
  expect(Object.fromEntries(found.map((it) => [it.mark.name, it.lane]))).toEqual({
    a: 0,
    b: 0,
    long: 1,
  });
});

test("a label that would run into the next of its tag is drawn once", () => {
  const found = underlinesOf([mark("a long name", [0, 1, 2, 3])], 0, [0, 10, 20, 30]);
  expect(found.map(({ labelled }) => labelled)).toEqual([true, false]);
});

test.each([50, 300_000])("%i rows scroll to their very end within the browser's limit", (count) => {
  const geometry = new Geometry(layoutOf(Array(count).fill("\n"), 500), [mark("a", [3, 9])], 400);
  expect(geometry.scrollHeight).toBeLessThanOrEqual(MAX_SCROLL_HEIGHT + 400);
  const { first, end } = geometry.windowAt(geometry.placeAt(geometry.scrollHeight - 400));
  expect(end).toBe(count);
  expect(end - first).toBeLessThan(25);
  expect(geometry.placeAt(geometry.offsetOf(5.5))).toBeCloseTo(5.5);
});

test("the same text stays at the top when the width changes", () => {
  const viewport = new Viewport(stateWith({ tokens: tokensOf(Array(5000).fill(" word")) }).state);
  [viewport.metrics.value, viewport.width.value, viewport.height.value] = [metrics, 500, 300];
  viewport.scrollTo(100);
  viewport.width.value = 250;
  expect(viewport.top.value).toBe(200);
});

test("marks that find no lane are counted on one line, and others still get theirs", () => {
  const mark = (name: string, ranges: number[]): Stretch => ({
    kind: "tag",
    name,
    color: "",
    ranges,
  });
  const annotations = Array.from({ length: 200 }, (_, index) => mark(`t${index}`, [1, 2]));
  const found = underlinesOf(
    [...annotations, mark("apart", [3, 5])],
    0,
    [0, 100, 200, 300, 400, 500],
  );
  expect(found.slice(MAX_LANES)).toMatchObject([
    { mark: { name: "apart" }, lane: 0 },
    { mark: { name: `+${200 - MAX_LANES} more` }, range: [1, 2], lane: MAX_LANES },
  ]);
});
