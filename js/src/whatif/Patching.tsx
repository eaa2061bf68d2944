import { useSignal } from "@preact/signals";
import { useMemo, useState } from "preact/hooks";
import type { Spot } from "../grid/Grid";
import { Legend } from "../grid/Legend";
import { ValueGrid } from "../grid/ValueGrid";
import { Button } from "../panels/Button";
import type { Patching as Grids, Tokens, WhatIfSetting } from "../state/protocol";
import { at, type Pair } from "../state/ranges";
import { magnitudes, magnitudesOf } from "../state/shading";
import { textAt } from "../state/text";
import { glyphOf, oneLine } from "../tokens/glyphs";
import { drawPieces } from "../tokens/TokenText";
import { LensAtOdds } from "./Lenses";
import { formatScore } from "./Odds";
import { PairForm } from "./PairForm";
import { Trouble } from "./Trouble";
import { BLANK, type Props, type WhatIf } from "./whatIf";

const SHARE = "Share restored";

const spotOf = ({ layer, head, ranges }: WhatIfSetting): Spot => ({
  column: head ?? ranges[0]?.[0] ?? -1,
  layer,
});

/** The grids, if they are those of the pair as it is now. */
function currentGrids(whatIf: WhatIf): Grids | undefined {
  const reading = whatIf.pair.value && whatIf.patching();
  return reading && !reading.stale ? reading.answer : undefined;
}

interface PaneProps extends Props {
  grids: Grids;
  tokens: Tokens;
  byHead: boolean;
}

function Pane({ state, whatIf, grids, tokens, byHead }: PaneProps) {
  const { session, selection } = state;
  const [patch, pair] = [whatIf.patch.value, whatIf.pair.value];
  const layers = useMemo(() => [...Array(grids.layers).keys()], [grids]);
  // A whole state can bring everything back, and a single head seldom much.
  const shading = useMemo(
    () => (byHead ? magnitudesOf(SHARE, grids.byHead) : magnitudes(SHARE, -1, 1)),
    [grids],
  );
  // Nothing happens before the first token that differs, so a long sample opens there.
  const differing = grids.cleanTokens.findIndex((text, it) => text !== textAt(tokens, it));
  const corner = useSignal<Pair>([Math.max(0, differing - 1), 0]);
  const patched = patch && (patch.head !== null) === byHead ? spotOf(patch) : null;
  // The keys move a mark of their own, and only Enter patches. It lasts until the patch changes.
  const from = JSON.stringify(patch);
  const [moved, setMoved] = useState<(Spot & { from: string }) | null>(null);
  const spot = (moved?.from === from && moved) || patched || { column: -1, layer: 0 };
  const move = (to: Partial<Spot>) =>
    setMoved((last) => ({ ...(last && last.from === from ? last : spot), ...to, from }));
  const press = async ({ column, layer }: Spot) => {
    const target = session.placeOf(byHead ? [] : [[column, column + 1]]);
    if (!target || !(layer >= 0 && column >= 0)) return;
    selection.set(target.ranges);
    const recipe = { ...BLANK, layer, ...(byHead && { part: "attention" as const, head: column }) };
    const refusal = await whatIf.add(target, { ...recipe, action: "patch" });
    if (refusal) session.report(refusal);
    setMoved(null);
    const [, extra] = /^(patch(?:_\d+)?)\(\d+\)$/.exec(session.colorBy.value ?? "") ?? [];
    if (extra && !byHead) void session.dispatch({ kind: "color", key: `${extra}(${layer})` });
  };
  const { keys, ids } = session.samples.value;
  const idOf = (key: unknown) => ids[keys.indexOf(Number(key))];
  const asked = [pair?.answer, pair?.against ?? []].flat().map((it) => JSON.stringify(it));
  const name = byHead ? "Layer by head" : "Layer by token";
  return (
    <section class={byHead ? "inif-head-pane" : "inif-token-pane"}>
      <div class="inif-heading">
        {name}
        <Legend shading={shading} />
      </div>
      <ValueGrid
        {...{ state, name, layers, shading }}
        title={`Patching ${idOf(pair?.clean)} into ${idOf(tokens.sample)}: the ${grids.metric.name} of ${asked.join(" and ")}, by ${session.options.value.model}`}
        columns={byHead ? grids.byHead.length / grids.layers : tokens}
        values={byHead ? grids.byHead : grids.byToken}
        isMain={!byHead}
        corner={byHead ? undefined : corner}
        cursor={spot.column}
        layer={spot.column < 0 ? null : spot.layer}
        onMove={(column) => move({ column })}
        onLayer={(layer) => move({ layer })}
        onPress={(spot) => void press(spot)}
      />
    </section>
  );
}

