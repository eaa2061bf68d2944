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

/** On the scale with that number. Null if no token in the range has a value. */
export function heatIn(map: HeatMap, range: Pair, scale: number): Heat | null {
  const { key, runs } = map;
  const values = new Float32Array(range[1] - range[0]).fill(Number.NaN);
  let any = false;
  eachIn(runs, range, (position, index) => {
    values[position - range[0]] = at(map.values, index);
    any = true;
  });
  if (!any) return null;
  if ("lows" in map) {
    const [low, high] = [at(map.lows, scale), at(map.highs, scale)];
    return { key, values, categories: null, low, high, logarithmic: map.logarithmic };
  }
  const isShared = scale === map.legendEdges.length - 2;
  const numeric = !isShared && map.numeric && heatIn(map.numeric, range, scale);
  if (numeric) return numeric;
  const legend = map.legends.subarray(at(map.legendEdges, scale), at(map.legendEdges, scale + 1));
  const placeOf = (value: number) => (legend.indexOf(value) + legend.length) % legend.length;
  return {
    key,
    values: values.map((value) => (Number.isNaN(value) ? value : placeOf(value))),
    categories: Array.from(legend, (label) => at(map.labels, label)),
    ...{ low: 0, high: 0, logarithmic: false },
  };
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
      extra = floatExtra(column.key, at(heat.values, index));
    });
  }
  return extra;
}
