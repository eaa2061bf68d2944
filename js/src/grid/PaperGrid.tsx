import { extentOf } from "../figures/extent";
import type { Pair, Ranges } from "../state/ranges";
import type { Cell, Cells } from "./cells";

interface Props {
  /** Each with a heading, which may be empty. */
  parts: [string, Cells][];
  extent: Pair;
}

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

/** Grids of the same columns under each other, each column as wide as its widest cell. */
export function PaperGrid({ parts, extent: [start, end] }: Props) {
  const columns = Array.from({ length: end - start }, (_, index) => start + index);
  const row = (name: string | number, cellAt: (column: number) => Partial<Cell> | undefined) => (
    <tr key={name}>
      <th>{name}</th>
      {columns.map((column) => {
        const { content, fill, bold } = cellAt(column) ?? {};
        return (
          <td key={column} class={bold ? "inif-correct" : ""} style={{ backgroundColor: fill }}>
            {content}
          </td>
        );
      })}
    </tr>
  );
  return (
    <table class="inif-paper-grid">
      {parts.map(
        ([label, { across, heading, footing, columnAt, layersFor, layerName = String }]) => {
          const contents = columns.map(columnAt);
          return (
            <tbody key={label} aria-busy={contents.includes(undefined)}>
              {label && (
                <tr>
                  <th colSpan={columns.length + 1}>{label}</th>
                </tr>
              )}
              {row(across, (column) => ({ content: heading(column) }))}
              {layersFor(FITTING_LAYERS).map((layer, index) =>
                row(`${index ? "" : "layer "}${layerName(layer)}`, (it) =>
                  contents[it - start]?.(layer),
                ),
              )}
              {footing && row("next", (column) => ({ content: footing(column) }))}
            </tbody>
          );
        },
      )}
    </table>
  );
}
