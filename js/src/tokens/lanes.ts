/** Stacks the tags and spans under one row of text so that no two collide. */
import { at, type Pair, type Ranges, sizeOf, touching } from "../state/ranges";

export interface Stretch {
  kind: "tag" | "span" | "more";
  name: string;
  color: string;
  ranges: Ranges;
  /** For a span: who made it, and whether it counts. */
  detail?: string;
  status?: string | undefined;
}

export interface Underline {
  mark: Stretch;
  /** The whole range, and the part of it in this row. */
  range: Pair;
  part: Pair;
  lane: number;
  labelled: boolean;
}

/** More lanes would push the text out of view. The inspector lists all of a token's tags. */
export const MAX_LANES = 8;
const LABEL_CELL = 6;
const LABEL_GAP = 4;
export const MAX_LABEL_WIDTH = 160;

export const labelWidth = ({ name, kind, detail }: Stretch) =>
  Math.min(
    MAX_LABEL_WIDTH,
    (name.length + (detail ? detail.length + 1 : 0) + (kind === "span" ? 2 : 0)) * LABEL_CELL,
  ) + LABEL_GAP;

const collide = (a: Pair[], b: Pair[]) =>
  a.some(([left, right]) => b.some((other) => left < other[1] && other[0] < right));

/** `edges` has the x of each token from `start` on, and of the row's end. */
export function underlinesOf(
  annotations: readonly Stretch[],
  start: number,
  edges: number[],
): Underline[] {
  const end = start + edges.length - 1;
  const groups: Underline[][] = [];
  for (const mark of annotations) {
    const group = touching(mark.ranges, start, end).map((range): Underline => {
      const part: Pair = [Math.max(range[0], start), Math.min(range[1], end)];
      return { mark, range, part, lane: 0, labelled: false };
    });
    if (group.length > 0) groups.push(group);
  }
  // Short marks sit nearest to the text.
  const reach = (group: Underline[]) => sizeOf(group.map(({ range }) => range)) / group.length;
  groups.sort((a, b) => reach(a) - reach(b));

  const lanes: Pair[][] = [];
  const drawn: Underline[] = [];
  const crowdedOut: Underline[][] = [];
  for (const group of groups) {
    let labelEnd = -Infinity;
    const needed = group.map((underline): Pair => {
      const left = at(edges, underline.part[0] - start);
      underline.labelled = left >= labelEnd;
      if (underline.labelled) labelEnd = left + labelWidth(underline.mark);
      return [left, Math.max(labelEnd, at(edges, underline.part[1] - start))];
    });
    let lane = lanes.findIndex((taken) => !collide(taken, needed));
    if (lane < 0 && lanes.length === MAX_LANES) {
      crowdedOut.push(group);
      continue;
    }
    if (lane < 0) lane = lanes.push([]) - 1;
    at(lanes, lane).push(...needed);
    for (const underline of group) underline.lane = lane;
    drawn.push(...group);
  }
  return crowdedOut.length > 0 ? [...drawn, standIn(crowdedOut)] : drawn;
}

/** One line from the first to the last token of the marks that found no lane. */
function standIn(groups: Underline[][]): Underline {
  const parts = groups.flat().map(({ part }) => part);
  const part = parts.reduce((a, b): Pair => [Math.min(a[0], b[0]), Math.max(a[1], b[1])]);
  const name = `+${groups.length} more`;
  const mark: Stretch = { kind: "more", name, color: "var(--inif-muted)", ranges: part };
  return { mark, range: part, part, lane: MAX_LANES, labelled: true };
}
