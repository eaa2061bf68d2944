/** Where nodes go: a column for each token, a row for each layer that has nodes, and logits on top. */
import { nameOf } from "../state/graph";
import type { GraphNode } from "../state/protocol";
import { at, clamp } from "../state/ranges";

export interface Spot {
  x: number;
  y: number;
  radius: number;
  /** As much of the node's name as there is room for. */
  text: string;
  /** Of the node with its text. */
  width: number;
}

export interface Layout {
  spots: Spot[];
  columns: { position: number; left: number; width: number }[];
  rows: { layer: number; y: number }[];
  rowHeight: number;
  width: number;
  height: number;
}

/** Also in graph.css. */
export const GUTTER = 30;
export const END_ROW = 28;
/** Of the monospace fonts in graph.css. */
const CHAR = 6.05;
const END_CHAR = 7.25;
const SLOT = 11;
const PADDING = 10;
const MAX_GAP = 24;
const MAX_CHARS = 24;
const MIN_CHARS = 5;
const MIN_ROW = 12;
const MAX_ROW = 34;

const sum = (values: number[]) => values.reduce((total, value) => total + value, 0);
/** Other scripts are often twice as wide. */
const cellsOf = (text: string) => sum([...text].map((it) => (it >= "\u2e80" ? 2 : 1)));

export function clipped(text: string, cells: number): string {
  if (cellsOf(text) <= cells) return text;
  const kept = [...text].slice(0, cells);
  while (kept.length > 0 && cellsOf(kept.join("")) >= cells) kept.pop();
  return `${kept.join("").trimEnd()}…`;
}

function grouped(indices: number[], keyOf: (index: number) => number): Map<number, number[]> {
  const groups = new Map<number, number[]>();
  for (const index of indices) {
    const key = keyOf(index);
    if (!groups.get(key)?.push(index)) groups.set(key, [index]);
  }
  return groups;
}

