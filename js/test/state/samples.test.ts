import { expect, test } from "vitest";
import { stateWith } from "../fixtures";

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
