import { colorsFor } from "./colors";
import type { Heat } from "./protocol";
import { clamp } from "./ranges";

export const WARM = "249 140 36";
export const COOL = "59 130 246";
/** Fills are translucent, so text keeps its contrast on a light or a dark page. */
const MAX_ALPHA = 0.58;
const MIN_ALPHA = 0.08;

const tint = (rgb: string, strength: number) =>
  `rgb(${rgb} / ${(MIN_ALPHA + (MAX_ALPHA - MIN_ALPHA) * clamp(strength, 0, 1)).toFixed(2)})`;

const categoryColors = new WeakMap<string[], string[]>();

/** By name, so that a category looks the same in samples that have other categories. */
export function categoryFill(categories: string[], index: number): string {
  if (!categoryColors.has(categories)) categoryColors.set(categories, colorsFor(categories));
  return `${categoryColors.get(categories)?.[index]}4d`;
}

/** The values at the legend's two ends. Values that are all negative grow leftwards from zero. */
export const legendEnds = ({ low, high }: Heat): [number, number] =>
  high <= 0 ? [high, low] : [low, high];

const isDiverging = ({ low, high }: Heat) => low < 0 && high > 0;

export function fillOf(heat: Heat, value: number): string | undefined {
  if (Number.isNaN(value)) return undefined;
  if (heat.categories) return categoryFill(heat.categories, value);
  if (isDiverging(heat)) return tint(value < 0 ? COOL : WARM, Math.abs(value) / heat.high);
  if (heat.logarithmic) return tint(WARM, Math.log(Math.max(1, value)) / Math.log(heat.high));
  const [faint, strong] = legendEnds(heat);
  return tint(WARM, faint === strong ? Number(value !== 0) : (value - faint) / (strong - faint));
}

export function gradientOf(heat: Heat): string {
  const [left, right] = legendEnds(heat);
  const stops = [left, heat.logarithmic ? Math.sqrt(right) : (left + right) / 2, right].map(
    (value) => fillOf(heat, value),
  );
  return `linear-gradient(to right, ${stops.join(", ")})`;
}

export function formatNumber(value: number, digits = 3): string {
  const rounded = Number(value.toPrecision(digits));
  const size = Math.abs(rounded);
  const extreme = size !== 0 && (size < 1e-3 || size >= 1e6);
  return (extreme ? rounded.toExponential() : String(rounded)).replace(/^-/, "−");
}

/** Ranks and other whole numbers keep every digit, and a gap is a dash. */
export function formatValue(value: number | null | undefined): string {
  if (typeof value !== "number" || Number.isNaN(value)) return "–";
  return formatNumber(value, Number.isInteger(value) ? 6 : 3);
}

export function describeValue(heat: Heat, position: number): string | null {
  const value = heat.values[position] ?? Number.NaN;
  if (Number.isNaN(value)) return null;
  return heat.categories ? (heat.categories[value] ?? null) : formatNumber(value, 4);
}
