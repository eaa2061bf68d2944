import { HeatLegend } from "../panels/ColorBy";
import { madeBy } from "../panels/Maker";
import type { ExplorerState } from "../state/explorer";
import type { Viewport } from "../tokens/viewport";
import { captionOf, extentOf } from "./extent";
import { PaperText } from "./PaperText";
import { useFigure } from "./useFigure";

/** A page or two. A selection may ask for more, up to a limit. */
const USUAL_TOKENS = 1000;
const MAX_TOKENS = 4000;
const CLIPPED = "Values beyond the legend have the colour of its nearer end.";

/** Offers the text as a figure, with its tags and its colours. */
export function useTextFigure(state: ExplorerState, viewport: Viewport): void {
  const { session, selection, stored } = state;
  const tokens = session.tokens.value;
  const name = session.colorBy.value === null ? "Tagged text" : "Heat map";
  useFigure(state, tokens?.length ? name : null, () => {
    if (!tokens) throw new Error("There is no text to save.");
    const top = viewport.layout.value?.rows[Math.floor(viewport.top.value)]?.start ?? 0;
    const selected = selection.ranges.value;
    const { extent, notes } = extentOf(tokens.length, selected, top, USUAL_TOKENS, MAX_TOKENS);
    if (extent[1] > tokens.codes.length) throw new Error("The text has not arrived yet.");
    const heat = stored.heat.value;
    const maker = stored.slice.value
      ? stored.note?.model
      : madeBy(session, session.coloring.value?.extras ?? []);
    const isClipped =
      heat &&
      !heat.categories &&
      heat.values.subarray(...extent).some((value) => value < heat.low || value > heat.high);
    return {
      title: captionOf(session, heat ? `coloured by ${heat.key}` : "", heat && maker),
      body: <PaperText {...{ state, viewport, tokens, extent }} />,
      legend: heat && <HeatLegend state={state} />,
      notes: isClipped ? [...notes, CLIPPED] : notes,
    };
  });
}
