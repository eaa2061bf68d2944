import type { ExplorerState } from "../state/explorer";
import type { Measurement } from "../state/protocol";
import { formatCount, plural } from "../state/text";
import { oneLine } from "../tokens/glyphs";

interface Props {
  state: ExplorerState;
  measurement: Measurement;
}

/** Only full agreement reads as 1.00 or 100%. */
const figure = (value: number | null) =>
  value === null ? "–" : (value < 1 ? Math.min(value, 0.99) : value).toFixed(2).replace("-", "−");
const percent = (share: number) => `${Math.round(100 * (share < 1 ? Math.min(share, 0.99) : 1))}%`;

export const labelText = (names: string[]) => oneLine(names.join(" + ")) || "no label";

export const colorStyle = ({ labels, agreement }: ExplorerState, [name]: string[]) => ({
  "--inif-color":
    name === undefined
      ? "var(--inif-muted)"
      : (agreement.colors.value.get(name) ?? labels.colorOfSpan(name)),
});

function Overall({ state, measurement }: Props) {
  const { agreement } = state;
  const { alpha, observed, units, pairs, authors } = measurement;
  const { unit } = agreement.scope.value;
  return (
    <div class="inif-overall">
      <output
        class="inif-alpha"
        title={`Krippendorff's alpha${alpha === null ? "" : `: ${alpha.toFixed(4)}`}`}
      >
        α {figure(alpha)}
      </output>
      <p class="inif-hint">
        {plural(units, unit)}
        {observed !== null && `, ${percent(observed)} the same`}
      </p>
      <ul aria-label="Cohen's kappa">
        {pairs.map((pair) => {
          const names = [pair.first, pair.second].map((it) => authors[it] ?? "");
          return (
            <li key={names.join("\n")}>
              <button
                type="button"
                aria-pressed={pairs.length > 1 && pair === agreement.pair.value}
                title={`Cohen's kappa of ${names.join(" and ")} over ${plural(pair.units, unit)}, ${percent(pair.observed)} the same`}
                onClick={() => {
                  agreement.narrow(null, names);
                  state.focus("list");
                }}
              >
                <span>
                  <bdi>{oneLine(names[0] ?? "")}</bdi> · <bdi>{oneLine(names[1] ?? "")}</bdi>
                </span>
                <b>κ {figure(pair.kappa)}</b>
              </button>
            </li>
          );
        })}
      </ul>
    </div>
  );
}

/** A table of more labels than this is read in Python. */
const MAX_LABELS = 30;

function Confusion({ state, measurement }: Props) {
  const { agreement } = state;
  const [table, pair, chosen] = [agreement.confusion(), agreement.pair.value, agreement.cell.value];
  if (!table || !pair) return null;
  if (table.labels.length > MAX_LABELS)
    return (
      <p class="inif-hint">{table.labels.length} labels are too many for a confusion table.</p>
    );
  const [first, second] = [pair.first, pair.second].map((it) =>
    oneLine(measurement.authors[it] ?? ""),
  );
  const namesOf = (label: number) => agreement.disputes.value?.labels[label] ?? [];
  const most = Math.max(...table.counts.flatMap((row, y) => row.filter((_, x) => x !== y)));
  const cell = (y: number, x: number) => {
    const count = table.counts[y]?.[x] ?? 0;
    const labels: [number, number] = [table.labels[y] ?? 0, table.labels[x] ?? 0];
    if (count === 0) return <td class="inif-faint">·</td>;
    if (x === y) return <td data-agreed>{formatCount(count)}</td>;
    const isChosen = `${chosen}` === `${labels}`;
    const [ours, theirs] = labels.map((it) => labelText(namesOf(it)));
    return (
      <td style={{ "--inif-share": count / most }}>
        <button
          type="button"
          aria-pressed={isChosen}
          title={`List where ${first} gave ${ours} and ${second} gave ${theirs}`}
          onClick={() => {
            agreement.narrow(isChosen ? null : labels);
            agreement.half.value = "queue";
            queueMicrotask(() => state.focus("list"));
          }}
        >
          {formatCount(count)}
        </button>
      </td>
    );
  };
  const heading = (label: number, scope: "row" | "col") => (
    <th scope={scope} style={colorStyle(state, namesOf(label))} title={labelText(namesOf(label))}>
      <bdi>{labelText(namesOf(label))}</bdi>
    </th>
  );
  return (
    <table class="inif-confusion" aria-label={`${first} against ${second}`}>
      <caption>
        <bdi>{first}</bdi> ↓ against <bdi>{second}</bdi> →
      </caption>
      <tbody>
        <tr>
          <td />
          {table.labels.map((label) => heading(label, "col"))}
        </tr>
        {table.labels.map((label, y) => (
          <tr key={label}>
            {heading(label, "row")}
            {table.labels.map((_, x) => cell(y, x))}
          </tr>
        ))}
      </tbody>
    </table>
  );
}

export function Figures({ state, measurement }: Props) {
  const { unit } = state.agreement.scope.value;
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it.
    <section class="inif-figures" aria-label="Figures" tabIndex={0}>
      <div>
        <Overall {...{ state, measurement }} />
        <ul class="inif-by-name" aria-label="Alpha by name">
          {measurement.names.map(({ name, alpha, units }) => (
            <li
              key={name}
              style={colorStyle(state, [name])}
              title={`Alpha of giving ${name} or not. Somebody gave it to ${plural(units, unit)}.`}
            >
              <bdi>{oneLine(name)}</bdi> <b>α {figure(alpha)}</b>
            </li>
          ))}
        </ul>
      </div>
      <div>
        <Confusion {...{ state, measurement }} />
        {measurement.notes.map((note) => (
          <p key={note} class="inif-hint" role="note">
            {note}
          </p>
        ))}
      </div>
    </section>
  );
}
