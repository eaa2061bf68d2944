import type { ComponentChildren } from "preact";
import { useSize } from "../panels/size";
import { axisFor, roundStep, spreadLabels } from "../state/axis";
import { formatNumber } from "../state/heat";
import { at } from "../state/ranges";
import type { Plot } from "../state/trajectories";
import { oneLine } from "../tokens/glyphs";

export interface Series {
  key: string;
  color: string;
  /** One for each x. NaN is a gap. */
  values: number[];
  band?: [number[], number[]];
  look?: "strong" | "faint" | undefined;
  dashed?: boolean;
  label: ComponentChildren;
}

interface Props {
  name: string;
  xs: number[];
  /** False if the xs only set the series apart. */
  byLayer: boolean;
  series: Series[];
  plot: Plot;
  marked?: number | undefined;
}

const LEFT = 40;
const TOP = 10;
const BOTTOM = 24;
const LABEL_WIDTH = 132;
const NARROW = 300;
const NARROW_LABEL_WIDTH = 88;
const LABEL_HEIGHT = 18;
/** Up to this many layers each gets a dot, which shows where values were stored. */
const MAX_DOTTED = 16;

/** The stretches of indices between gaps. */
function runsOf(ys: number[]): number[][] {
  const runs: number[][] = [[]];
  ys.forEach((y, index) => void (Number.isFinite(y) ? runs.at(-1)?.push(index) : runs.push([])));
  return runs.filter((run) => run.length > 0);
}

/** Lines over layers, each labelled at its end. */
export function Chart({ name, xs, byLayer, series, plot, marked }: Props) {
  const { ref, width, height } = useSize();
  const narrow = width < NARROW;
  const right = width - (narrow ? NARROW_LABEL_WIDTH : LABEL_WIDTH);
  const bottom = height - BOTTOM;
  const margin = byLayer && xs.length > 1 ? 0 : 0.5;
  const first = at(xs, 0) - margin;
  const span = at(xs, xs.length - 1) + margin - first;
  const axis = axisFor(
    series.flatMap(({ values, band = [] }) => [values, ...band].flat()),
    plot,
  );
  const xOf = (x: number) => LEFT + ((x - first) / span) * (right - LEFT);
  const yOf = (value: number) => bottom - axis.share(value) * (bottom - TOP);
  const points = (ys: number[], run: number[]) =>
    run.map((index) => `${xOf(at(xs, index)).toFixed(1)} ${at(ys, index).toFixed(1)}`);
  const lines = series.map(({ values }) => values.map(yOf));
  const ends = lines.map((ys) => ys.findLast(Number.isFinite) ?? bottom);
  const tops = spreadLabels(
    ends.map((y) => y - TOP),
    LABEL_HEIGHT,
    bottom - TOP + 8,
  );
  const step = roundStep(Math.max(1, (span * 26) / Math.max(26, right - LEFT)));
  const xTicks = [];
  for (let x = Math.ceil(first / step) * step; byLayer && x <= first + span; x += step)
    xTicks.push(x);

  const draw = ({ key, color, band, look, dashed }: Series, index: number) => {
    const ys = at(lines, index);
    const runs = runsOf(ys).map((run) => points(ys, run));
    const [lows = [], highs = []] = band?.map((edge) => edge.map(yOf)) ?? [];
    const outlines = runsOf(lows).map((run) => [
      ...points(lows, run),
      ...points(highs, run).reverse(),
    ]);
    const path = (pieces: string[][], end: string) =>
      pieces.map((it) => `M${it.join("L")}${end}`).join("");
    return (
      <g key={key} data-series={key} data-look={look} style={{ "--inif-color": color }}>
        <path class="inif-band" data-wide={xs.length > 1 && byLayer} d={path(outlines, "Z")} />
        <path class="inif-curve" stroke-dasharray={dashed ? "5 5" : undefined} d={path(runs, "")} />
        {xs.length <= MAX_DOTTED && (
          <path
            class="inif-points"
            d={path(
              runs.flat().map((point) => [point]),
              "h0",
            )}
          />
        )}
        <path
          class="inif-dots"
          d={path(
            runs.filter((run) => run.length === 1),
            "h0",
          )}
        />
      </g>
    );
  };

  return (
    <div ref={ref} class="inif-chart" data-narrow={narrow}>
      {right > LEFT && bottom > TOP && xs.length > 0 && (
        <>
          <svg role="img" aria-label={name} width={width} height={height}>
            {axis.ticks.map((tick) => (
              <g key={tick} class="inif-tick" transform={`translate(${LEFT} ${yOf(tick)})`}>
                <path d={`M0 0H${right - LEFT}`} />
                <text x={-6} y={3.5}>
                  {formatNumber(tick)}
                </text>
              </g>
            ))}
            {xTicks.map((x) => (
              <text key={x} x={xOf(x)} y={bottom + 16}>
                {x}
              </text>
            ))}
            {byLayer && (
              <text x={LEFT - 24} y={bottom + 16}>
                layer
              </text>
            )}
            {!byLayer &&
              series.map(({ key }, index) => (
                <text key={key} x={xOf(index)} y={bottom + 16}>
                  {oneLine(key).slice(0, (right - LEFT) / span / 6)}
                </text>
              ))}
            {marked !== undefined && (
              <path class="inif-marker" d={`M${xOf(marked)} ${TOP}V${bottom}`} />
            )}
            {series.map(draw).reverse()}
          </svg>
          {series.map(({ key, color, label }, index) => (
            <div
              key={key}
              class="inif-label"
              style={{ top: at(tops, index), left: right + 4, "--inif-color": color }}
            >
              {label}
            </div>
          ))}
        </>
      )}
    </div>
  );
}
