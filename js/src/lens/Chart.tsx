import type { JSX } from "preact";
import { useSize } from "../panels/size";
import { axisFor, roundStep, spreadLabels } from "../state/axis";
import { formatNumber } from "../state/heat";
import { at } from "../state/ranges";
import type { Plot } from "../state/trajectories";
import { Line, type Series } from "./Line";

export type { Series };

interface Props {
  name: string;
  xs: number[];
  /** What to write under each x in place of its number. */
  xNames?: string[] | undefined;
  /** False if the xs only set the series apart. */
  byLayer: boolean;
  series: Series[];
  plot: Plot;
  marked?: number | undefined;
  /** The room for the labels at the lines' ends. With 0 there are none. */
  labelWidth?: number;
  /** Only a figure has room to name its axes in full. */
  yName?: string;
}

const MIN_LEFT = 40;
const TOP = 10;
const BOTTOM = 24;
const MIN_RIGHT = 30;
const LABEL_WIDTH = 132;
const NARROW = 300;
const NARROW_LABEL_WIDTH = 88;
const LABEL_HEIGHT = 18;
const TICK_CHAR_WIDTH = 7;
const AXIS_NAME_HEIGHT = 16;
const PAPER = { width: 440, height: 280 };

export function SeriesLabel({ series, place }: { series: Series; place?: JSX.CSSProperties }) {
  return (
    <div class="inif-label" style={{ ...place, "--inif-color": series.color }}>
      {series.label}
    </div>
  );
}

/** Lines over layers, each labelled at its end. */
export function Chart(props: Props) {
  const { name, xs, xNames, byLayer, series, plot, marked, labelWidth, yName } = props;
  const named = yName ? AXIS_NAME_HEIGHT : 0;
  const { ref, width, height } = useSize();
  const narrow = width < NARROW;
  const axis = axisFor(
    series.flatMap(({ values, band = [] }) => [values, ...band].flat()),
    plot,
  );
  const ticks = axis.ticks.map((tick) => formatNumber(tick));
  const left =
    named + Math.max(MIN_LEFT, ...ticks.map((text) => text.length * TICK_CHAR_WIDTH + 8));
  const right =
    width - Math.max(MIN_RIGHT, labelWidth ?? (narrow ? NARROW_LABEL_WIDTH : LABEL_WIDTH));
  const bottom = height - BOTTOM - (byLayer ? named : 0);
  const margin = xNames || xs.length === 1 ? 0.5 : 0;
  const first = at(xs, 0) - margin;
  const span = at(xs, xs.length - 1) + margin - first;
  const xOf = (x: number) => left + ((x - first) / span) * (right - left);
  const yOf = (value: number) => bottom - axis.share(value) * (bottom - TOP);
  const tops = spreadLabels(
    series.map(({ values }) => (values.map(yOf).findLast(Number.isFinite) ?? bottom) - TOP),
    LABEL_HEIGHT,
    bottom - TOP + 8,
  );

  const xTicks: [number, string | number][] = [];
  if (xNames) {
    // A name is never cut, as two could then read alike. Groups that get none are told by their colours.
    const longest = Math.max(...xNames.map((it) => it.length)) * TICK_CHAR_WIDTH;
    const every = Math.ceil((longest * span) / Math.max(1, right - left)) || 1;
    for (let x = 0; x < xs.length && (byLayer || every === 1); x += every)
      xTicks.push([x, at(xNames, x)]);
  } else {
    const step = roundStep(Math.max(1, (span * 26) / Math.max(26, right - left)));
    for (let x = Math.ceil(first / step) * step; x <= first + span; x += step) xTicks.push([x, x]);
  }

  return (
    <div ref={ref} class="inif-chart" data-narrow={narrow}>
      {right > left && bottom > TOP && xs.length > 0 && (
        <>
          <svg role="img" aria-label={name} width={width} height={height}>
            {axis.ticks.map((tick, index) => (
              <g key={tick} class="inif-tick" transform={`translate(${left} ${yOf(tick)})`}>
                <path d={`M0 0H${right - left}`} />
                <text x={-6} y={3.5}>
                  {ticks[index]}
                </text>
              </g>
            ))}
            {xTicks.map(([x, text]) => (
              <text key={x} x={xOf(x)} y={bottom + 16}>
                {text}
              </text>
            ))}
            {byLayer && (
              <text x={yName ? (left + right) / 2 : left - 24} y={bottom + 16 + named}>
                layer
              </text>
            )}
            {yName && (
              <text transform={`translate(10 ${(TOP + bottom) / 2}) rotate(-90)`}>{yName}</text>
            )}
            {marked !== undefined && (
              <path class="inif-marker" d={`M${xOf(marked)} ${TOP}V${bottom}`} />
            )}
            {series
              .map((it) => <Line key={it.key} series={it} xs={xs.map(xOf)} yOf={yOf} />)
              .reverse()}
          </svg>
          {labelWidth !== 0 &&
            series.map((it, index) => (
              <SeriesLabel
                key={it.key}
                series={it}
                place={{ top: at(tops, index), left: right + 4 }}
              />
            ))}
        </>
      )}
    </div>
  );
}

/** A chart for a figure, with room for every name and label. */
export function PaperChart(props: Props & { labelWidth: number; yName: string }) {
  const { xNames = [], byLayer, series, labelWidth, yName } = props;
  const longest = Math.max(0, ...xNames.map((it) => it.length + 2)) * TICK_CHAR_WIDTH;
  const width = Math.max(PAPER.width, byLayer ? 0 : longest * xNames.length + 2 * MIN_LEFT);
  const height = Math.max(PAPER.height, (series.length + 3) * LABEL_HEIGHT, (yName.length + 8) * 6);
  return (
    <div style={{ display: "flex", width: width + labelWidth, height }}>
      <Chart {...props} />
    </div>
  );
}
