/** One sample's lens, fetched piece by piece. */

import type { Host } from "./host";
import { Inquiry } from "./inquiry";
import type { Candidate, Measure, Prediction, Tile } from "./protocol";
import { at } from "./ranges";
import { type Shading, sureness } from "./shading";

/** As in inif/view/lens.py. */
export const TILE_POSITIONS = 16;
/** How far fetching runs ahead on each side, in tiles. */
const NEAR = 3;
const FAR = 128;
const PAUSE_MS = 200;

export interface LensCell extends Record<Measure, number> {
  top: Candidate | undefined;
  /** The top token is the actual next one. */
  correct: boolean;
  odd: boolean;
}

export const SCALES: Record<Measure, Shading> = {
  prob: sureness("probability", 0, 1),
  entropy: sureness("entropy", 10, 0),
  kl: sureness("KL", 10, 0),
  rank: sureness("target rank", 1000, 1, true),
};

/** At most `count` layers, evenly spread and ending with the last. */
export function spreadLayers(layers: number[], count: number): number[] {
  if (count >= layers.length) return layers;
  const step = (layers.length - 1) / Math.max(1, count - 1);
  return Array.from({ length: count }, (_, index) =>
    at(layers, Math.round(layers.length - 1 - (count - 1 - index) * step)),
  );
}

/**
 * At most `count` layers, of which those that the most tokens have come first. So a few tokens
 * with more layers than the rest only fill rows that are spare.
 */
export function chooseLayers(
  layers: number[],
  counts: number[] | undefined,
  count: number,
): number[] {
  if (!counts) return spreadLayers(layers, count);
  const chosen: number[] = [];
  for (const holders of [...new Set(counts)].sort((a, b) => b - a)) {
    const alike = layers.filter((_, index) => counts[index] === holders);
    chosen.push(...spreadLayers(alike, count - chosen.length));
  }
  return chosen.sort((a, b) => a - b);
}

export class LensData {
  private readonly tiles: Inquiry;
  private readonly details: Inquiry;
  private centre = -1;
  private reach = NEAR;
  private pause: ReturnType<typeof setTimeout> | undefined;

  constructor(
    host: Host,
    readonly sample: number,
    /** The extra that holds the lens, unless it is the usual one. */
    private readonly name?: string,
  ) {
    this.tiles = new Inquiry(host, 3 * FAR, () => this.ahead());
    this.details = new Inquiry(host);
  }

  get outline() {
    return this.details.get({ kind: "outline", sample: this.sample, name: this.name });
  }

  get layers(): number[] {
    return this.outline.answer?.layers ?? [];
  }

  /** Undefined until it has arrived, and null for a token without a lens. */
  predictionAt(position: number): Prediction | null | undefined {
    const { sample, name } = this;
    return this.details.get({ kind: "prediction", sample, name, position }).answer;
  }

  /** The cells of one position, by layer. Undefined until they have arrived. */
  columnAt(position: number): ((layer: number) => LensCell) | undefined {
    const { layers } = this;
    const tile: Tile | undefined = this.tiles.get(this.tileOf(position)).answer;
    if (!tile) return undefined;
    return (layer) => {
      const index = (position % TILE_POSITIONS) * layers.length + layers.indexOf(layer);
      return {
        top: tile.candidates[at(tile.tops, index)],
        correct: tile.correct[index] === 1,
        odd: tile.odd.includes(position),
        prob: at(tile.prob, index),
        entropy: at(tile.entropy, index),
        kl: at(tile.kl, index),
        rank: at(tile.rank, index),
      };
    };
  }

  /** Keeps the tiles near this position at hand. */
  lookAround(position: number): void {
    const centre = position - (position % TILE_POSITIONS);
    if (centre === this.centre) return;
    this.centre = centre;
    this.tiles.start();
  }

  /** The rest is fetched only once a scroll has paused, so that the kernel does not compete with it. */
  noteScroll(): void {
    this.rest();
    this.pause = setTimeout(() => {
      this.reach = FAR;
      this.tiles.start();
    }, PAUSE_MS);
  }

  private tileOf(position: number) {
    const start = position - (position % TILE_POSITIONS);
    return {
      kind: "tile" as const,
      sample: this.sample,
      name: this.name,
      start,
      layers: this.layers,
    };
  }

  /** Stops fetching ahead, for when the grid goes away. */
  rest(): void {
    clearTimeout(this.pause);
    this.reach = NEAR;
  }

  private *ahead() {
    const { first = 0, last = -1 } = this.outline.answer ?? {};
    for (let step = 0; step <= 2 * this.reach; step++) {
      const away = step % 2 ? (step + 1) / 2 : -step / 2;
      const position = this.centre + away * TILE_POSITIONS;
      const tile = this.tileOf(position);
      if (position >= 0 && tile.start + TILE_POSITIONS > first && tile.start <= last) yield tile;
    }
  }
}
