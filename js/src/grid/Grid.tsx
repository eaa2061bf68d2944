// biome-ignore-all lint/a11y/useSemanticElements: a table cannot draw only the cells in view.
// biome-ignore-all lint/a11y/useFocusableInteractive: the grid has the focus, and names its active cell.
import { type Signal, useSignal } from "@preact/signals";
import type { ComponentChildren } from "preact";
import { useLayoutEffect, useMemo, useRef } from "preact/hooks";
import { useSize } from "../panels/size";
import type { ExplorerState } from "../state/explorer";
import { at, clamp, overlaps, type Pair, type Ranges } from "../state/ranges";
import { MAX_SCROLL_HEIGHT } from "../tokens/geometry";
import type { Cells } from "./cells";
import { GridCell } from "./GridCell";

/** The layer is NaN in the rows of tokens. */
export interface Spot {
  column: number;
  layer: number;
}

export interface GridProps {
  state: ExplorerState;
  name: string;
  cells: Cells;
  /** The active cell. Without a layer, or with one that is not shown, it is in the last. */
  cursor: number;
  layer: number | null;
  onMove(column: number): void;
  onLayer(layer: number): void;
  /** Enter, or a click, which is `again` if the cell was the active one already. */
  onPress?(spot: Spot, again: boolean): void;
  onPoint?(spot: Spot | null): void;
  /** After each draw, with the column in the middle. */
  onLook?(column: number): void;
  onScroll?(): void;
  selected?: Ranges | undefined;
  /** Negative for a token that the other sample lacks. */
  partners?: Int32Array | undefined;
  /** The first column that has values. */
  filled?: number | undefined;
  /** A new one brings the cursor back into view. */
  stamp?: number | undefined;
  /** The first column and row in view. Grids that share it scroll together. */
  corner?: Signal<Pair> | undefined;
  /** Whether the key for the lens leads here. */
  isMain?: boolean | undefined;
}

/** The width of the layers' labels in grid.css. */
const LABEL_WIDTH = 40;
const HEADING_HEIGHT = 19;
const MAX_HEIGHT = 26;
/** These bound the elements in a large widget, for cells of the least size. */
const MAX_ROW_WIDTH = 1120;
const MAX_ROWS_HEIGHT = 456;

