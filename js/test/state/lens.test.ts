import { expect, test, vi } from "vitest";
import { axisFor, spreadLabels } from "../../src/state/axis";
import { partnerOf } from "../../src/state/compare";
import { Inquiry } from "../../src/state/inquiry";
import { startOfLens } from "../../src/state/lens";
import { chooseLayers, LensData, SCALES, spreadLayers } from "../../src/state/lensData";
import type { Prediction } from "../../src/state/protocol";
import { trajectoriesOf, valuesOf } from "../../src/state/trajectories";
import { BusyHost, stateWith } from "../fixtures";

const GAP = Number.NaN;
const candidate = (id: number) => ({ key: `#${id}`, token: "\ufffd" });
const PREDICTION: Prediction = {
  layers: [0, 5],
  tracked: [],
  sampleTarget: null,
  candidates: [0, 1, 2, 3, 4, 5].map(candidate),
  probs: Float64Array.of(0.5, 0.125, 0.25, GAP, ...Array(8).fill(0.0625)),
  ranks: Float64Array.of(1, GAP, GAP, GAP, GAP, GAP, GAP, GAP, GAP, 1, 40, 7),
  topK: [[0], [4]],
  target: 5,
};
const settle = () => new Promise((resolve) => setTimeout(resolve));

test("a group's sum is a gap wherever a member has none", () => {
  expect(valuesOf(PREDICTION, [0, 1].map(candidate), "linear")).toEqual([0.75, GAP]);
  expect(valuesOf(PREDICTION, [candidate(99)], "linear")).toEqual([GAP, GAP]);
});

test("a group has a rank only where no unranked member could beat it", () => {
  expect(valuesOf(PREDICTION, [0, 5].map(candidate), "rank")).toEqual([1, GAP]);
  expect(valuesOf(PREDICTION, [candidate(5)], "rank")).toEqual([40, 7]);
});

test("pins come first, then the answer, the actual token, the peaks and the preview", () => {
  const keys = (...pins: number[]) =>
    trajectoriesOf(
      PREDICTION,
      pins.map((id) => [candidate(id)]),
      candidate(3),
      "log",
    ).map(({ pin }) => pin[0]?.key);
  expect(keys()).toEqual(["#4", "#5", "#0", "#1", "#3"]);
  expect(keys(2)).toEqual(["#2", "#4", "#5", "#0", "#3"]);
});

test("a group is unpinned as one", () => {
  const { lens } = stateWith().state;
  for (const id of [1, 2]) lens.togglePin(candidate(id));
  lens.group();
  lens.togglePin(candidate(3));
  expect(lens.pins.value.map((pin) => pin.length)).toEqual([2, 1]);
  lens.togglePin(candidate(2));
  expect(lens.pins.value).toEqual([[candidate(3)]]);
});

test("fewer layers still end with the last", () => {
  expect(spreadLayers([0, 1, 2, 3, 4, 5, 9], 3)).toEqual([0, 3, 9]);
  expect(spreadLayers([0, 1, 9], 1)).toEqual([9]);
});

test("a zero has a colour and a gap has none", () => {
  expect(SCALES.prob.fill(0)).toBe("rgb(59 125 246 / 0.10)");
  expect(SCALES.prob.fill(GAP)).toBeUndefined();
});

test("axes cover their values, and the first rank is at the top", () => {
  expect(axisFor([0.02, 0.9, GAP], "linear").ticks).toEqual([0, 0.5, 1]);
  expect(axisFor([-3, 1], "linear").ticks).toEqual([-3, -2, -1, 0, 1]);
  expect(axisFor([0.003, 0], "log").ticks).toEqual([0.001, 0.01, 0.1, 1]);
  expect([1, 100].map(axisFor([1, 70], "rank").share)).toEqual([1, 0]);
  expect(spreadLabels([100, 0, 99], 10, 100)).toEqual([100, 0, 90]);
});

test("the lens opens by itself until the user shuts it", () => {
  const { state } = stateWith({ lens: { version: 1, readable: true } });
  expect(state.tab.value).toBe("lens");
  state.showTab(null);
  expect(state.restingTab()).toBeNull();
  expect(stateWith({ lens: { version: 1, readable: false } }).state.tab.value).toBeNull();
});

