/** One sample's lens, or its column of numbers by layer, fetched piece by piece. */

import { computed } from "@preact/signals";
import type { Host } from "./host";
import { Inquiry, type Outcome } from "./inquiry";
import type { AskOutline, Candidate, Measure, Outline, Prediction, Tile } from "./protocol";
import { at } from "./ranges";
import { magnitudes, type Shading, sureness } from "./shading";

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
  lastOutline: Outline | undefined;
  private centre = -1;
  private reach = NEAR;
  private pause: ReturnType<typeof setTimeout> | undefined;

  constructor(
    host: Host,
    readonly sample: number,
    readonly name: string,
    /** The key of the tracked token whose ranks the cells have, in place of the next token's. */
    private readonly tracked: () => string | undefined = () => undefined,
  ) {
    this.tiles = new Inquiry(host, 3 * FAR, () => this.ahead());
    this.details = new Inquiry(host);
  }

  /** Until it has arrived, that of the version before, so that an edit leaves the grid standing. */
  get outline(): Outcome<AskOutline> {
    const outcome = this.details.get({ kind: "outline", sample: this.sample, name: this.name });
    if (outcome.answer && !outcome.answer.numbers) this.lastOutline = outcome.answer;
    return outcome.answer || outcome.error || !this.lastOutline
      ? outcome
      : { answer: this.lastOutline };
  }

  get layers(): number[] {
    return this.outline.answer?.layers ?? [];
  }

  private readonly scale = computed(() => {
    const { low = 0, high = 0 } = this.outline.answer?.numbers ?? {};
    return magnitudes(this.name, low, high);
  });

  /** For a column of numbers. */
  get shading(): Shading {
    return this.scale.value;
  }

  /** The numbers of one position, head by head and in each by layer. Undefined until they have arrived. */
  valuesAt(position: number): Float32Array | undefined {
    const values = this.tiles.get(this.valuesOf(position)).answer;
    const [size, place] = [(values?.length ?? 0) / TILE_POSITIONS, position % TILE_POSITIONS];
    return values?.subarray(place * size, (place + 1) * size);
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
      const row = layers.indexOf(layer);
      // The lens beside this one may have layers that this one lacks.
      const index = row < 0 ? -1 : (position % TILE_POSITIONS) * layers.length + row;
      const number = (measure: Measure) => tile[measure][index] ?? Number.NaN;
      return {
        top: tile.candidates[tile.tops[index] ?? -1],
        correct: tile.correct[index] === 1,
        odd: tile.odd.includes(position),
        prob: number("prob"),
        entropy: number("entropy"),
        kl: number("kl"),
        rank: number("rank"),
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

  private valuesOf(position: number) {
    const { sample, name } = this;
    return { kind: "values" as const, sample, name, start: position - (position % TILE_POSITIONS) };
  }

  private tileOf(position: number) {
    const own = { kind: "tile" as const, layers: this.layers, tracked: this.tracked() };
    return { ...this.valuesOf(position), ...own };
  }

  /** Stops fetching ahead, for when the grid goes away. */
  rest(): void {
    clearTimeout(this.pause);
    this.reach = NEAR;
  }

  private *ahead() {
    const { first = 0, last = -1, numbers } = this.outline.answer ?? {};
    for (let step = 0; step <= 2 * this.reach; step++) {
      const away = step % 2 ? (step + 1) / 2 : -step / 2;
      const position = this.centre + away * TILE_POSITIONS;
      const tile = numbers ? this.valuesOf(position) : this.tileOf(position);
      if (position >= 0 && tile.start + TILE_POSITIONS > first && tile.start <= last) yield tile;
    }
  }
}