/** `shown` makes a name fit for one line. The layout is larger than the room only if it must be. */
export function layOut(
  nodes: GraphNode[],
  room: { width: number; height: number },
  shown: (name: string, node: GraphNode) => string,
): Layout {
  const node = (index: number) => at(nodes, index);
  const names = nodes.map((it) => (it.kind === "error" ? "" : shown(nameOf(it), it)));
  const ofKind = (...kinds: string[]) =>
    [...nodes.keys()].filter((index) => kinds.includes(node(index).kind));
  const inner = ofKind("feature", "error").sort((a, b) => node(b).influence - node(a).influence);
  const [tokens, logits] = [ofKind("token"), ofKind("logit")];
  const strongest = inner.length > 0 ? node(at(inner, 0)).influence : 1;

  const layers = [...new Set(inner.map((index) => node(index).layer))].sort((a, b) => b - a);
  const rowHeight = clamp(
    (room.height - 2 * END_ROW) / Math.max(1, layers.length),
    MIN_ROW,
    MAX_ROW,
  );
  const height = Math.max(room.height, 2 * END_ROW + layers.length * rowHeight);
  const pitch = (height - 2 * END_ROW) / Math.max(1, layers.length);
  const rows = layers.map((layer, row) => ({ layer, y: END_ROW + (row + 0.5) * pitch }));

  const labelWidth = (index: number) => CHAR * Math.min(cellsOf(at(names, index)), MAX_CHARS);
  const byPosition = grouped(inner, (index) => node(index).position);
  const stacks = tokens.map((token) => {
    const own = byPosition.get(node(token).position) ?? [];
    const cells = [...grouped(own, (index) => node(index).layer).values()];
    const text = clipped(at(names, token), MAX_CHARS);
    const bare = cells.map((cell) => SLOT * cell.length);
    const least = PADDING + Math.max(SLOT + END_CHAR * cellsOf(text), ...bare);
    const labelled = cells.map((cell) => sum(cell.map((index) => SLOT + 4 + labelWidth(index))));
    return {
      token,
      text,
      cells,
      least,
      wish: Math.max(0, PADDING + Math.max(0, ...labelled) - least),
    };
  });
  // A long prompt scrolls anyway, and then its columns may as well have room for some labels.
  const needed = GUTTER + sum(stacks.map((it) => it.least));
  const wished = sum(stacks.map((it) => it.wish));
  const spare = needed > room.width ? Math.min(wished, room.width / 2) : room.width - needed;
  const granted = Math.min(1, spare / Math.max(1, wished));
  const surplus = Math.max(0, spare - wished) / stacks.length;

  const spots: Spot[] = [];
  let left = GUTTER;
  const columns = stacks.map(({ token, text, cells, least, wish }) => {
    const column = {
      position: node(token).position,
      left,
      width: least + wish * granted + surplus,
    };
    /** Centres a run of nodes in the column, evenly apart where there is room. */
    const place = (run: [number, Omit<Spot, "x">][]) => {
      const free = column.width - PADDING - sum(run.map(([, spot]) => spot.width));
      const gap = Math.min(MAX_GAP, free / run.length);
      let x = left + (PADDING + SLOT + free - gap * (run.length - 1)) / 2;
      for (const [index, spot] of run) {
        spots[index] = { ...spot, x };
        x += spot.width + gap;
      }
    };
    const width = SLOT + END_CHAR * cellsOf(text);
    place([[token, { y: height - END_ROW / 2, radius: 3.5, text, width }]]);
    for (const cell of cells) {
      // The most influential come first, and get their labels first.
      let free = column.width - PADDING - SLOT * cell.length;
      const run = cell.map((index): [number, Omit<Spot, "x">] => {
        const fitting = Math.min(Math.floor((free - 4) / CHAR + 1e-6), MAX_CHARS);
        const name = at(names, index);
        // A part of a number would be another feature's number.
        const least = node(index).label.trim() ? MIN_CHARS : Infinity;
        const text = fitting >= Math.min(least, cellsOf(name)) ? clipped(name, fitting) : "";
        const taken = text ? 4 + CHAR * cellsOf(text) : 0;
        const { y } = at(rows, layers.indexOf(node(index).layer));
        const radius = 2.4 + 2.6 * Math.sqrt(node(index).influence / strongest || 0);
        free -= taken;
        return [index, { y, radius, text, width: SLOT + taken }];
      });
      place(run);
    }
    left += column.width;
    return column;
  });

  // The likeliest logit is last in its row, over the end of the prompt. Those far left lose their text.
  const width = Math.max(Math.floor(left + 1e-6), GUTTER + (SLOT + PADDING) * logits.length);
  let [right, free] = [width, width - GUTTER - (SLOT + PADDING) * logits.length];
  for (const index of logits) {
    const whole = clipped(at(names, index), MAX_CHARS);
    const text = END_CHAR * cellsOf(whole) <= free ? whole : "";
    const taken = END_CHAR * cellsOf(text);
    free = text ? free - taken : 0;
    right -= SLOT + PADDING + taken;
    const radius = 2.6 + 3 * Math.sqrt(node(index).value ?? 0);
    spots[index] = { x: right + SLOT / 2, y: END_ROW / 2, radius, text, width: SLOT + taken };
  }
  return { spots, columns, rows, rowHeight, width, height };
}

/** The nearest node in a direction. Sideways that is within the row, so every node can be reached. */
export function neighbour(spots: Spot[], from: number, [right, down]: number[]): number {
  const { x, y } = at(spots, from);
  let [best, least] = [from, Infinity];
  spots.forEach((spot, index) => {
    const along = down ? (spot.y - y) * down : spot.y === y ? (spot.x - x) * (right ?? 0) : 0;
    const distance = along * 1e6 + Math.abs(spot.x - x);
    if (along > 0 && distance < least) [best, least] = [index, distance];
  });
  return best;
}
