/** Which candidates to plot for one token, and their values layer by layer. */
import type { Candidate, Prediction } from "./protocol";
import { at } from "./ranges";

export type Plot = "linear" | "log" | "rank";

/** One candidate, or several spellings that count as one. */
export type Pin = Candidate[];

export interface Trajectory {
  pin: Pin;
  pinned: boolean;
  /** It holds the actual next token. */
  actual: boolean;
  values: number[];
}

const OFFERED = 4;

export const holds = (pin: Pin, { key }: Candidate) => pin.some((it) => it.key === key);

/** A group's probability is its members' sum, and its rank the best member's. */
export function valuesOf(prediction: Prediction, pin: Pin, plot: Plot): number[] {
  const { layers, candidates, probs, ranks, topK } = prediction;
  const places = pin.map(({ key }) => candidates.findIndex((it) => it.key === key));
  return layers.map((_, row) => {
    const values = places.map(
      (place) => (plot === "rank" ? ranks : probs)[place * layers.length + row] ?? Number.NaN,
    );
    if (plot !== "rank") return values.reduce((sum, value) => sum + value);
    // A member without a rank is below the top k, so it cannot beat one that is inside.
    const listed = values.filter((rank) => rank <= at(topK, row).length);
    return Math.min(...(listed.length > 0 ? listed : values));
  });
}

/** The pins, the tracked tokens, the model's own answer, the actual next token and the highest peaks; then the preview. */
export function trajectoriesOf(
  prediction: Prediction,
  pins: Pin[],
  preview: Candidate | undefined,
  plot: Plot,
): Trajectory[] {
  const { candidates, topK, target, tracked } = prediction;
  const actual = candidates[target ?? -1];
  const shown = [...pins];
  const offer = (candidate: Candidate | undefined) => {
    if (candidate && !shown.some((pin) => holds(pin, candidate))) shown.push([candidate]);
  };
  for (const place of tracked) offer(candidates[place]);
  offer(candidates[topK.at(-1)?.[0] ?? -1]);
  offer(actual);
  for (const candidate of candidates) if (shown.length < OFFERED) offer(candidate);
  offer(preview);
  return shown.map((pin, index) => ({
    pin,
    pinned: index < pins.length,
    actual: actual !== undefined && holds(pin, actual),
    values: valuesOf(prediction, pin, plot),
  }));
}
