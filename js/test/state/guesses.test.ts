import { afterEach, beforeEach, expect, test, vi } from "vitest";
import type { Guesses } from "../../src/state/protocol";
import { stateWith } from "../fixtures";

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

/** Each guess is one token, and its text is its position. */
const ranked = (...starts: number[]): Guesses => ({
  unit: "word",
  layer: 1,
  accepted: 0,
  rejected: 0,
  decisions: [],
  rows: starts.map((start) => ({
    place: { sample: 0, stamp: 1, ranges: [[start, start + 1]] },
    id: "a",
    before: "",
    text: `${start}`,
    after: "",
  })),
});

async function guessing(...starts: number[]) {
  const { host, state } = stateWith();
  const { guesses } = state;
  const rank = async (answer: Guesses) => {
    host.answers.guesses = answer;
    await guesses.list.refresh();
  };
  guesses.startLike("city");
  await rank(ranked(...starts));
  const decided = () =>
    host.sent.flatMap((it) => (it.kind === "label" ? [it.target.ranges[0]?.[0]] : []));
  const listed = () => guesses.rows.value.map(({ text }) => Number(text));
  return { host, state, guesses, rank, decided, listed };
}

test("a key that comes with a guess, and not after it, decides nothing", async () => {
  const { guesses, decided } = await guessing(1, 2);
  guesses.decide("labelled");
  expect(decided()).toEqual([]);
  await vi.runAllTimersAsync();
  guesses.decide("labelled");
  expect(decided()).toEqual([1]);
});

test("a new ranking leaves the current guess and the next where they are", async () => {
  const { guesses, rank, decided, listed } = await guessing(1, 2, 3, 4, 5);
  await vi.runAllTimersAsync();
  guesses.decide("rejected");
  await vi.runAllTimersAsync();
  await rank({ ...ranked(9, 5, 3), decisions: ["rejected"] });
  expect(listed()).toEqual([1, 2, 3, 9, 5]);
  guesses.decide("labelled");
  guesses.decide("labelled");
  expect(decided()).toEqual([1, 2, 3]);
});

test("an undo behind a busy kernel goes back to its guess at once", async () => {
  const { state, guesses, decided } = await guessing(1, 2, 3);
  const stop = guesses.list.followUndo(() => {});
  await vi.runAllTimersAsync();
  guesses.decide("labelled");
  guesses.decide("labelled");
  state.editing.undo();
  expect(guesses.rows.value.map((row) => guesses.decisionOn(row))).toEqual([
    "labelled",
    null,
    null,
  ]);
  guesses.decide("rejected");
  expect(decided()).toEqual([1, 2, 2]);
  stop();
});

test("a run that was stopped does not start again by itself", async () => {
  const { host, guesses } = await guessing();
  const ask = vi.spyOn(host, "ask").mockRejectedValue(new Error("Stopped."));
  await guesses.list.refresh();
  await guesses.list.refresh();
  expect([ask.mock.calls.length, guesses.error.value]).toEqual([1, "Stopped."]);
});
