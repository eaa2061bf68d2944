/** The chart and the table of a comparison. */

import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { useFigure } from "../figures/useFigure";
import { Chart, PaperChart, type Series, SeriesLabel } from "../lens/Chart";
import { Choice } from "../panels/Choice";
import { useSize } from "../panels/size";
import { colorsFor } from "../state/colors";
import type { ExplorerState } from "../state/explorer";
import { formatValue } from "../state/heat";
import type { Answers, GroupRow } from "../state/protocol";
import { at } from "../state/ranges";
import { formatCount } from "../state/text";
import { oneLine } from "../tokens/glyphs";
import { Difference } from "./Difference";

type Answer = Answers["groups"];

const CHAR_WIDTH = 7;
/** The dot before a name, and the count after it. */
const LABEL_TRIMMINGS = 72;
/** Labels that need more of the chart's width than this go above it, where they can wrap. */
const MAX_LABEL_SHARE = 0.4;

function countsText(rows: GroupRow[]): string {
  const counts = rows.map((row) => row.n_samples);
  const ends = new Set([Math.min(...counts), Math.max(...counts)]);
  return `n=${[...ends].map(formatCount).join("–")}`;
}

export const UNLIKE_POINTS = "A dotted line joins points that rest on different samples.";

/** Whether any group's rows rest on different samples at different layers. */
export const hasUnlikePoints = ({ rows, sampleSets }: Answer) =>
  rows.some(
    (row, index) =>
      rows[index - 1]?.group === row.group && sampleSets[index - 1] !== sampleSets[index],
  );

interface TableProps {
  rows: GroupRow[];
  heading: ComponentChildren;
  children: ComponentChildren;
}

function Table({ rows, heading, children }: TableProps) {
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it.
    <div class="inif-table" tabIndex={0}>
      <table>
        <tr>
          <th>{heading}</th>
          {["mean", "95% interval", "samples", "tokens"].map((title) => (
            <th key={title}>{title}</th>
          ))}
        </tr>
        {rows.map(({ group, mean, low, high, n_samples, n_tokens }) => (
          <tr key={group}>
            {[
              oneLine(group),
              formatValue(mean),
              low === null ? "–" : `${formatValue(low)} to ${formatValue(high)}`,
              formatCount(n_samples),
              formatCount(n_tokens),
            ].map((text, index) => (
              <td key={index}>{text}</td>
            ))}
          </tr>
        ))}
      </table>
      {children}
    </div>
  );
}

interface Props {
  state: ExplorerState;
  answer: Answer;
  title: string;
  /** For the saved figure: what its axis is called, and what is said under it. */
  yName?: string;
  notes?: string[];
}

export function Result({ state, answer, title, yName = "mean", notes = answer.notes }: Props) {
  const { compare, labels, lens } = state;
  const { rows, sampleSets, differences } = answer;
  const [chosen, setChosen] = useState<number | null>(null);
  const { ref, width } = useSize();
  const groups = [...new Set(rows.map((row) => row.group))];
  const layers = [...new Set(rows.flatMap((row) => row.layer ?? []))];
  const numbered = layers.every((it): it is number => typeof it === "number");
  if (numbered) layers.sort((a, b) => a - b);
  const byLayer = layers.length > 0;
  const names = byLayer ? layers : groups;
  const xs = byLayer && numbered ? layers : names.map((_, index) => index);
  const place = lens.rowIn(xs, chosen);
  const areTags = groups.every((group) => labels.names.value.includes(group));
  const colors = areTags ? groups.map((group) => labels.colorOf(group)) : colorsFor(groups);

  const series = groups.map((group, index): Series => {
    const found = names.map((name) =>
      rows.findIndex((row) => row.group === group && (row.layer ?? group) === name),
    );
    const column = (field: "mean" | "low" | "high" | "n_samples") =>
      found.map((row) => rows[row]?.[field] ?? Number.NaN);
    return {
      key: group,
      color: at(colors, index),
      values: column("mean"),
      band: [column("low"), column("high")],
      samples: { counts: column("n_samples"), sets: found.map((row) => sampleSets[row] ?? -1) },
      label: (
        <>
          <bdi>{oneLine(group)}</bdi>
          <span class="inif-number">{countsText(rows.filter((row) => row.group === group))}</span>
        </>
      ),
    };
  });

  const needed = Math.max(...groups.map((group) => group.length)) * CHAR_WIDTH + LABEL_TRIMMINGS;
  const labelWidth = needed <= width * MAX_LABEL_SHARE ? needed : 0;
  const xNames = byLayer && numbered ? undefined : names.map((name) => oneLine(String(name)));
  const chart = { name: title, plot: "linear" as const, xs, xNames, byLayer, series };
  useFigure(state, "Comparison", () => ({
    title,
    notes,
    body: <PaperChart {...chart} labelWidth={needed} yName={yName} />,
  }));
  const isShown = ({ layer }: Pick<GroupRow, "layer">) => !byLayer || layer === layers[place];
  const difference = differences.find(isShown);
  const heading = byLayer ? (
    <Choice
      label="Layer of the table"
      value={xs[place] ?? null}
      options={xs.map((x, index): [number, string] => [x, `Layer ${layers[index]}`])}
      onChange={setChosen}
    />
  ) : (
    "group"
  );
  return (
    <>
      <div ref={ref} class="inif-figure">
        {labelWidth === 0 && (
          <div class="inif-key">
            {series.map((it) => (
              <SeriesLabel key={it.key} series={it} />
            ))}
          </div>
        )}
        <Chart {...chart} marked={byLayer ? xs[place] : undefined} labelWidth={labelWidth} />
      </div>
      <Table rows={rows.filter(isShown)} {...{ heading }}>
        {difference && (
          <Difference
            row={difference}
            groups={groups}
            onChange={(pair) => (compare.pair.value = pair)}
          />
        )}
      </Table>
    </>
  );
}