test("a lens is fetched anew only when it has changed", () => {
  const { host, state } = stateWith({ lens: { version: 1, readable: true } });
  const before = state.lens.data.value;
  host.publish({ lens: { version: 1, readable: true } }, { revision: 5 });
  expect(state.lens.data.value).toBe(before);
  host.publish({ lens: { version: 2, readable: true } });
  expect(state.lens.data.value).not.toBe(before);
});

test("the newest question is asked first, and none twice", async () => {
  const host = new BusyHost();
  const inquiry = new Inquiry(host);
  const question = (text: string) => ({ kind: "containing" as const, text });
  for (const text of "abcdefe") inquiry.get(question(text));
  await settle();
  inquiry.get(question("e"));
  await settle();
  expect(host.asked).toEqual([..."efdc"].map(question));
});

test("a question that failed for want of a kernel is asked again when that is back", async () => {
  const host = new BusyHost();
  const inquiry = new Inquiry(host);
  host.link.value = "lost";
  host.answers.script = "pass";
  vi.spyOn(host, "ask").mockRejectedValueOnce(new Error("gone"));
  inquiry.get({ kind: "script" });
  await settle();
  expect(inquiry.get({ kind: "script" }).error).toBe("gone");
  host.link.value = "live";
  inquiry.get({ kind: "script" });
  await settle();
  expect(inquiry.get({ kind: "script" })).toEqual({ answer: "pass" });
});

test("tiles are fetched far ahead only once a scroll has paused", async () => {
  vi.useFakeTimers();
  const host = new BusyHost();
  host.answers.outline = { layers: [0], first: 20, last: 139 };
  const data = new LensData(host, 0, "logit_lens");
  const startsAfter = async (milliseconds: number) => {
    await vi.advanceTimersByTimeAsync(milliseconds);
    return host.asked.flatMap((it) => (it.kind === "tile" ? it.start : []));
  };
  expect(data.layers).toEqual([]);
  await startsAfter(0);
  data.lookAround(50);
  data.noteScroll();
  expect(await startsAfter(100)).toEqual([48, 64, 32, 80, 16, 96]);
  expect((await startsAfter(200)).slice(6)).toEqual([112, 128]);
  vi.useRealTimers();
});

test("a token without an equal lies as far past the last one that has", () => {
  const partners = Int32Array.of(-1, 4, -1, -1);
  expect([0, 1, 2, 3].map((position) => partnerOf(partners, position, 6))).toEqual([0, 4, 5, 5]);
});

test("a lens value is read where the token is predicted, and an extra at the token", () => {
  const extras = [
    { key: "logit_lens", scalar: false },
    { key: "logprob", scalar: true },
  ];
  const { compare } = stateWith({
    catalog: { tags: [], annotations: [], extras, scorers: ["s"] },
  }).state;
  expect(compare.grouping.value).toMatchObject({
    value: "lens.target_prob",
    predicting: true,
    verdict: true,
  });
  compare.chooseValue("logprob");
  expect(compare.grouping.value).toMatchObject({ value: "logprob", predicting: false });
});

test("a token with more layers than its neighbours takes no row from them", () => {
  const [few, all] = [[0, 4, 8, 12, 16, 20, 23], Array.from({ length: 24 }, (_, layer) => layer)];
  const counts = all.map((layer) => (few.includes(layer) ? 30 : 1));
  for (let rows = 2; rows <= 24; rows++) {
    const chosen = chooseLayers(all, counts, rows);
    expect(chosen).toEqual(expect.arrayContaining(spreadLayers(few, rows)));
    expect(new Set(chosen).size).toBe(rows);
  }
});

test("the lens starts at the first token that predicts text and not a marker", () => {
  const template = [0, 3, 9, 14];
  expect(startOfLens(0, 20, template)).toBe(2);
  expect(startOfLens(9, Infinity, template)).toBe(13);
  expect(startOfLens(13, 13, template)).toBe(13);
  expect(startOfLens(9, 11, template)).toBe(9);
  expect(startOfLens(0, 20, [])).toBe(0);
  expect(startOfLens(0, -1, [])).toBe(0);
});
