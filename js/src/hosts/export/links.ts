/** A place in an export as the end of a URL: `#sample=ID&pos=3:7,12&color=logprob`. */
import type { SampleTable, View } from "../../state/protocol";
import { at, fuse, type Pair } from "../../state/ranges";

/** A colour of null is the one that the export opens with, and an empty one is none. */
export type Place = Pick<View, "sample" | "selection" | "colorBy" | "sharedScale">;

const MAX_RANGES = 200;

const rowsWithId = ({ ids }: SampleTable, id: string | null) =>
  ids.flatMap((it, row) => (it === id ? [row] : []));

/** `number` counts the exports on the page from 1, as `nth` does the samples that share an id. */
export function fragmentOf(
  { sample, selection, colorBy, sharedScale }: Place,
  table: SampleTable,
  number: number,
) {
  if (sample === null) return "";
  const id = at(table.ids, sample);
  const nth = rowsWithId(table, id).indexOf(sample) + 1;
  const ranges = selection
    .slice(0, MAX_RANGES)
    .map(([start, end]) => (end === start + 1 ? start : `${start}:${end}`));
  const fields = [
    number > 1 && `export=${number}`,
    `sample=${encodeURIComponent(id)}`,
    nth > 1 && `nth=${nth}`,
    ranges.length > 0 && `pos=${ranges.join()}`,
    colorBy !== null && `color=${encodeURIComponent(colorBy)}`,
    sharedScale && "scale=shared",
  ];
  return `#${fields.filter(Boolean).join("&")}`;
}

/** Null if the fragment is not for this export, and otherwise a place or what is wrong with it. */
export function placeIn(
  fragment: string,
  table: SampleTable,
  number: number,
): Place | string | null {
  // A plus sign is itself, as it is in the rest of a URL's fragment.
  const fields = new URLSearchParams(fragment.slice(1).replaceAll("+", "%2B"));
  const id = fields.get("sample");
  if (Number(fields.get("export") ?? 1) !== number || (id === null && !fields.has("pos")))
    return null;
  const sample =
    id === null ? table.keys[0] : rowsWithId(table, id)[Number(fields.get("nth") ?? 1) - 1];
  if (sample === undefined) return `The link is to the sample “${id}”, which is not here.`;
  const length = at(table.lengths, sample);
  const ranges: Pair[] = [];
  for (const part of fields.get("pos")?.split(",") ?? []) {
    const [, first, last] = /^(\d+)(?::(\d+))?$/.exec(part) ?? [];
    const [start, end] = [Number(first), Math.min(length, Number(last ?? Number(first) + 1))];
    if (!(start < end))
      return `The link is to the position “${part}”, which that sample does not have.`;
    ranges.push([start, end]);
  }
  return {
    sample,
    selection: fuse(ranges.sort((a, b) => a[0] - b[0])),
    colorBy: fields.get("color"),
    sharedScale: fields.get("scale") === "shared",
  };
}
