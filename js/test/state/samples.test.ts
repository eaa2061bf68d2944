import { expect, test } from "vitest";
import { storeWith } from "../fixtures";

test.each([
  ["id", [3, 2, 1, 0]],
  ["longest", [1, 3, 2, 0]],
  ["lowest", [1, 3, 0, 2]],
  ["highest", [0, 3, 1, 2]],
] as const)("sorted by %s", (order, rows) => {
  const { samples } = storeWith().store;
  samples.order.value = order;
  expect(samples.rows.value).toEqual(rows);
});

test("the text filter joins previews with what Python finds, and combines with a verdict", async () => {
  const { store, host } = storeWith();
  host.answers = { containing: Int32Array.of(2, 3) };
  await store.samples.filterByText("PAR");
  expect(store.samples.rows.value).toEqual([1, 2, 3]);
  store.samples.verdict.value = "fail";
  expect(store.samples.rows.value).toEqual([1, 3]);
});

test("next goes on from a sample that has just left the list", () => {
  const tags = [{ name: "done", count: 2, samples: Int32Array.of(1, 2) }];
  const { store, host } = storeWith({
    catalog: { tags, annotations: [], extras: [], scorers: [] },
  });
  host.publish({}, { sample: 1 });
  store.samples.tag.value = { name: "done", present: false };
  store.samples.step(1);
  expect(host.sent).toMatchObject([{ kind: "show", sample: 3 }]);
});
