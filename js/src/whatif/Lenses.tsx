import { useSignal } from "@preact/signals";
import { useMemo, useState } from "preact/hooks";
import type { Cell, Cells } from "../grid/cells";
import { Grid } from "../grid/Grid";
import { Legend } from "../grid/Legend";
import { formatValue } from "../state/heat";
import { SCALES, spreadLayers } from "../state/lensData";
import type { LensShift, Tokens } from "../state/protocol";
import { at, clamp, type Pair } from "../state/ranges";
import { textAt } from "../state/text";
import { oneLine } from "../tokens/glyphs";
import { TokenText } from "../tokens/TokenText";
import { Trouble } from "./Trouble";
import type { Props } from "./whatIf";

type Side = "before" | "after";

const SIDES: Side[] = ["before", "after"];
/** As in inif/editor/protocol/what_if.py. */
const WINDOW = 16;

/** One token's cells on one side. A top token that the interventions have changed is bold. */
function columnOf(shift: LensShift, side: Side, position: number) {
  if (position < shift.start || position >= shift.end) return undefined;
  return (layer: number): Cell => {
    const index = (position - shift.start) * shift.layers.length + layer;
    const topOf = (it: Side) => shift[it].candidates[at(shift[it].tops, index)];
    const [top, prob] = [topOf(side), at(shift[side].prob, index)];
    return {
      content: top && <TokenText text={top.token} />,
      fill: SCALES.prob.fill(prob),
      title: `Layer ${layer}, ${side}: ${oneLine(top?.token ?? "no token")} ${formatValue(prob)}`,
      bold: side === "after" && top?.key !== topOf("before")?.key,
    };
  };
}

export const LensLegend = () => <Legend shading={SCALES.prob} named />;

interface Compared extends Props {
  tokens: Tokens;
  cursor: number;
}

function BothLenses({ state, whatIf, tokens, cursor }: Compared) {
  const { lens, selection } = state;
  const corner = useSignal<Pair>([0, 0]);
  const count = tokens.codes.length;
  const around = (middle: number) => clamp((middle - 7) & ~1, 0, Math.max(0, count - WINDOW));
  const [start, setStart] = useState(around(cursor - 2));
  const { answer, error, stale } = whatIf.lenses(start, WINDOW);
  const cells = useMemo(
    () =>
      SIDES.map(
        (side): Cells => ({
          across: "token",
          count,
          least: { width: 72, height: 17 },
          layersFor: (fitting) => spreadLayers(answer?.layers ?? [], fitting),
          heading: (position) => <TokenText text={textAt(tokens, position)} />,
          columnAt: (position) => answer && columnOf(answer, side, position),
        }),
      ),
    [answer, tokens],
  );
  if (error) return <Trouble {...{ error, whatIf }} />;
  if (!answer) return <p class="inif-empty">Running the model</p>;
  return (
    <div class="inif-panes">
      {SIDES.map((side, which) => (
        <section key={side} data-side={side} aria-busy={stale && which === 1}>
          <div class="inif-heading">
            {which ? "After" : "Before"}
            {which === 1 && <span>With the interventions; changes are bold</span>}
          </div>
          <Grid
            name={`Lens ${side} the interventions`}
            {...{ state, cursor, corner }}
            cells={at(cells, which)}
            stamp={tokens.stamp}
            isMain={which === 1}
            selected={selection.ranges.value}
            layer={lens.layer.value}
            onLayer={(layer) => {
              lens.layer.value = layer;
            }}
            onMove={(position) => selection.moveTo(position, false)}
            onLook={(middle) => which && setStart(around(middle))}
          />
        </section>
      ))}
    </div>
  );
}

/** The model's lens without and with the interventions, side by side. */
export function Lenses({ state, whatIf }: Props) {
  const tokens = state.session.tokens.value;
  const { answer, error } = whatIf.odds();
  const cursor = answer?.position ?? state.selection.cursor.value;
  if (tokens && cursor !== null && (answer || error))
    return <BothLenses key={tokens.stamp} {...{ state, whatIf, tokens, cursor }} />;
  return error ? <Trouble {...{ error, whatIf }} /> : <p class="inif-empty">Running the model</p>;
}

/** The same for the one token whose odds are shown. */
export function LensAtOdds({ state, whatIf }: Props) {
  const odds = whatIf.odds();
  const position = odds.answer?.position;
  const reading = position === undefined ? undefined : whatIf.lenses(position, 1);
  const { answer, error = odds.error, stale } = reading ?? {};
  const cells = useMemo(
    (): Cells => ({
      across: "token",
      count: 2,
      least: { width: 60, height: 12 },
      layersFor: () => answer?.layers ?? [],
      heading: (which) => at(SIDES, which),
      columnAt: (which) => answer && columnOf(answer, at(SIDES, which), answer.start),
    }),
    [answer],
  );
  const [layer, onLayer] = useState<number | null>(null);
  const tokens = state.session.tokens.value;
  return (
    <section class="inif-lens-pane" aria-busy={!error && (stale || odds.stale)}>
      <div class="inif-heading">
        <div>
          Lens{answer && tokens && [" at ", <TokenText text={textAt(tokens, answer.start)} />]}
        </div>
      </div>
      <Trouble {...{ error, whatIf }} />
      {answer && (
        <Grid
          name="Lens before and after"
          {...{ state, cells, layer, onLayer }}
          cursor={-1}
          onMove={() => undefined}
        />
      )}
    </section>
  );
}