/** Layers by tokens or heads. Only the cells in view are drawn. */
export function Grid(props: GridProps) {
  const { state, name, cells, cursor, layer, onMove, onLayer, onPress, onPoint } = props;
  const { selected = [], partners, filled = 0, isMain } = props;
  const { count, least, footing } = cells;
  const { ref, width, height } = useSize();
  const id = useMemo(() => `inif-cell-${Math.random()}`, []);
  const ownCorner = useSignal<Pair>([0, 0]);
  const corner = props.corner ?? ownCorner;
  const scrolledTo = useRef<Pair>([0, 0]);
  const clicked = useRef(-1);

  const ends = footing ? 2 : 1;
  const room = Math.min(height - ends * HEADING_HEIGHT, MAX_ROWS_HEIGHT);
  const fitting = Math.max(2, Math.floor(room / least.height));
  const layers = cells.layersFor(fitting);
  const rowCount = Math.min(fitting, layers.length);
  const endHeight = clamp(height / (rowCount + ends), HEADING_HEIGHT, MAX_HEIGHT);
  const rowHeight = clamp((height - ends * endHeight) / rowCount, least.height, MAX_HEIGHT);
  const lastTop = layers.length - rowCount;
  const top = clamp(corner.value[1], 0, lastTop);
  const scrolling = footing ? rowCount - 1 : rowCount;
  const rows = [...layers.slice(top, top + scrolling), ...(footing ? layers.slice(-1) : [])];
  const activeRow = state.lens.rowIn(layers, layer);
  const activeLayer = at(layers, activeRow);

  const inner = Math.max(1, width - LABEL_WIDTH);
  const across = Math.max(1, Math.floor(Math.min(inner, MAX_ROW_WIDTH) / least.width));
  const columnWidth = Math.min(inner / Math.min(across, count), Math.max(inner / across, 80));
  // Pixels of scrolling for each column; fewer than its width only past the browser's limit.
  const pace = Math.min(columnWidth, MAX_SCROLL_HEIGHT / count);
  const lastLeft = Math.max(0, count - across);
  const left = clamp(corner.value[0], 0, lastLeft);
  const first = Math.floor(left);
  const columns = Array.from(
    { length: width ? Math.min(count, Math.ceil(left + across)) - first : 0 },
    (_, index) => first + index,
  );
  const contents = columns.map((column) => cells.columnAt(column));

  useLayoutEffect(() => {
    // Notebooks detach cells that are out of sight, which forgets the scroll position.
    if (width === 0) {
      scrolledTo.current = [0, 0];
      return;
    }
    // What comes next stays in view, except that a click must not move the cell under the mouse.
    const margin = clicked.current === cursor ? 0 : Math.min(2, across >> 2);
    const isTheOthers = props.corner && !isMain;
    clicked.current = -1;
    if (cursor < 0 || isTheOthers) return;
    const nearest = clamp(left, cursor + 1 + margin - across, cursor - margin);
    // After a jump, most of the room goes to what leads up to the token, if that has values.
    const landing = Math.max(cursor - Math.floor(across * 0.7), filled <= cursor ? filled : 0);
    corner.value = [Math.abs(nearest - left) > 1 ? landing : nearest, top];
  }, [cursor, across, width > 0, props.stamp, count]);

  useLayoutEffect(() => {
    // Compared with the last scroll, because reading the element's own would force a layout.
    const [x, y] = scrolledTo.current;
    if (ref.current && Math.abs(x - left * pace) >= 1) ref.current.scrollLeft = left * pace;
    if (ref.current && Math.round(y / rowHeight) !== top) ref.current.scrollTop = top * rowHeight;
    props.onLook?.(first + (across >> 1));
  });

  useLayoutEffect(
    () => (isMain ? state.offerFocus("lens", () => ref.current?.focus()) : undefined),
    [isMain],
  );

  const onKeyDown = (event: KeyboardEvent) => {
    const { key } = event;
    if (event.shiftKey || event.ctrlKey || event.metaKey || event.altKey) return;
    const step = {
      ArrowLeft: -1,
      ArrowRight: 1,
      PageUp: -across,
      PageDown: across,
      Home: -count,
      End: count,
    }[key];
    const down = { ArrowUp: -1, ArrowDown: 1 }[key];
    if (step) onMove(clamp(cursor + step, 0, count - 1));
    else if (down) {
      const row = clamp(activeRow + down, 0, layers.length - 1);
      onLayer(at(layers, row));
      corner.value = [left, clamp(top, row + 1 - scrolling, row)];
    } else if (key === "Enter" || key === " ")
      onPress?.({ column: Math.max(0, cursor), layer: activeLayer }, true);
    else if (key === "Escape") state.focus("tokens");
    else return;
    event.preventDefault();
    event.stopPropagation();
  };

  const row = (
    label: string | number,
    cell: (column: number, index: number) => ComponentChildren,
  ) => (
    <div
      key={label}
      role="row"
      data-layer={label}
      style={{ height: typeof label === "number" ? rowHeight : endHeight }}
    >
      <span role="rowheader" aria-current={label === activeLayer}>
        {(typeof label === "number" && cells.layerName?.(label)) || label}
      </span>
      <div style={{ marginLeft: (first - left) * columnWidth }}>{columns.map(cell)}</div>
    </div>
  );
  const common = (column: number) => ({ "data-column": column, "data-cursor": column === cursor });

  const layerRow = (layer: number) =>
    row(layer, (column, index) => (
      <GridCell
        key={column}
        {...{ cells, column, layer }}
        cellAt={contents[index]}
        isCursor={column === cursor}
        id={column === cursor && layer === activeLayer ? id : undefined}
      />
    ));

  const pointedAt = ({ target }: MouseEvent): Spot | null => {
    const [column, layer] = ["data-column", "data-layer"].map((name) =>
      Number((target as Element).closest(`[${name}]`)?.getAttribute(name)),
    ) as Pair;
    return Number.isNaN(column) ? null : { column, layer };
  };

  return (
    <div
      ref={ref}
      class="inif-grid"
      role="grid"
      tabIndex={0}
      aria-label={name}
      aria-activedescendant={
        columns.includes(cursor) && rows.includes(activeLayer) ? id : undefined
      }
      data-numbers={!footing}
      data-tight={columnWidth < 36}
      style={{ "--inif-column": `${columnWidth}px` }}
      onKeyDown={onKeyDown}
      onClick={(event) => {
        const spot = pointedAt(event);
        if (!spot) return;
        if (spot.layer >= 0) {
          onPress?.(spot, spot.column === cursor && spot.layer === activeLayer);
          onLayer(spot.layer);
        }
        clicked.current = spot.column;
        onMove(spot.column);
      }}
      onMouseMove={(event) => onPoint?.(pointedAt(event))}
      onMouseLeave={() => onPoint?.(null)}
      onScroll={({ currentTarget: { scrollLeft, scrollTop, clientWidth } }) => {
        // Hiding an element scrolls it to its start.
        scrolledTo.current = [scrollLeft, scrollTop];
        if (clientWidth === 0) return;
        const sideways = Math.abs(scrollLeft - left * pace) >= 1;
        const row = Math.round(scrollTop / rowHeight);
        if (sideways || row !== top) corner.value = [sideways ? scrollLeft / pace : left, row];
        if (sideways) props.onScroll?.();
      }}
    >
      <div style={{ width: width + lastLeft * pace, height: height + lastTop * rowHeight }}>
        <div class="inif-window" style={{ width, height }}>
          {row(cells.across, (column) => (
            <span
              key={column}
              role="columnheader"
              {...common(column)}
              class={(partners?.[column] ?? 0) < 0 ? "inif-differs" : undefined}
              aria-selected={overlaps(selected, column, column + 1)}
              title={cells.across === "token" ? `Position ${column}` : undefined}
            >
              {cells.heading(column)}
            </span>
          ))}
          {rows.map(layerRow)}
          {footing &&
            row("next", (column) => (
              <span key={column} role="gridcell" {...common(column)}>
                {footing(column)}
              </span>
            ))}
        </div>
      </div>
    </div>
  );
}
