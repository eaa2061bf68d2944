// biome-ignore-all lint/a11y/useSemanticElements: a table cannot draw only the cells in view.
// biome-ignore-all lint/a11y/useFocusableInteractive: the grid has the focus, and names its active cell.
import { useMemo } from "preact/hooks";
import { formatValue } from "../state/heat";
import { type Cell, cellFill, type LensData, SCALES } from "../state/lensData";
import type { Measure } from "../state/protocol";
import { oneLine } from "../tokens/glyphs";
import { TokenText } from "../tokens/TokenText";

interface Props {
  data: LensData;
  column: ((layer: number) => Cell) | undefined;
  position: number;
  layer: number;
  measure: Measure;
  isCursor: boolean;
  id: string | undefined;
}

function describe(cell: Cell, layer: number): string {
  if (cell.odd) return "Not a lens of a known shape";
  const numbers = Object.entries(SCALES).map(
    ([measure, { name }]) => `${name} ${formatValue(cell[measure as Measure])}`,
  );
  return [`Layer ${layer}: ${cell.top ? oneLine(cell.top.token) : "no token"}`, ...numbers].join(
    "\n",
  );
}

/** Most cells stay as they are from one frame of a scroll to the next, and are not drawn again. */
export function GridCell({ data, column, position, layer, measure, isCursor, id }: Props) {
  return useMemo(() => {
    const cell = column?.(layer);
    const fill = cell && cellFill(measure, cell[measure]);
    return (
      <span
        role="gridcell"
        id={id}
        class={cell?.correct ? "inif-correct" : undefined}
        data-column={position}
        data-cursor={isCursor}
        data-state={cell ? (fill ? "filled" : "gap") : "loading"}
        title={cell && describe(cell, layer)}
        style={{ backgroundColor: fill }}
      >
        {cell?.top ? <TokenText text={cell.top.token} /> : cell?.odd && "?"}
      </span>
    );
  }, [data, !column, position, layer, measure, isCursor, id]);
}
