import { useState } from "preact/hooks";
import { Chart, type Series } from "../lens/Chart";
import { Button } from "../panels/Button";
import { Choice, named } from "../panels/Choice";
import { copyText } from "../panels/clipboard";
import type { Grouping, GroupRow } from "../state/analysis";
import { tagMeasureOf } from "../state/compare";
import type { ExplorerState } from "../state/explorer";
import { formatValue } from "../state/heat";
import { colorsFor } from "../state/labels";
import { at } from "../state/ranges";
import { formatCount } from "../state/text";
import { oneLine } from "../tokens/glyphs";
import { saveFigure } from "./figure";

const IMPORT = "from inif.analysis import compare\n";
const TAG_NOTES = {
  any: "the share of samples that have the tag",
  count: "how many times a sample has the tag",
  share: "the share of a sample's tokens that have the tag",
};

function Controls({
  state: { compare, session },
  grouping,
}: {
  state: ExplorerState;
  grouping: Grouping;
}) {
  const { tags, annotations, scorers } = session.catalog.value;
  const { value, score, verdict, within, predicting } = grouping;
  const names = new Set([...tags.map((tag) => tag.name), ...(grouping.tags ?? [])]);
  return (
    <div class="inif-controls">
      <Choice
        label="Value"
        value={value}
        options={named(compare.values.value, "Value: ")}
        onChange={(value) => compare.chooseValue(value)}
      />
      {!tagMeasureOf(value) && (
        <Choice
          label="Where the value is read"
          value={predicting}
          options={[
            [false, "Read at the token itself"],
            [true, "Read one token earlier"],
          ]}
          onChange={(predicting) => compare.choose({ predicting })}
        />
      )}
      <Choice
        label="Split samples by"
        value={score ?? verdict}
        options={[
          [false, "All samples together"],
          [true, "Pass against fail"],
          ...named(scorers, "By score: "),
        ]}
        onChange={(split) =>
          compare.choose({
            verdict: split === true,
            score: typeof split === "string" ? split : null,
          })
        }
      />
      <Choice
        label="Only tokens in"
        value={within}
        options={[[null, "In: all tokens"], ...named(annotations, "In: ")]}
        onChange={(within) => compare.choose({ within })}
      />
      {names.size > 0 && <p class="inif-hint">A group for the tokens of:</p>}
      {[...names].map((name) => (
        <label key={name}>
          <input
            type="checkbox"
            checked={Boolean(grouping.tags?.includes(name))}
            onChange={() => compare.toggleTag(name)}
          />
          <bdi>{oneLine(name)}</bdi>
        </label>
      ))}
    </div>
  );
}

function Result({ state, rows, value }: { state: ExplorerState; rows: GroupRow[]; value: string }) {
  const [chosen, setChosen] = useState<number | null>(null);
  const groups = [...new Set(rows.map((row) => row.group))];
  const layers = [...new Set(rows.flatMap((row) => row.layer ?? []))].sort((a, b) => a - b);
  const byLayer = layers.length > 0;
  const xs = byLayer ? layers : groups.map((_, index) => index);
  const layer = layers[state.lens.rowIn(layers, chosen)];
  const { labels } = state;
  const areTags = groups.every((group) => labels.names.value.includes(group));
  const colors = areTags ? groups.map((group) => labels.colorOf(group)) : colorsFor(groups);

  const series = groups.map((group, index): Series => {
    const own = rows.filter((row) => row.group === group);
    const column = (field: "mean" | "low" | "high") =>
      xs.map((x) => own.find((row) => (row.layer ?? index) === x)?.[field] ?? Number.NaN);
    return {
      key: group,
      color: at(colors, index),
      values: column("mean"),
      band: [column("low"), column("high")],
      label: (
        <>
          <bdi title={group}>{oneLine(group)}</bdi>
          <span class="inif-number">
            n={formatCount(Math.max(...own.map((row) => row.n_samples)))}
          </span>
        </>
      ),
    };
  });

  return (
    <>
      <Chart
        name={`Mean of ${value}, with 95% intervals`}
        plot="linear"
        marked={layer}
        {...{ xs, byLayer, series }}
      />
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it. */}
      <div class="inif-table" tabIndex={0}>
        <table>
          <tr>
            <th>
              {byLayer ? (
                <Choice
                  label="Layer of the table"
                  value={layer ?? null}
                  options={named(layers, "Layer ")}
                  onChange={setChosen}
                />
              ) : (
                "group"
              )}
            </th>
            {["mean", "95% interval", "samples", "tokens"].map((title) => (
              <th key={title}>{title}</th>
            ))}
          </tr>
          {rows
            .filter((row) => row.layer === (layer ?? null))
            .map(({ group, mean, low, high, n_samples, n_tokens }) => (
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
      </div>
    </>
  );
}

/** A value's mean for groups of tokens or samples, as `inif.analysis.compare` gives it. */
export function Groups({ state }: { state: ExplorerState }) {
  const { compare, session } = state;
  const grouping = compare.grouping.value;
  if (!grouping)
    return (
      <p class="inif-empty">
        Groups are compared by a tag, a numeric extra or a lens. Tag some tokens to begin.
      </p>
    );
  const { answer, error } = compare.inquiry.value.get({ kind: "groups", ...grouping });
  const { value, predicting } = grouping;
  const lensNote = predicting
    ? "how the chosen tokens were predicted"
    : "how the tokens after the chosen ones were predicted";
  const measure = tagMeasureOf(value);
  const note = measure ? TAG_NOTES[measure] : compare.predictsNext(value) && lensNote;
  return (
    <>
      <div class="inif-groups">
        <Controls {...{ state, grouping }} />
        {answer?.rows.length ? (
          <Result {...{ state, value }} rows={answer.rows} />
        ) : (
          <p class="inif-empty inif-late">
            {error ??
              (answer ? "None of these tokens has a number for this value." : "Waiting for Python")}
          </p>
        )}
      </div>
      <div class="inif-call">
        <code title={answer?.code}>{answer?.code}</code>
        {note && <span class="inif-hint">This is {note}.</span>}
        <Button
          disabled={!answer?.rows.length}
          onClick={({ currentTarget }) =>
            saveFigure(currentTarget.closest(".inif-page"), "comparison.svg")
          }
        >
          Save as SVG
        </Button>
        <Button
          onClick={({ currentTarget }) =>
            answer &&
            copyText(IMPORT + answer.code, currentTarget).then(
              () => session.inform("Copied the call."),
              (failure) => session.report(failure),
            )
          }
        >
          Copy as Python
        </Button>
      </div>
    </>
  );
}
