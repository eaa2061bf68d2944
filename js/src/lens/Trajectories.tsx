import { useLayoutEffect } from "preact/hooks";
import { captionOf } from "../figures/extent";
import { useFigure } from "../figures/useFigure";
import { Choice } from "../panels/Choice";
import { lensLabel } from "../panels/Maker";
import { colorsFor } from "../state/colors";
import type { ExplorerState } from "../state/explorer";
import { formatValue } from "../state/heat";
import type { Tokens } from "../state/protocol";
import { at } from "../state/ranges";
import { textAt } from "../state/text";
import { holds, type Plot, trajectoriesOf } from "../state/trajectories";
import { oneLine } from "../tokens/glyphs";
import { TokenText } from "../tokens/TokenText";
import { Chart, PaperChart, type Series } from "./Chart";
import { PinButton } from "./PinButton";
import { TrackBox } from "./TrackBox";
import { usePrediction } from "./usePrediction";

interface Props {
  state: ExplorerState;
  tokens: Tokens;
}

const CHAR_WIDTH = 7;
/** The dot before a label, and the number after it. */
const TRIMMINGS = 100;

const PLOTS: [Plot, string][] = [
  ["linear", "probability"],
  ["log", "log probability"],
  ["rank", "rank"],
];

/** In place of a chart: the value as JSON if there is one that cannot be drawn. */
export function NoPrediction({
  state: { session, lens },
  position,
}: {
  state: ExplorerState;
  position: number;
}) {
  const inspected = session.inspected.value;
  const odd =
    inspected?.position === position && inspected.extras.find(({ key }) => key === lens.name.value);
  if (!odd) return <p class="inif-empty">There is no lens to draw for this token.</p>;
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it.
    <code class="inif-code" tabIndex={0}>
      {odd.text}
    </code>
  );
}

export function Trajectories({ state, tokens }: Props) {
  const { lens, session } = state;
  const pointed = lens.preview.value;
  const pointedData = lens.dataOf(pointed?.name ?? lens.name.value);
  // The chart stays as it is until the token that is pointed at has arrived.
  const preview = pointed && pointedData?.predictionAt(pointed.position) ? pointed : null;
  const data = preview ? pointedData : lens.data.value;
  const cursor = lens.position.value;
  const { position, prediction, stale } = usePrediction(data, preview?.position ?? cursor);
  const pins = lens.pins.value;
  const plot = lens.plot.value;
  const { layers = [] } = prediction ?? {};
  const row = lens.rowIn(layers, preview?.layer);
  const trajectories = prediction ? trajectoriesOf(prediction, pins, preview?.candidate, plot) : [];
  const keys = trajectories.map(({ pin }) => pin.map(({ key }) => key).join("+"));
  const colors = colorsFor(keys);

  // A mouse that rests on the grid must not hold the chart while the keys move on.
  useLayoutEffect(() => {
    lens.preview.value = null;
  }, [lens, lens.data.value, cursor]);

  const series = trajectories.map(({ pin, pinned, actual, values }, index): Series => {
    const strong = preview?.candidate ? holds(pin, preview.candidate) : pinned;
    return {
      key: at(keys, index),
      color: at(colors, index),
      values,
      dashed: actual,
      look: strong
        ? "strong"
        : !pinned && (pins.length > 0 || preview?.candidate)
          ? "faint"
          : undefined,
      label: (
        <PinButton {...{ lens, position }} candidate={at(pin, 0)}>
          <TokenText text={at(pin, 0).token} />
          {pin.length > 1 && <b>+{pin.length - 1}</b>}
          <span class="inif-number">{formatValue(values[row])}</span>
        </PinButton>
      ),
    };
  });
  const canGroup = pins.filter((pin) => pin.length === 1).length > 1;
  const name = data?.name ?? lens.name.value;
  const dashes = series.some((it) => it.dashed) ? " The actual next token is dashed." : "";
  const about = `Candidates by layer.${dashes}`;
  const chart = { name: about, xs: layers, byLayer: true, marked: layers[row], series, plot };

  useFigure(state, prediction && !stale ? "Lens chart" : null, () => {
    const after = `after “${textAt(tokens, position)}” at position ${position}`;
    const longest = Math.max(...trajectories.map(({ pin }) => oneLine(at(pin, 0).token).length));
    const yName = plot === "rank" ? "rank" : "probability";
    return {
      title: captionOf(session, `${after}, ${lensLabel(session, name)}`),
      body: <PaperChart {...chart} yName={yName} labelWidth={longest * CHAR_WIDTH + TRIMMINGS} />,
      notes: [`${about} The numbers are for layer ${layers[row]}.`],
    };
  });

  return (
    <section class="inif-trajectories" aria-label="Trajectories" aria-busy={stale}>
      <div class="inif-heading">
        <span>
          After <TokenText text={textAt(tokens, position)} />
          {lens.shown.value.length > 1 && <code> {oneLine(name)}</code>}
        </span>
        {(canGroup || pins.some((pin) => pin.length > 1)) && (
          <button type="button" onClick={() => (canGroup ? lens.group() : lens.ungroup())}>
            {canGroup ? "Group" : "Ungroup"}
          </button>
        )}
        {pins.length > 0 && (
          <button
            type="button"
            onClick={() => {
              lens.pins.value = [];
            }}
          >
            Unpin
          </button>
        )}
        {lens.canCompute.value && <TrackBox state={state} />}
        <Choice
          label="Plot"
          value={plot}
          options={PLOTS}
          onChange={(chosen) => {
            lens.plot.value = chosen;
          }}
        />
      </div>
      {prediction === null ? <NoPrediction {...{ state, position }} /> : <Chart {...chart} />}
    </section>
  );
}
