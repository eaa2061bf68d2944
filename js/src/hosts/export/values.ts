/** Extras and heat maps, cut out of the document's columns. */
import type { Extra, Heat } from "../../state/protocol";
import { at, countOf, firstEndingAfter, type Pair, pairAt, type Ranges } from "../../state/ranges";
import { type ExtraColumn, type HeatMap, startsOf } from "./data";

const firstIndices = new WeakMap<Ranges, Int32Array>();

/** Calls `visit` for each position in the range that has a value, with the index of that value. */
function eachIn(
  runs: Ranges,
  [start, end]: Pair,
  visit: (position: number, index: number) => void,
) {
  let firsts = firstIndices.get(runs);
  if (!firsts) {
    const sizes = Array.from(
      { length: countOf(runs) },
      (_, run) => at(runs, 2 * run + 1) - at(runs, 2 * run),
    );
    firsts = startsOf(sizes);
    firstIndices.set(runs, firsts);
  }
  for (let run = firstEndingAfter(runs, start); run < countOf(runs); run++) {
    const [from, to] = pairAt(runs, run);
    if (from >= end) break;
    for (let position = Math.max(from, start); position < Math.min(to, end); position++)
      visit(position, at(firsts, run) + position - from);
  }
}

/** Null if no token in the range has a value. */
export function heatIn(
  { runs, values: all, divisor, ...scale }: HeatMap,
  range: Pair,
): Heat | null {
  const values = new Float32Array(range[1] - range[0]).fill(Number.NaN);
  let any = false;
  eachIn(runs, range, (position, index) => {
    values[position - range[0]] = at(all, index) / divisor;
    any = true;
  });
  return any ? { ...scale, values } : null;
}

const SUMMARY_CHARS = 10;

function floatExtra(key: string, value: number): Extra {
  // The ".0" tells a float from an integer, as it does in Python.
  const text = String(value).replace(/^-?\d+$/, "$&.0");
  const summary = text.length > SUMMARY_CHARS ? String(Number(value.toPrecision(6))) : text;
  return { key, type: "number", text, summary, truncated: false };
}

export function extraAt(column: ExtraColumn, heat: HeatMap | undefined, position: number) {
  let extra: Extra | undefined;
  const range: Pair = [position, position + 1];
  if ("shown" in column) {
    eachIn(column.runs, range, (_, index) => {
      extra = column.shown[at(column.picks, index)];
    });
  } else if (heat) {
    eachIn(heat.runs, range, (_, index) => {
      extra = floatExtra(column.key, at(heat.values, index) / heat.divisor);
    });
  }
  return extra;
}
