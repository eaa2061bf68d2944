// biome-ignore-all lint/a11y/useSemanticElements: a table cannot draw only the cells in view.
// biome-ignore-all lint/a11y/useFocusableInteractive: the grid has the focus, and names its active cell.
import type { ComponentChildren } from "preact";
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { useSize } from "../panels/size";
import type { ExplorerState } from "../state/explorer";
import { chooseLayers, type LensData } from "../state/lensData";
import type { Candidate, Tokens } from "../state/protocol";
import { at, clamp, overlaps, type Pair, type Ranges } from "../state/ranges";
import { textAt } from "../state/text";
import { MAX_SCROLL_HEIGHT } from "../tokens/geometry";
import { TokenText } from "../tokens/TokenText";
import { GridCell } from "./Cell";

interface Props {
  state: ExplorerState;
  name: string;
  data: LensData;
  tokens: Tokens;
  cursor: number;
  selected?: Ranges;
  /** Negative for a token that the other sample lacks. */
  partners?: Int32Array;
  onMove(position: number): void;
}

/** The width of the layers' labels in lens.css. */
const LABEL_WIDTH = 40;
const MIN_WIDTH = 80;
const MIN_HEIGHT = 19;
const MAX_HEIGHT = 26;
/** Bounds the elements in a large widget. */
const MAX_COLUMNS = 14;
const MAX_LAYERS = 24;

