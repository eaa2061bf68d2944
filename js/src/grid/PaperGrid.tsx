import type { ComponentChildren } from "preact";
import { extentOf } from "../figures/extent";
import type { Pair, Ranges } from "../state/ranges";
import type { Cells } from "./cells";

/** More would be too small to read across a page. A selection may ask for them, up to a limit. */
const USUAL_WIDTH = 1280;
const MAX_COLUMNS = 128;
const FITTING_LAYERS = 48;

/** The columns of a figure: the selection, or else mostly what leads up to the cursor. */
export function columnsToSave(
  { count, least }: Cells,
  cursor: number,
  selected: Ranges,
  filled = 0,
) {
  const usual = Math.floor(USUAL_WIDTH / least.width);
  const from = Math.max(cursor - Math.floor(usual * 0.7), filled <= cursor ? filled : 0);
  return extentOf(count, selected, from, usual, MAX_COLUMNS);
}

/** A grid for a figure, in which every column is as wide as its widest cell. */
export function PaperGrid({ cells, extent: [start, end] }: { cells: Cells; extent: Pair }) {
  const columns = Array.from({ length: end - start }, (_, index) => start + index);
  const contents = columns.map((column) => cells.columnAt(column));
  const labels = (name: string, label: (column: number) => ComponentChildren) => (
    <tr>
      <th>{name}</th>
      {columns.map((column) => (
        <td key={column}>{label(column)}</td>
      ))}
    </tr>
  );
  return (
    <table class="inif-paper-grid" aria-busy={contents.includes(undefined)}>
      {labels(cells.across, cells.heading)}
      {cells.layersFor(FITTING_LAYERS).map((layer, row) => (
        <tr key={layer}>
          <th>{row === 0 ? `layer ${layer}` : layer}</th>
          {contents.map((cellAt, index) => {
            const { content, fill, bold } = cellAt?.(layer) ?? {};
            return (
              <td key={index} class={bold ? "inif-correct" : ""} style={{ backgroundColor: fill }}>
                {content}
              </td>
            );
          })}
        </tr>
      ))}
      {cells.footing && labels("next", cells.footing)}
    </table>
  );
}
