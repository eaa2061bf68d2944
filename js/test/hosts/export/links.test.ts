import { expect, test } from "vitest";
import { fragmentOf, type Place, placeIn } from "../../../src/hosts/export/links";
import { snapshotOf } from "../../fixtures";

const table = { ...snapshotOf().samples, ids: ["a b+c&d", "twin", "", "twin"] };

test.each<Place>([
  { sample: 0, selection: [[3, 4]], colorBy: "lens.kl(-1)", sharedScale: true },
  { sample: 2, selection: [], colorBy: "", sharedScale: false },
  {
    sample: 3,
    selection: [
      [0, 2],
      [5, 30],
    ],
    colorBy: null,
    sharedScale: false,
  },
])("a place comes back from its fragment, in its own export only", (place) => {
  const fragment = fragmentOf(place, table, 2);
  expect(placeIn(fragment, table, 2)).toEqual(place);
  expect(placeIn(fragment, table, 1)).toBeNull();
});

test("ranges written by hand are sorted, joined and cut to the sample", () => {
  expect(placeIn("#pos=5:99,2,4:6", table, 1)).toMatchObject({
    selection: [
      [2, 3],
      [4, 10],
    ],
  });
});

test("a page's own anchors are not links, and a wrong link says what is wrong", () => {
  expect(placeIn("#introduction", table, 1)).toBeNull();
  for (const pos of ["10", "-1", "x", "4:2"])
    expect(placeIn(`#pos=${pos}`, table, 1)).toContain(pos);
  expect(placeIn("#sample=twin&nth=3", table, 1)).toContain("not here");
});
