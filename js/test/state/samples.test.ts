import { expect, test } from "vitest";
import { snapshotOf, stateWith } from "../fixtures";

test.each([
  ["id", [3, 2, 1, 0]],
  ["longest", [1, 3, 2, 0]],
  ["lowest", [1, 3, 0, 2]],
  ["highest", [0, 3, 1, 2]],
] as const)("sorted by %s", (order, rows) => {
  const { samples } = stateWith().state;
  samples.order.value = order;
  expect(samples.rows.value).toEqual(rows);
});

test("the text filter joins previews with what Python finds, and combines with a verdict", async () => {
  const { state, host } = stateWith();
  host.answers = { containing: Int32Array.of(2, 3) };
  await state.samples.filterByText("PAR");
  expect(state.samples.rows.value).toEqual([1, 2, 3]);
  state.samples.verdict.value = "fail";
  expect(state.samples.rows.value).toEqual([1, 3]);
});

test("next goes on from a sample that has just left the list", () => {
  const tags = [{ name: "done", count: 2, samples: Int32Array.of(1, 2) }];
  const { state, host } = stateWith({
    catalog: { tags, annotations: [], extras: [], scorers: [] },
  });
  host.publish({}, { sample: 1 });
  state.samples.tag.value = { name: "done", present: false };
  state.samples.step(1);
  expect(host.sent).toMatchObject([{ kind: "show", sample: 3 }]);
});

function branched(...origins: number[]) {
  const samples = { ...snapshotOf().samples, origins: Int32Array.from(origins) };
  return stateWith({ samples }).state.samples;
}

test("a branch shows under its origin, and moves only among its like", () => {
  const samples = branched(-1, -1, 0, 0);
  expect(samples.rows.value).toEqual([0, 2, 3, 1]);
  expect(samples.move(0, 1)).toMatchObject({ sample: 0, side: "after", other: 1 });
  expect(samples.move(3, 2)).toMatchObject({ sample: 1, side: "before", other: 0 });
  expect(samples.move(2, 1)).toMatchObject({ sample: 3, side: "before", other: 2 });
  expect(samples.move(2, 3)).toBeNull();
});

test("samples that are each other's origin are still listed", () => {
  expect(branched(1, 0, 2, -1).rows.value).toEqual([3, 0, 1, 2]);
});
