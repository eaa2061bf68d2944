import { Legend } from "../grid/Legend";
import { Choice } from "../panels/Choice";
import { lensLabel, Maker, madeBy } from "../panels/Maker";
import type { ExplorerState } from "../state/explorer";
import { LENS_KEY, rankName, SAMPLE_TARGET } from "../state/lens";
import { SCALES } from "../state/lensData";
import type { Candidate, Measure } from "../state/protocol";
import { at } from "../state/ranges";
import { oneLine } from "../tokens/glyphs";
import { usePrediction } from "./usePrediction";

interface Props {
  state: ExplorerState;
  /** Beside another sample there is room for one lens, and for nothing else. */
  lensOnly?: boolean;
}

const LAYER_COUNTS = [4, 8, 16, 32];
const ALL_LAYERS = 1e6;

/** Names what made the grid's values, and offers the others where a sample has several. */
function WhichLens({ state: { lens, session }, lensOnly }: Props) {
  const [names, name] = [lens.names.value, lens.name.value];
  const all = lensOnly ? names : [...names, ...lens.arrays.value];
  const array = lensOnly ? undefined : lens.array.value?.name;
  if (all.length < 2)
    return (
      <>
        {(array ?? name) !== LENS_KEY && <code>{oneLine(array ?? name)}</code>}
        <Maker label={madeBy(session, [array ?? name])} />
      </>
    );
  const pairs = (lensOnly ? [] : names)
    .filter((other) => other !== name)
    .map((other) => names.filter((it) => it === name || it === other));
  return (
    <Choice
      label="Lens"
      value={array ? [array] : lensOnly ? [name] : lens.shown.value.map((it) => it.name)}
      options={[
        ...all.map((it): [string[], string] => [[it], lensLabel(session, it)]),
        ...pairs.map((pair): [string[], string] => [pair, pair.join(" beside ")]),
      ]}
      onChange={(chosen) => lens.show(chosen)}
    />
  );
}

/** The measures, and the rank of each token that is tracked at the cursor. */
function CellChoice({ state: { lens } }: Props) {
  const { prediction } = usePrediction(lens.data.value, lens.position.value);
  const ranked = lens.ranked.value;
  const tracked = (prediction?.tracked ?? []).map((place) =>
    place === prediction?.sampleTarget ? SAMPLE_TARGET : at(prediction?.candidates ?? [], place),
  );
  const offered = new Map([...tracked, ...(ranked ? [ranked] : [])].map((it) => [it.key, it]));
  return (
    <Choice<Measure | Candidate>
      label="Colour cells by"
      value={ranked ?? lens.measure.value}
      options={[
        ...Object.entries(SCALES).map(([key, { name }]): [Measure, string] => [
          key as Measure,
          `Cells: ${name}`,
        ]),
        ...Array.from(offered.values(), (it): [Candidate, string] => [
          it,
          `Cells: ${rankName(it)}`,
        ]),
      ]}
      onChange={(chosen) => {
        lens.ranked.value = typeof chosen === "string" ? null : chosen;
        if (typeof chosen === "string") lens.measure.value = chosen;
      }}
    />
  );
}

export function LensActions({ state, lensOnly = false }: Props) {
  const { lens } = state;
  const array = !lensOnly && lens.array.value;
  const total = new Set(lens.shown.value.flatMap((it) => it.layers)).size;
  const count = lens.layerCount.value;
  return (
    <>
      <WhichLens {...{ state, lensOnly }} />
      {(array ? array.outline.answer : total > 0) && (
        <Legend shading={array ? array.shading : lens.shading.value} />
      )}
      {!array && total > 0 && (
        <>
          <CellChoice state={state} />
          <Choice
            label="Layers"
            value={count !== null && count >= total ? ALL_LAYERS : count}
            options={[
              [null, "Layers: auto"],
              ...LAYER_COUNTS.filter((it) => it < total).map((it): [number, string] => [
                it,
                `Layers: ${it} of ${total}`,
              ]),
              [ALL_LAYERS, `Layers: all ${total}`],
            ]}
            onChange={(chosen) => {
              lens.layerCount.value = chosen;
            }}
          />
        </>
      )}
    </>
  );
}
