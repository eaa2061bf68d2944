/** Answers about lenses, cut from their arrays. A browser test holds them to Python's. */

import { SAMPLE_TARGET } from "../../state/lens";
import { TILE_POSITIONS } from "../../state/lensData";
import type { Answers, Candidate, Outline, Prediction, Tile, Tokens } from "../../state/protocol";
import { at, bisect, type Pair } from "../../state/ranges";

/** A candidate's number in a part counts from 1, and 0 is none. */
type Picks = Uint16Array | Int32Array;

/** The arrays of inif/lens/lens.py for tokens that have the same layers, each laid flat. */
interface LensPart
  extends Record<"prob" | "entropy" | "kl" | "rank" | "target_prob", Float32Array>,
    Record<"pathProbs" | "trackedProbs" | "trackedRanks", Float32Array>,
    Record<"top" | "paths" | "tracked", Picks> {
  layers: number[];
  topCount: number;
  trackedCount: number;
  pathStarts: Int32Array;
  /** A bit for each candidate and layer. `pathProbs` has only the known ones, from each token's start. */
  isKnown: Uint8Array;
  knownStarts: Int32Array;
  isTarget: Uint8Array;
}

export interface LensArrays {
  positions: Int32Array;
  /** For each position its part: -1 for a value of a shape that we do not know, -2 for an empty one. */
  partOf: Int32Array;
  rowOf: Int32Array;
  parts: LensPart[];
  candidates: Candidate[];
}

/** One sample's numbers by layer. */
export interface LayerArray {
  outline: Outline;
  /** Null if its one set of values is about the whole sample. */
  positions: Int32Array | null;
  values: Float32Array;
}

const GAP = Number.NaN;
const gaps = (size: number) => new Float32Array(size).fill(GAP);
const upTo = (count: number) => [...Array(count).keys()];
const firstFrom = (positions: Int32Array, edge: number) =>
  bisect(positions.length, (index) => at(positions, index) >= edge);

/** Ids decide where the candidate has one, because many byte tokens decode alike. */
const isNext = (it: Candidate | undefined, next: Candidate | undefined) =>
  next !== undefined && (it?.key[0] === "#" ? it.key === next.key : it?.token === next.token);

export function valuesTile({ positions, values }: LayerArray, start: number): Float32Array {
  if (!positions)
    return gaps(TILE_POSITIONS * values.length).map((_, index) =>
      at(values, index % values.length),
    );
  const size = values.length / positions.length;
  const tile = gaps(TILE_POSITIONS * size);
  const end = firstFrom(positions, start + TILE_POSITIONS);
  for (let row = firstFrom(positions, start); row < end; row++)
    tile.set(values.subarray(row * size, (row + 1) * size), (at(positions, row) - start) * size);
  return tile;
}

/** A `range` is a sample's extent in the document, and a `position` counts from its start. */
export class Lenses {
  constructor(
    private readonly arrays: LensArrays,
    private readonly tokens: Pick<Tokens, "codes" | "strings" | "ids">,
  ) {}

  /** Null for a sample without any lens. */
  noteFor(range: Pair): { readable: boolean } | null {
    const own = this.arrays.partOf.subarray(...this.holders(range));
    return own.length > 0 ? { readable: own.some((part) => part >= 0) } : null;
  }

  layerCount(range: Pair, position: number): number {
    return this.tokenAt(range, position)?.part.layers.length ?? 0;
  }

  outline(range: Pair): Answers["outline"] {
    const [first, end] = this.holders(range);
    const { positions, partOf, parts } = this.arrays;
    if (first === end) return { layers: [], counts: [], first: 0, last: -1 };
    const counts = new Map<number, number>();
    for (const part of partOf.subarray(first, end))
      for (const layer of parts[part]?.layers ?? [])
        counts.set(layer, (counts.get(layer) ?? 0) + 1);
    const found = [...counts].sort(([a], [b]) => a - b);
    return {
      layers: found.map(([layer]) => layer),
      counts: found.map(([, count]) => count),
      first: at(positions, first) - range[0],
      last: at(positions, end - 1) - range[0],
    };
  }

  tile(range: Pair, start: number, layers: number[], trackedKey?: string | null): Tile {
    const size = TILE_POSITIONS * layers.length;
    const tile: Tile = {
      candidates: this.arrays.candidates,
      tops: new Int32Array(size).fill(-1),
      correct: new Uint8Array(size),
      odd: [],
      ...{ prob: gaps(size), entropy: gaps(size), kl: gaps(size), rank: gaps(size) },
    };
    for (let position = start; position < start + TILE_POSITIONS; position++) {
      const token = this.tokenAt(range, position);
      if (token === null) tile.odd.push(position);
      if (!token) continue;
      const { part, cells, next, nextRanks, tracked } = token;
      const followed = tracked.find(({ candidate, isTarget }) =>
        trackedKey === SAMPLE_TARGET.key ? isTarget : candidate.key === trackedKey,
      );
      cells.forEach((cell, own) => {
        const row = layers.indexOf(at(part.layers, own));
        if (row < 0) return;
        const index = (position - start) * layers.length + row;
        const top = at(part.top, cell * part.topCount) - 1;
        tile.tops[index] = top;
        tile.correct[index] = Number(isNext(tile.candidates[top], next));
        for (const name of ["prob", "entropy", "kl"] as const)
          tile[name][index] = at(part[name], cell);
        tile.rank[index] = (trackedKey ? followed?.ranks : nextRanks)?.[own] ?? GAP;
      });
    }
    return tile;
  }

