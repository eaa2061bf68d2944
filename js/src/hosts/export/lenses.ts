/** Answers about lenses, cut from their cells. A browser test holds them to Python's. */

import { TILE_POSITIONS } from "../../state/lensData";
import type { Answers, Candidate, Prediction, Tile } from "../../state/protocol";
import { at, bisect, type Pair } from "../../state/ranges";
import { type Exported, type LensCells, startsOf } from "./data";

const indices = (starts: ArrayLike<number>, index: number) =>
  Array.from(
    { length: at(starts, index + 1) - at(starts, index) },
    (_, step) => at(starts, index) + step,
  );

/** Ids decide where both have one, because many byte tokens decode alike. */
const areSame = (a: Candidate, b: Candidate | undefined) =>
  a.key[0] === "#" && b?.key[0] === "#" ? a.key === b.key : a.token === b?.token;

/** A `range` is a sample's extent in the document, and a `position` counts from its start. */
export class Lenses {
  constructor(
    private readonly cells: LensCells,
    private readonly tokens: Exported["tokens"],
  ) {}

  private readonly cellStarts = startsOf(this.cells.perToken);
  private readonly listStarts = startsOf(this.cells.sizes);
  private readonly trackedStarts = startsOf(this.cells.trackedSizes);

  /** Null for a sample without any lens. */
  noteFor(range: Pair): { readable: boolean } | null {
    const [first, end] = this.holders(range);
    return first < end ? { readable: at(this.cellStarts, end) > at(this.cellStarts, first) } : null;
  }

  layerCount(range: Pair, position: number): number {
    return this.cellsAt(range, position)?.length ?? 0;
  }

  outline(range: Pair): Answers["outline"] {
    const [first, end] = this.holders(range);
    const { positions, layers } = this.cells;
    if (first === end) return { layers: [], counts: [], first: 0, last: -1 };
    const counts = new Map<number, number>();
    for (const layer of layers.subarray(at(this.cellStarts, first), at(this.cellStarts, end)))
      counts.set(layer, (counts.get(layer) ?? 0) + 1);
    const found = [...counts].sort(([a], [b]) => a - b);
    return {
      layers: found.map(([layer]) => layer),
      counts: found.map(([, count]) => count),
      first: at(positions, first) - range[0],
      last: at(positions, end - 1) - range[0],
    };
  }

  tile(range: Pair, start: number, layers: number[]): Tile {
    const { cells } = this;
    const size = TILE_POSITIONS * layers.length;
    const gaps = () => new Float32Array(size).fill(Number.NaN);
    const tile: Tile = {
      candidates: cells.candidates,
      tops: new Int32Array(size).fill(-1),
      correct: new Uint8Array(size),
      odd: [],
      ...{ prob: gaps(), entropy: gaps(), kl: gaps(), rank: gaps() },
    };
    for (let position = start; position < start + TILE_POSITIONS; position++) {
      const own = this.cellsAt(range, position);
      if (!own) tile.odd.push(position);
      const target = this.targetOf(range, position);
      for (const cell of own ?? []) {
        const row = layers.indexOf(at(cells.layers, cell));
        if (row < 0) continue;
        const index = (position - start) * layers.length + row;
        const [top] = indices(this.listStarts, cell);
        if (top !== undefined) {
          tile.tops[index] = at(cells.picks, top);
          tile.correct[index] = Number(areSame(this.candidateAt(top), target));
          tile.prob[index] = at(cells.probs, top);
        }
        tile.entropy[index] = at(cells.entropy, cell);
        tile.kl[index] = at(cells.kl, cell);
        tile.rank[index] = this.rankOf(target, cell);
      }
    }
    return tile;
  }

  prediction(range: Pair, position: number): Prediction | null {
    const own = this.cellsAt(range, position);
    if (!own?.length) return null;
    const lists = own.map((cell) => this.listOf(cell));
    const pathOf = (candidate: Candidate) => {
      const probs = own.map((cell) => this.probOf(candidate, cell));
      return { candidate, probs, peak: Math.max(0, ...probs.map((prob) => prob || 0)) };
    };
    const listed = new Map(lists.flat().map((candidate) => [candidate.key, candidate]));
    const paths = Array.from(listed.values(), pathOf).sort((a, b) => b.peak - a.peak);
    const actual = this.targetOf(range, position);
    let target = paths.findIndex(({ candidate }) => areSame(candidate, actual));
    if (actual && target < 0) target = paths.push(pathOf(actual)) - 1;

    const candidates = paths.map((path) => path.candidate);
    const topK = lists.map((list) =>
      list.map(({ key }) => candidates.findIndex((it) => it.key === key)),
    );
    const probs = Float64Array.from(paths.flatMap((path) => path.probs));
    const ranks = probs.map((_, index) => {
      const place = Math.floor(index / own.length);
      const row = index % own.length;
      if (place === target) return this.rankOf(actual, at(own, row));
      return at(topK, row).indexOf(place) + 1 || Number.NaN;
    });
    own.forEach((cell, row) => {
      const stored = at(this.cells.target_prob, cell);
      if (target >= 0 && !Number.isNaN(stored)) probs[target * own.length + row] = stored;
    });
    const layers = own.map((cell) => at(this.cells.layers, cell));
    return { layers, candidates, probs, ranks, topK, target: target < 0 ? null : target };
  }

  /** Which of the tokens that have a lens lie in the range. */
  private holders([start, end]: Pair): Pair {
    const { positions } = this.cells;
    const before = (edge: number) =>
      bisect(positions.length, (index) => at(positions, index) >= edge);
    return [before(start), before(end)];
  }

  /** Null for a value that has no shape that we know. */
  private cellsAt([start, end]: Pair, position: number): number[] | null {
    const [holder, next] = this.holders([start + position, Math.min(start + position + 1, end)]);
    if (holder >= next) return [];
    return at(this.cells.perToken, holder) < 0 ? null : indices(this.cellStarts, holder);
  }

  private targetOf([start, end]: Pair, position: number): Candidate | undefined {
    const { codes, strings, ids } = this.tokens;
    if (start + position + 1 >= end) return undefined;
    const code = at(codes, start + position + 1);
    return { key: `#${ids[code]}`, token: at(strings, code) };
  }

  private candidateAt(entry: number): Candidate {
    return at(this.cells.candidates, at(this.cells.picks, entry));
  }

  private listOf(cell: number): Candidate[] {
    return indices(this.listStarts, cell).map((entry) => this.candidateAt(entry));
  }

  private probOf(candidate: Candidate, cell: number): number {
    const { probs, trackedKeys, trackedPicks, trackedProbs } = this.cells;
    const listed = indices(this.listStarts, cell).find((it) =>
      areSame(this.candidateAt(it), candidate),
    );
    if (listed !== undefined) return at(probs, listed);
    const tracked = indices(this.trackedStarts, cell);
    const under = (key: string) => tracked.find((it) => trackedKeys[at(trackedPicks, it)] === key);
    return trackedProbs[under(candidate.key) ?? under(`=${candidate.token}`) ?? -1] ?? Number.NaN;
  }

  /** As stored, or else its place in the top k. */
  private rankOf(target: Candidate | undefined, cell: number): number {
    const stored = at(this.cells.target_rank, cell);
    if (!Number.isNaN(stored)) return Math.max(0, stored);
    return this.listOf(cell).findIndex((it) => areSame(it, target)) + 1 || Number.NaN;
  }
}
