import type { ExplorerState } from "../state/explorer";
import { ArrayGrid } from "./ArrayGrid";
import { LensGrids } from "./LensGrids";
import { ModelBar } from "./ModelBar";
import { NoPrediction, Trajectories } from "./Trajectories";

function Content({ state }: { state: ExplorerState }) {
  const { lens, session } = state;
  const array = lens.array.value;
  const data = array ?? lens.data.value;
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
    <div class="inif-lens" data-pair={!array && lens.shown.value.length > 1}>
      {array ? (
        <ArrayGrid key={array.name} {...{ state, data, tokens }} />
      ) : (
        <>
          <LensGrids {...{ state, tokens }} />
          <Trajectories {...{ state, tokens }} />
        </>
      )}
    </div>
  );
}

export function LensPage({ state }: { state: ExplorerState }) {
  return (
    <>
      {state.lens.canCompute.value && <ModelBar state={state} />}
      {state.whatIf?.isOn.value ? <state.whatIf.Lenses /> : <Content state={state} />}
    </>
  );
}
