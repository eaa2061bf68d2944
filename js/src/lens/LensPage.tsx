import { Legend } from "../grid/Legend";
import { Choice } from "../panels/Choice";
import { Maker, madeBy } from "../panels/Maker";
import type { ExplorerState } from "../state/explorer";
import { SCALES } from "../state/lensData";
import type { Measure } from "../state/protocol";
import { LensGrid } from "./LensGrid";
import { ModelBar } from "./ModelBar";
import { NoPrediction, Trajectories } from "./Trajectories";

const LAYER_COUNTS = [4, 8, 16, 32];
const ALL_LAYERS = 1e6;

/** Names the model that made the lens, and offers the others where a sample has several. */
function WhichLens({ state: { lens, session } }: { state: ExplorerState }) {
  const [names, name] = [lens.names.value, lens.name.value];
  if (names.length < 2) return <Maker label={madeBy(session, [name])} />;
  const describe = (it: string) => [madeBy(session, [it]), it].filter(Boolean).join(": ");
  return (
    <Choice
      label="Lens"
      value={name}
      options={names.map((it): [string, string] => [it, describe(it)])}
      onChange={(chosen) => {
        lens.chosen.value = chosen;
      }}
    />
  );
}

export function LensActions({ state }: { state: ExplorerState }) {
  const { lens } = state;
  const total = lens.data.value?.layers.length;
  const measure = lens.measure.value;
  const count = lens.layerCount.value;
  if (!total) return <WhichLens state={state} />;
  return (
    <>
      <WhichLens state={state} />
      <Legend shading={SCALES[measure]} />
      <Choice
        label="Colour cells by"
        value={measure}
        options={Object.entries(SCALES).map(([key, { name }]) => [
          key as Measure,
          `Cells: ${name}`,
        ])}
        onChange={(chosen) => {
          lens.measure.value = chosen;
        }}
      />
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
  );
}

function Content({ state }: { state: ExplorerState }) {
  const { lens, session, selection } = state;
  const data = lens.data.value;
  const tokens = session.tokens.value;
  const cursor = lens.position.value;
  if (!tokens && lens.canCompute.value)
    return <p class="inif-empty">Type a prompt above and press Enter.</p>;
  if (!data || !tokens) {
    return (
      <p class="inif-empty">
        This sample has no lens.{" "}
        {lens.canCompute.value ? (
          "Compute one with the button above."
        ) : session.exported ? null : (
          <>
            Get one with <code>inif.analysis.add_logit_lens(doc, model)</code>, or pass{" "}
            <code>model=</code> to the explorer.
          </>
        )}
      </p>
    );
  }
  const { answer, error } = data.outline;
  if (!answer) return <p class="inif-empty inif-late">{error ?? "Waiting for Python"}</p>;
  if (answer.layers.length === 0) return <NoPrediction state={state} position={cursor} />;
  return (
    <div class="inif-lens">
      <LensGrid
        isMain
        name="Top token by layer and position"
        {...{ state, data, tokens, cursor }}
        selected={selection.ranges.value}
        onMove={(position) => lens.moveTo(position)}
      />
      <Trajectories {...{ state, data, tokens }} />
    </div>
  );
}

export function LensPage({ state }: { state: ExplorerState }) {
  return (
    <>
      {state.lens.canCompute.value && <ModelBar state={state} />}
      <Content state={state} />
    </>
  );
}
