import { afterEach, expect, test, vi } from "vitest";
import type { Span } from "../../src/state/protocol";
import { spansByUnit } from "../../src/state/units";
import { snapshotOf, stateWith, tokensOf, WORDS } from "../fixtures";

const code = (name: string, key: string) => ({
  name,
  key,
  definition: "",
  color: null,
  group: "a",
});
const span = (name: string, by: string, ranges: number[], at = ""): Span => ({
  key: JSON.stringify([name, by, ranges, false]),
  name,
  by,
  ranges,
  at,
});
const tick = () => new Promise((resolve) => setTimeout(resolve));

function reviewWith(...spans: Span[]) {
  const { options, annotations } = snapshotOf();
  const units = [0, 6, 6, 8, 9, 10];
  const finished = Int32Array.of(1);
  return stateWith({
    options: { ...options, by: "me" },
    annotations: { ...annotations, spans },
    codebook: [code("plan", "1"), code("check", "2")],
    review: { unit: "sentence", within: null, units, finished, elsewhere: {}, version: 0 },
  });
}

afterEach(() => void vi.restoreAllMocks());

test("labels are drawn before Python answers, and a key too many changes none", () => {
  const { state } = reviewWith(span("check", "judge", [0, 6]), span("plan", "me", [0, 8]));
  state.labelling.moveTo(1);
  for (const name of ["check", "plan", "check"]) state.labelling.label(name);
  expect(state.session.annotations.value.spans.map(({ key }) => key)).toEqual([
    '["plan","me",[0,6],false]',
    '["check","me",[6,8],false]',
    '["plan","me",[9,10],false]',
  ]);
  expect(state.session.allAnnotations.value.spans).toHaveLength(4);
});

test("a label that is given again behind a pending undo is not lost", () => {
  const { state, host } = reviewWith();
  state.labelling.label("plan");
  state.labelling.undo();
  state.labelling.label("plan");
  const edits = host.sent.filter(({ kind }) => kind === "label" || kind === "undo");
  expect(edits).toEqual([edits[0], { kind: "undo", edit: "test:1" }, edits[0]]);
});

test("a review resumes after the latest label, and not at one that was skipped", () => {
  expect(reviewWith(span("plan", "me", [6, 8])).state.labelling.row.value).toBe(2);
  const later = [span("plan", "me", [9, 10], "1"), span("plan", "me", [0, 6], "2")];
  expect(reviewWith(...later).state.labelling.row.value).toBe(1);
});

test("a span that spills a token into the next unit does not label it", () => {
  expect([...spansByUnit([span("a", "me", [0, 7])], [0, 6, 6, 12]).keys()]).toEqual([0]);
});

test.each([
  [100, [2]],
  [5000, []],
])("a key pressed %i ms before the next sample arrives labels %o", async (wait, samples) => {
  const { state, host } = reviewWith();
  const clock = vi.spyOn(performance, "now").mockReturnValue(0);
  state.labelling.finish();
  state.labelling.typeAhead.run(() => state.labelling.label("plan"));
  await tick();
  clock.mockReturnValue(wait);
  host.publish({ tokens: { ...tokensOf(WORDS), sample: 2, stamp: 8 } }, { sample: 2 });
  await tick();
  expect(host.sent.flatMap((it) => (it.kind === "label" ? it.target.sample : []))).toEqual(samples);
  expect(state.session.notice.value?.tone).toBe(samples.length ? undefined : "error");
});

test("the sentences of a long sample are fetched, and no edit overtakes them", async () => {
  const { state, host } = stateWith({ sentences: null });
  host.answers.sentences = [0, 6, 6, 10];
  state.selection.stepSentence(1, false);
  state.selection.stepSentence(1, false);
  expect(state.selectionIsReady()).toBe(false);
  await tick();
  expect([state.selection.pairs.value, host.asked.length]).toEqual([[[6, 10]], 1]);
});
