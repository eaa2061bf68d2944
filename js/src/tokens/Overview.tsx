import { useEffect, useRef } from "preact/hooks";
import type { ExplorerState } from "../state/explorer";
import { at, overlaps, type Ranges } from "../state/ranges";
import type { Layout } from "./layout";
import type { Viewport } from "./viewport";

const OVERVIEW_WIDTH = 12;
const BAND = 2;
const HIT_COLOR = "#e0a400";

/** Gives each band of the strip the colour of the last layer that has a range in its rows. */
function paint(
  context: CanvasRenderingContext2D,
  layout: Layout,
  layers: { color: string; ranges: Ranges }[],
  x: number,
) {
  const { rows } = layout;
  const bands = context.canvas.height / BAND;
  for (let band = 0; band < bands; band++) {
    const first = Math.floor((band / bands) * rows.length);
    const last = Math.max(first, Math.floor(((band + 1) / bands) * rows.length) - 1);
    const { start } = at(rows, first);
    const { end } = at(rows, Math.min(last, rows.length - 1));
    const top = end > start && layers.findLast(({ ranges }) => overlaps(ranges, start, end));
    if (!top) continue;
    context.fillStyle = top.color;
    context.fillRect(x, band * BAND, 4, BAND);
  }
}

/** Where the tags (left) and the hits (right) lie in a sample that needs scrolling. */
export function Overview({ state, viewport }: { state: ExplorerState; viewport: Viewport }) {
  const canvas = useRef<HTMLCanvasElement>(null);
  const geometry = viewport.geometry.value;
  const annotations = viewport.annotations.value;
  const hits = state.hitList.here.value;
  const layout =
    geometry && geometry.scrollHeight > 1.25 * geometry.height ? geometry.layout : null;
  const height = Math.round(viewport.height.value);

  useEffect(() => {
    const context = canvas.current?.getContext("2d");
    if (!context) return;
    context.clearRect(0, 0, OVERVIEW_WIDTH, height);
    if (!layout) return;
    const layers = annotations.map((mark) =>
      mark.kind === "tag" ? mark : { ...mark, color: "#888" },
    );
    paint(context, layout, layers, 1);
    paint(context, layout, [{ color: HIT_COLOR, ranges: hits }], 7);
  }, [layout, annotations, hits, height]);

  return (
    <canvas
      ref={canvas}
      class="inif-overview"
      role="img"
      aria-label="Where tags and matches lie in the sample"
      width={OVERVIEW_WIDTH}
      height={height}
      onMouseDown={({ offsetY }) =>
        layout && viewport.centre(Math.floor((offsetY / height) * layout.rows.length))
      }
    />
  );
}
