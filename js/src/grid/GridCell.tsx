// biome-ignore-all lint/a11y/useSemanticElements: a table cannot draw only the cells in view.
// biome-ignore-all lint/a11y/useFocusableInteractive: the grid has the focus, and names its active cell.
import { useMemo } from "preact/hooks";
import type { Cell, Cells } from "./cells";

interface Props {
  cells: Cells;
  cellAt: ((layer: number) => Cell) | undefined;
  column: number;
  layer: number;
  isCursor: boolean;
  id: string | undefined;
}

/** Most cells stay as they are from one frame of a scroll to the next, and are not drawn again. */
export function GridCell({ cells, cellAt, column, layer, isCursor, id }: Props) {
  return useMemo(() => {
    const cell = cellAt?.(layer);
    return (
      <span
        role="gridcell"
        id={id}
        class={cell?.bold ? "inif-correct" : undefined}
        data-column={column}
        data-cursor={isCursor}
        data-state={cell ? (cell.fill ? "filled" : "gap") : "loading"}
        title={cell?.title}
        style={{ backgroundColor: cell?.fill }}
      >
        {cell?.content}
      </span>
    );
  }, [cells, !cellAt, column, layer, isCursor, id]);
}
