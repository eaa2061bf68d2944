/** The colours of a grid's cells. */
import { COOL, WARM } from "./heat";
import { clamp } from "./ranges";

export interface Shading {
  name: string;
  /** The values at the legend's two ends. */
  ends: [number, number];
  /** How strongly a value is drawn, from 0 to 1, or from -1 on a diverging scale. */
  share(value: number): number;
  /** Undefined for NaN. */
  fill(value: number): string | undefined;
  /** The legend's colours, evenly spread. */
  stops: string[];
}

const NEUTRAL = "124 138 168";
/** Below this share, a value's sign is noise that would only speckle the grid. */
export const FAINT = 0.03;

function shading(
  name: string,
  ends: [number, number],
  share: (value: number) => number,
  color: (share: number) => string,
): Shading {
  const clamped = (value: number) => clamp(share(value), -1, 1);
  const [low, high] = ends.map(clamped) as [number, number];
  return {
    name,
    ends,
    share: clamped,
    fill: (value) => (Number.isNaN(value) ? undefined : color(clamped(value))),
    stops: Array.from({ length: 9 }, (_, step) => color(low + ((high - low) * step) / 8)),
  };
}

/** Even the faintest value has some colour, so that a gap cannot be taken for it. */
const tint = (rgb: string, strength: number) =>
  `rgb(${rgb} / ${(0.1 + 0.7 * Math.max(0, strength)).toFixed(2)})`;

/** For a lens. A stronger colour always means surer, or nearer to the answer. */
export function sureness(name: string, faint: number, strong: number, logarithmic = false) {
  const scaled = logarithmic ? Math.log : Number;
  const share = (value: number) =>
    (scaled(value) - scaled(faint)) / (scaled(strong) - scaled(faint));
  return shading(name, [faint, strong], share, (it) => tint("59 125 246", it));
}

/** For any numbers from `low` to `high`. Zero is neutral, and each sign has its colour in the text. */
export function magnitudes(name: string, low: number, high: number): Shading {
  const reach = Math.max(-low, high) || 1;
  return shading(
    name,
    [low < 0 ? -reach : 0, low < 0 && high <= 0 ? 0 : reach],
    (value) => value / reach,
    (it) => tint(Math.abs(it) < FAINT ? NEUTRAL : it < 0 ? COOL : WARM, 0.85 * Math.abs(it)),
  );
}

/** The scale that holds all of these arrays. */
export function magnitudesOf(name: string, ...arrays: Iterable<number>[]): Shading {
  let [low, high] = [0, 0];
  for (const values of arrays)
    for (const value of values)
      if (Number.isFinite(value)) [low, high] = [Math.min(low, value), Math.max(high, value)];
  return magnitudes(name, low, high);
}
