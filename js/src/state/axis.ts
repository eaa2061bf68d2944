/** The arithmetic of a chart. */
import { at } from "./ranges";
import type { Plot } from "./trajectories";

export interface Axis {
  ticks: number[];
  /** From 0 at the bottom to 1 at the top; not finite for what the axis cannot show. */
  share(value: number): number;
}

const steps = (from: number, to: number, step: number) =>
  Array.from(
    { length: Math.round((to - from) / step) + 1 },
    (_, index) => (Math.round(from / step) + index) * step,
  );

/** 1, 2 or 5 times a power of ten. */
export function roundStep(least: number): number {
  const power = 10 ** Math.floor(Math.log10(least));
  return power * ([1, 2, 5].find((factor) => factor * power >= least) ?? 10);
}

/** A linear axis holds zero. Ranks are logarithmic, with the first at the top. */
export function axisFor(all: number[], plot: Plot): Axis {
  const scaled = plot === "linear" ? (value: number) => value : Math.log10;
  const values = [0, ...all.map(scaled).filter(Number.isFinite)];
  const least = Math.min(...values);
  const most = Math.max(...values);
  const span = most - least || 1;
  const step = plot === "linear" ? roundStep(span / 4) : Math.ceil(span / 4);
  const low = Math.floor(least / step) * step;
  const high = Math.max(Math.ceil(most / step) * step, low + step);
  return {
    ticks: steps(low, high, step).map((tick) => (plot === "linear" ? tick : 10 ** tick)),
    share(value) {
      const share = (scaled(value) - low) / (high - low);
      return plot === "rank" ? 1 - share : share;
    },
  };
}

/** The stretches of indices between gaps, and between changes in `kinds`. */
export function runsOf(ys: number[], kinds: number[] = []): number[][] {
  const runs: number[][] = [];
  ys.forEach((y, index) => {
    if (!Number.isFinite(y)) return;
    if (Number.isFinite(ys[index - 1]) && kinds[index - 1] === kinds[index])
      runs.at(-1)?.push(index);
    else runs.push([index]);
  });
  return runs;
}

/** Moves labels as little as keeps them `gap` apart, and between 0 and `limit`. */
export function spreadLabels(wanted: number[], gap: number, limit: number): number[] {
  const order = wanted.map((_, index) => index).sort((a, b) => at(wanted, a) - at(wanted, b));
  const room = Math.min(gap, limit / Math.max(1, wanted.length - 1));
  const placed = [...wanted];
  let floor = 0;
  for (const [rank, index] of order.entries()) {
    placed[index] = Math.min(
      Math.max(floor, at(wanted, index)),
      limit - (order.length - 1 - rank) * room,
    );
    floor = at(placed, index) + room;
  }
  return placed;
}
