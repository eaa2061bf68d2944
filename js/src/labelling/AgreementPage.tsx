import { useLayoutEffect, useRef } from "preact/hooks";
import { useFigure } from "../figures/useFigure";
import { Choice } from "../panels/Choice";
import type { ExplorerState } from "../state/explorer";
import { ScopeChoices } from "./DecidingList";
import { Figures } from "./Figures";
import { Queue } from "./Queue";

export function AgreementActions({ state }: { state: ExplorerState }) {
  const { agreement } = state;
  if (state.session.isBlind.value) return null;
  return (
    <>
      <span class="inif-halves">
        <Choice<"queue" | "figures">
          label="Show"
          value={agreement.half.value}
          options={[
            ["queue", "Queue"],
            ["figures", "Figures"],
          ]}
          onChange={(half) => {
            agreement.half.value = half;
          }}
        />
      </span>
      <ScopeChoices
        state={state}
        scope={agreement.scope.value}
        onChange={(change) => agreement.setScope(change)}
      />
    </>
  );
}

/** Even the figures would tell a reviewer how the others label, so Python is not asked yet. */
function Warning({ state }: { state: ExplorerState }) {
  const button = useRef<HTMLButtonElement>(null);
  useLayoutEffect(() => state.offerFocus("list", () => button.current?.focus()), [state]);
  return (
    <p class="inif-empty">
      <span class="inif-trouble">
        This shows how the others have labelled, which may sway your own labels.
        <button
          type="button"
          class="inif-button"
          ref={button}
          onClick={() => {
            state.session.showsOthers.value = true;
          }}
        >
          Show everyone’s labels
        </button>
      </span>
    </p>
  );
}

function Measured({ state }: { state: ExplorerState }) {
  const { agreement } = state;
  useLayoutEffect(() => agreement.watch(), [agreement]);
  // The number keys must settle from now on, and not label.
  useLayoutEffect(() => state.focus("list"), [state]);
  const measurement = agreement.measurement.value;
  const stale = agreement.disputes.value?.stale || agreement.error.value !== null;
  useFigure(state, measurement?.units && !stale ? "Agreement" : null, () => {
    const { unit, within } = agreement.scope.value;
    return {
      title: `Agreement by ${unit}${within ? ` within ${JSON.stringify(within)}` : ""}`,
      body: measurement && <Figures {...{ state, measurement }} />,
      notes: ["α is Krippendorff's alpha, and κ is Cohen's kappa."],
    };
  });
  return (
    // biome-ignore lint/a11y/noStaticElementInteractions: it only keeps keys from the text.
    <div
      class="inif-agreement"
      // A number that is pressed among the figures must not change one's own label.
      onKeyDown={(event) => {
        if (!event.code.startsWith("Digit") || event.ctrlKey || event.metaKey) return;
        event.stopPropagation();
        state.focus("list");
      }}
      data-half={agreement.half.value}
      data-stale={stale}
    >
      {measurement?.units ? <Figures {...{ state, measurement }} /> : null}
      <Queue state={state} />
    </div>
  );
}

export const AgreementPage = ({ state }: { state: ExplorerState }) =>
  state.session.isBlind.value ? <Warning state={state} /> : <Measured state={state} />;
