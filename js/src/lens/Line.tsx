/** One series of a chart: its line, its band, and the number of samples behind its points. */
import type { ComponentChildren } from "preact";
import { runsOf } from "../state/axis";
import { formatValue } from "../state/heat";
import { at } from "../state/ranges";
import { formatCount } from "../state/text";

export interface Series {
  key: string;
  color: string;
  /** One for each x. NaN is a gap. */
  values: number[];
  band?: [number[], number[]];
  /** For each x, how many samples its value rests on, and a number that is equal for equal samples. */
  samples?: { counts: number[]; sets: number[] };
  look?: "strong" | "faint" | undefined;
  dashed?: boolean;
  label: ComponentChildren;
}

interface Props {
  series: Series;
  /** The horizontal place of each value. */
  xs: number[];
  yOf(value: number): number;
}

/** Up to this many layers each gets a dot, which shows where values were stored. */
const MAX_DOTTED = 16;
const COUNT_WIDTH = 28;
const COUNT_HEIGHT = 13;

export function Line({
  series: { key, color, values, band, samples, look, dashed },
  xs,
  yOf,
}: Props) {
  const ys = values.map(yOf);
  const [lows = [], highs = []] = band?.map((edge) => edge.map(yOf)) ?? [];
  const points = (heights: number[], run: number[]) =>
    run.map((index) => `${at(xs, index).toFixed(1)} ${at(heights, index).toFixed(1)}`);
  const path = (pieces: string[][], end: string) =>
    pieces.map((it) => `M${it.join("L")}${end}`).join("");
  const through = (runs: number[][], end: string) =>
    path(
      runs.map((run) => points(ys, run)),
      end,
    );
  const outline = (runs: number[][]) =>
    path(
      runs.map((run) => [...points(lows, run), ...points(highs, run).reverse()]),
      "Z",
    );
  const isLone = (run: number[]) => run.length === 1;

  const runs = runsOf(ys, samples?.sets);
  const bands = runsOf(lows, samples?.sets);
  const starts = runs.map((run) => at(run, 0));
  const joins = starts.filter((start) => Number.isFinite(ys[start - 1])).map((it) => [it - 1, it]);
  const counted: number[] = [];
  for (const start of runs.length > 1 ? starts : [])
    if (counted.every((it) => at(xs, start) - at(xs, it) >= COUNT_WIDTH)) counted.push(start);
  // A count goes on the side of its point that the line turns away from.
  const countY = (index: number) => {
    const y = at(ys, index);
    return (ys[index + 1] ?? y) < y || y < COUNT_HEIGHT + 4 ? y + COUNT_HEIGHT : y - 6;
  };
  const singles = runs.flat().map((index) => [index]);

  return (
    <g data-series={key} data-look={look} style={{ "--inif-color": color }}>
      <path class="inif-band" d={outline(bands.filter((run) => !isLone(run)))} />
      <path class="inif-interval" d={outline(bands.filter(isLone))} />
      <path class="inif-join" d={through(joins, "")} />
      <path
        class="inif-curve"
        stroke-dasharray={dashed ? "5 5" : undefined}
        d={through(runs, "")}
      />
      {xs.length <= MAX_DOTTED && <path class="inif-points" d={through(singles, "h0")} />}
      <path class="inif-dots" d={through(runs.filter(isLone), "h0")} />
      {samples &&
        counted.map((index) => (
          <text key={index} class="inif-count" x={at(xs, index) + 3} y={countY(index)}>
            n={formatCount(at(samples.counts, index))}
          </text>
        ))}
      {samples &&
        runs.flat().map((index) => (
          <circle key={index} cx={at(xs, index)} cy={at(ys, index)} r={7} fill="transparent">
            <title>{`${key}: ${formatValue(values[index])}, n=${formatCount(at(samples.counts, index))}`}</title>
          </circle>
        ))}
    </g>
  );
}