/** Layers by positions. The tokens, the last layer and the next tokens stay while the rest scrolls. */
export function Grid({
  state,
  name,
  data,
  tokens,
  cursor,
  selected = [],
  partners,
  onMove,
}: Props) {
  const { lens } = state;
  const { ref, width, height } = useSize();
  const id = useMemo(() => `inif-cell-${Math.random()}`, []);
  const [wantedLeft, setLeft] = useState(0);
  const [wantedTop, setTop] = useState(0);
  const scrolledTo = useRef(0);
  const clicked = useRef(-1);
  const { length } = tokens.codes;
  const measure = lens.measure.value;

  const fitting = clamp(Math.floor(height / MIN_HEIGHT) - 2, 2, MAX_LAYERS);
  const layers = chooseLayers(
    data.layers,
    data.outline.answer?.counts,
    lens.layerCount.value ?? fitting,
  );
  const rowCount = Math.min(fitting, layers.length);
  const rowHeight = clamp(height / (rowCount + 2), MIN_HEIGHT, MAX_HEIGHT);
  const lastTop = layers.length - rowCount;
  const top = Math.min(wantedTop, lastTop);
  const rows = [...layers.slice(top, top + rowCount - 1), ...layers.slice(-1)];
  const activeRow = lens.rowIn(layers);

  const across = clamp(Math.floor((width - LABEL_WIDTH) / MIN_WIDTH), 1, MAX_COLUMNS);
  const columnWidth = Math.max(1, width - LABEL_WIDTH) / across;
  // Pixels of scrolling for each column; fewer than its width only past the browser's limit.
  const pace = Math.min(columnWidth, MAX_SCROLL_HEIGHT / length);
  const lastLeft = Math.max(0, length - across);
  const left = clamp(wantedLeft, 0, lastLeft);
  const first = Math.floor(left);
  const positions = Array.from(
    { length: width ? Math.min(length, Math.ceil(left + across)) - first : 0 },
    (_, index) => first + index,
  );
  const columns = positions.map((position) => data.columnAt(position));

  useLayoutEffect(() => {
    // Notebooks detach cells that are out of sight, which forgets the scroll position.
    if (width === 0) {
      scrolledTo.current = 0;
      return;
    }
    // What comes next stays in view, except that a click must not move the cell under the mouse.
    const margin = clicked.current === cursor ? 0 : Math.min(2, across >> 2);
    clicked.current = -1;
    const nearest = clamp(left, cursor + 1 + margin - across, cursor - margin);
    // After a jump, most of the room goes to what leads up to the token, if that has a lens.
    const filled = data.outline.answer?.first ?? 0;
    const landing = Math.max(cursor - Math.floor(across * 0.7), filled <= cursor ? filled : 0);
    setLeft(Math.abs(nearest - left) > 1 ? landing : nearest);
  }, [cursor, across, width > 0, tokens.stamp, length]);

  useLayoutEffect(() => {
    const element = ref.current;
    // Compared with the last scroll, because reading the element's own would force a layout.
    if (element && Math.abs(scrolledTo.current - left * pace) >= 1)
      element.scrollLeft = left * pace;
    data.lookAround(first + (across >> 1));
  });

  useLayoutEffect(
    () => (partners ? undefined : state.offerFocus("lens", () => ref.current?.focus())),
    [],
  );

  useLayoutEffect(() => () => data.rest(), [data]);

  const pin = (top: Candidate | undefined) => top && !partners && lens.togglePin(top);

  const onKeyDown = (event: KeyboardEvent) => {
    const { key } = event;
    if (event.shiftKey || event.ctrlKey || event.metaKey || event.altKey) return;
    const step = {
      ArrowLeft: -1,
      ArrowRight: 1,
      PageUp: -across,
      PageDown: across,
      Home: -length,
      End: length,
    }[key];
    const down = { ArrowUp: -1, ArrowDown: 1 }[key];
    if (step) onMove(clamp(cursor + step, 0, length - 1));
    else if (down) {
      const row = clamp(activeRow + down, 0, layers.length - 1);
      lens.layer.value = at(layers, row);
      if (ref.current) ref.current.scrollTop = clamp(top, row + 2 - rowCount, row) * rowHeight;
    } else if (key === "Enter" || key === " ")
      pin(data.columnAt(cursor)?.(at(layers, activeRow)).top);
    else if (key === "Escape") state.focus("tokens");
    else return;
    event.preventDefault();
    event.stopPropagation();
  };

  const row = (
    label: string | number,
    cell: (position: number, index: number) => ComponentChildren,
  ) => (
    <div key={label} role="row" data-layer={label} style={{ height: rowHeight }}>
      <span role="rowheader" aria-current={label === (lens.layer.value ?? layers.at(-1))}>
        {label}
      </span>
      <div style={{ marginLeft: (first - left) * columnWidth }}>{positions.map(cell)}</div>
    </div>
  );
  const common = (position: number) => ({
    "data-column": position,
    "data-cursor": position === cursor,
  });

  const layerRow = (layer: number) =>
    row(layer, (position, index) => (
      <GridCell
        key={position}
        {...{ data, position, layer, measure }}
        column={columns[index]}
        isCursor={position === cursor}
        id={position === cursor && layer === layers[activeRow] ? id : undefined}
      />
    ));

  /** The layer is NaN in the rows of tokens. */
  const pointedAt = ({ target }: MouseEvent) => {
    const [position, layer] = ["data-column", "data-layer"].map((name) =>
      Number((target as Element).closest(`[${name}]`)?.getAttribute(name)),
    ) as Pair;
    if (Number.isNaN(position)) return null;
    return {
      position,
      layer,
      candidate: layer >= 0 ? columns[position - first]?.(layer).top : undefined,
    };
  };

  return (
    <div
      ref={ref}
      class="inif-grid"
      role="grid"
      tabIndex={0}
      aria-label={name}
      aria-activedescendant={
        positions.includes(cursor) && rows.includes(at(layers, activeRow)) ? id : undefined
      }
      style={{ "--inif-column": `${columnWidth}px` }}
      onKeyDown={onKeyDown}
      onClick={(event) => {
        const pointed = pointedAt(event);
        if (!pointed) return;
        const { position, layer, candidate } = pointed;
        // Many cells hold the same token, and only a second click on one of them unpins it.
        const isAgain = position === cursor && layer === layers[activeRow];
        if (candidate && (isAgain || !lens.isPinned(candidate))) pin(candidate);
        if (layer >= 0) lens.layer.value = layer;
        clicked.current = position;
        onMove(position);
      }}
      onMouseMove={(event) => {
        const pointed = pointedAt(event);
        if (!partners && JSON.stringify(pointed) !== JSON.stringify(lens.preview.value))
          lens.preview.value = pointed;
      }}
      onMouseLeave={() => {
        lens.preview.value = null;
      }}
      onScroll={({ currentTarget: { scrollLeft, scrollTop, clientWidth } }) => {
        // Hiding an element scrolls it to its start.
        scrolledTo.current = scrollLeft;
        if (clientWidth === 0) return;
        setTop(Math.round(scrollTop / rowHeight));
        if (Math.abs(scrollLeft - left * pace) < 1) return;
        setLeft(scrollLeft / pace);
        data.noteScroll();
      }}
    >
      <div style={{ width: width + lastLeft * pace, height: height + lastTop * rowHeight }}>
        <div class="inif-window" style={{ width, height }}>
          {row("token", (position) => (
            <span
              key={position}
              role="columnheader"
              {...common(position)}
              class={(partners?.[position] ?? 0) < 0 ? "inif-differs" : undefined}
              aria-selected={overlaps(selected, position, position + 1)}
              title={`Position ${position}`}
            >
              <TokenText text={textAt(tokens, position)} />
            </span>
          ))}
          {rows.map(layerRow)}
          {row("next", (position) => (
            <span key={position} role="gridcell" {...common(position)}>
              {position + 1 < length && <TokenText text={textAt(tokens, position + 1)} />}
            </span>
          ))}
        </div>
      </div>
    </div>
  );
}