function Result({ state, whatIf }: Props) {
  const tokens = state.session.tokens.value;
  const { answer: grids, error, stale } = whatIf.patching();
  if (error) return <Trouble {...{ error, whatIf }} />;
  if (!grids || !tokens || stale) return <p class="inif-empty inif-late">Patching</p>;
  return (
    <div class="inif-panes inif-patching">
      <Pane {...{ state, whatIf, grids, tokens }} byHead={false} />
      {grids.byHead.length > 0 && <Pane {...{ state, whatIf, grids, tokens }} byHead />}
      {whatIf.isOn.value ? (
        <LensAtOdds {...{ state, whatIf }} />
      ) : (
        <section class="inif-lens-pane">
          <p class="inif-empty">Click a cell to see the lens and the odds under that patch.</p>
        </section>
      )}
    </div>
  );
}

export function Patching(props: Props) {
  const { sample, pair } = props.whatIf;
  const { clean, answer, against } = pair.value ?? {};
  return (
    <>
      {/* A form of its own for each pair, so that an undo or another view shows in it. */}
      <PairForm key={JSON.stringify([sample.value, clean, answer, against])} {...props} />
      {pair.value ? (
        <Result {...props} />
      ) : (
        <p class="inif-empty">
          Each state of the clean sample is put into the corrupted one, to see which bring the
          answer back. The two must be equally long.
        </p>
      )}
    </>
  );
}

export function PatchingActions({ state, whatIf }: Props) {
  if (!currentGrids(whatIf)) return null;
  const color = () => {
    const [sample, layer] = [whatIf.sample.value, whatIf.patch.value?.layer ?? 0];
    void state.editing.apply({ kind: "color_by_patching", sample, layer });
  };
  return (
    <Button title="Keep the values as an extra, and colour the text by a layer" onClick={color}>
      Colour the text
    </Button>
  );
}

/** What the patched cell does, or else what there is to bring back. */
export function Sentence({ state, whatIf }: Props) {
  const [grids, patch, tokens] = [
    currentGrids(whatIf),
    whatIf.patch.value,
    state.session.tokens.value,
  ];
  if (!grids || !tokens) return null;
  const { name, before, after } = grids.metric;
  let text = `The ${name} is ${formatScore(after)} when clean and ${formatScore(before)} when corrupted`;
  if (patch) {
    const { column, layer } = spotOf(patch);
    const byHead = patch.head !== null;
    const share = (byHead ? grids.byHead : grids.byToken)[column * grids.layers + layer] ?? 0;
    const site = byHead
      ? `Head ${layer}.${column}`
      : `Layer ${layer} at “${oneLine(textAt(tokens, column))}”`;
    const percent = Math.round(100 * share);
    const effect =
      percent < 0 ? `widens the gap by ${-percent}%` : `restores ${percent}% of the gap`;
    text = `${site}${whatIf.active.value.length > 1 ? " alone" : ""} ${effect} in ${name}`;
  }
  return (
    <bdi class="inif-hints inif-sentence" role="status" title={text}>
      {text}
    </bdi>
  );
}

/** The clean sample over the corrupted one, with the tokens that differ marked. */
export function CleanText({ state, whatIf }: Props) {
  const [grids, tokens] = [currentGrids(whatIf), state.session.tokens.value];
  if (!grids || !tokens) return null;
  const { keys, ids } = state.session.samples.value;
  return (
    <div class="inif-clean">
      <b>{oneLine(at(ids, Math.max(0, keys.indexOf(whatIf.pair.value?.clean ?? -1))))}</b>
      <p dir="auto">
        {grids.cleanTokens.map((text, position) => {
          const pieces = drawPieces(glyphOf(text).pieces);
          return text === textAt(tokens, position) ? pieces : <mark key={position}>{pieces}</mark>;
        })}
      </p>
    </div>
  );
}