  prediction(range: Pair, position: number): Prediction | null {
    const token = this.tokenAt(range, position);
    if (!token) return null;
    const { part, row, cells, lists, next, nextRanks, tracked } = token;
    const count = cells.length;
    const start = at(part.pathStarts, row);
    let known = at(part.knownStarts, row);
    const probAt = (bit: number) =>
      (at(part.isKnown, bit >> 3) >> (bit & 7)) & 1 ? at(part.pathProbs, known++) : GAP;
    const peak = ({ probs }: { probs: number[] }) => Math.max(0, ...probs.map((it) => it || 0));
    const paths = upTo(at(part.pathStarts, row + 1) - start)
      .map((step) => ({
        candidate: at(this.arrays.candidates, at(part.paths, start + step) - 1),
        probs: cells.map((_, own) => probAt((start + step) * count + own)),
        ranks: cells.map(() => GAP),
      }))
      .sort((a, b) => peak(b) - peak(a));
    const placeOf = ({ key }: Candidate) => paths.findIndex((it) => it.candidate.key === key);
    const topK = lists.map((list) => list.map(placeOf));
    paths.forEach((path, place) => {
      path.ranks = topK.map((list) => list.indexOf(place) + 1 || GAP);
    });

    /** A value that was not stored leaves what is known from elsewhere. */
    const fill = (place: number, path: (typeof paths)[number]) => {
      const own = paths[place];
      if (!own) return paths.push(path) - 1;
      for (const name of ["probs", "ranks"] as const)
        own[name] = path[name].map((it, layer) => (Number.isNaN(it) ? at(own[name], layer) : it));
      return place;
    };
    const places = tracked.map((it) => fill(placeOf(it.candidate), it));
    const nextProbs = cells.map((cell) => at(part.target_prob, cell));
    const nextPlace = paths.findIndex(({ candidate }) => isNext(candidate, next));
    const target = next && fill(nextPlace, { candidate: next, probs: nextProbs, ranks: nextRanks });
    return {
      layers: part.layers,
      candidates: paths.map((path) => path.candidate),
      probs: Float64Array.from(paths.flatMap((path) => path.probs)),
      ranks: Float64Array.from(paths.flatMap((path) => path.ranks)),
      topK,
      target: target ?? null,
      tracked: [...new Set(places)],
      sampleTarget: places[tracked.findIndex((it) => it.isTarget)] ?? null,
    };
  }

  /** Which of the tokens that have a lens lie in the range. */
  private holders([start, end]: Pair): Pair {
    return [firstFrom(this.arrays.positions, start), firstFrom(this.arrays.positions, end)];
  }

  /** Undefined for a token without layers, and null for a value that has no shape that we know. */
  private tokenAt([start, end]: Pair, position: number) {
    const { partOf, rowOf, parts, candidates } = this.arrays;
    const [holder, after] = this.holders([start + position, Math.min(start + position + 1, end)]);
    if (holder >= after) return undefined;
    const [part, row] = [parts[at(partOf, holder)], at(rowOf, holder)];
    if (!part) return partOf[holder] === -1 ? null : undefined;
    const { layers, topCount, trackedCount } = part;
    const cells = layers.map((_, own) => row * layers.length + own);
    const lists = cells.map((cell) =>
      [...part.top.subarray(cell * topCount, (cell + 1) * topCount)].flatMap(
        (pick) => candidates[pick - 1] ?? [],
      ),
    );
    const { codes, strings, ids } = this.tokens;
    const code = start + position + 1 < end ? at(codes, start + position + 1) : undefined;
    const next = code === undefined ? code : { key: `#${ids[code]}`, token: at(strings, code) };
    // As stored, or else its place in the top k.
    const nextRanks = cells.map((cell, own) => {
      const stored = at(part.rank, cell);
      return stored >= 0 ? stored : at(lists, own).findIndex((it) => isNext(it, next)) + 1 || GAP;
    });
    const tracked = upTo(trackedCount).flatMap((place) => {
      const candidate = candidates[at(part.tracked, row * trackedCount + place) - 1];
      const [probs = [], ranks = []] = [part.trackedProbs, part.trackedRanks].map((values) =>
        cells.map((cell) => at(values, cell * trackedCount + place)),
      );
      const isTarget = part.isTarget[row * trackedCount + place] === 1;
      return candidate ? { candidate, probs, ranks, isTarget } : [];
    });
    return { part, row, cells, lists, next, nextRanks, tracked };
  }
}
