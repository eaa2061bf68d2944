import { useSignal } from "@preact/signals";
import { captionOf } from "../figures/extent";
import { useFigure } from "../figures/useFigure";
import { lensLabel } from "../panels/Maker";
import type { ExplorerState } from "../state/explorer";
import type { LensData } from "../state/lensData";
import type { Tokens } from "../state/protocol";
import type { Pair } from "../state/ranges";
import { oneLine } from "../tokens/glyphs";
import { LensGrid } from "./LensGrid";
import { lensSheet } from "./lensCells";

/** The shown lens, or two that scroll together. The one that was last used is the chosen one. */
export function LensGrids({ state, tokens }: { state: ExplorerState; tokens: Tokens }) {
  const { lens, session, selection } = state;
  const corner = useSignal<Pair>([0, 0]);
  const [shown, cursor, selected] = [lens.shown.value, lens.position.value, selection.ranges.value];
  const isPair = shown.length > 1;
  useFigure(state, "Lens grid", () => {
    const title = captionOf(session, isPair ? "" : lensLabel(session, lens.name.value));
    const sides = shown.map((it): [string, LensData] => [
      isPair ? lensLabel(session, it.name) : "",
      it,
    ]);
    return lensSheet(state, title, sides, [tokens, cursor, selected]);
  });
  return (
    <>
      {shown.map((data, index) => {
        const isMain = data.name === lens.name.value;
        const label = oneLine(lensLabel(session, data.name));
        return (
          <div
            key={index}
            class="inif-side"
            onFocusIn={() => {
              if (isPair) lens.chosen.value = data.name;
            }}
          >
            {isPair && (
              <bdi title={label} aria-current={isMain}>
                {label}
              </bdi>
            )}
            <LensGrid
              name={isPair ? label : "Top token by layer and position"}
              {...{ state, data, tokens, cursor, selected, corner, isMain }}
              beside={shown[1 - index]}
              onMove={(position) => lens.moveTo(position)}
            />
          </div>
        );
      })}
    </>
  );
}
