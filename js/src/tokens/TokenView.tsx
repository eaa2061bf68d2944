import { batch } from "@preact/signals";
import { useLayoutEffect, useRef } from "preact/hooks";
import { useTextFigure } from "../figures/useTextFigure";
import type { ExplorerState } from "../state/explorer";
import { at } from "../state/ranges";
import { metricsOf, PROBE } from "./metrics";
import { Overview } from "./Overview";
import { positionOf, startDrag } from "./pointer";
import { HeadingRow, TextRow } from "./Rows";
import type { Viewport } from "./viewport";

interface Props {
  state: ExplorerState;
  viewport: Viewport;
}

/** The padding on both sides of a row in tokens.css. */
const GUTTERS = 44;

/** The rows in view. They stick to the top of the scroller, so no scroll can outrun them. */
function Window({ state, viewport }: Props) {
  const geometry = viewport.geometry.value;
  if (!geometry) return null;
  const { rows } = geometry.layout;
  const { first, end, shift } = geometry.windowAt(viewport.top.value);
  const drawn = [];
  for (let index = first; index < end; index++) {
    const Row = at(rows, index).kind === "text" ? TextRow : HeadingRow;
    drawn.push(<Row key={index} {...{ state, viewport, geometry, index }} />);
  }
  return (
    <div style={{ height: geometry.scrollHeight }}>
      <div class="inif-window" style={{ height: geometry.height }}>
        <div style={{ transform: `translateY(${-Math.round(shift)}px)` }}>{drawn}</div>
      </div>
    </div>
  );
}

export function TokenView({ state, viewport }: Props) {
  const { session, selection } = state;
  const scroller = useRef<HTMLDivElement>(null);
  const probe = useRef<HTMLSpanElement>(null);
  const byTouch = useRef(false);
  const tokens = session.tokens.value;
  const geometry = viewport.geometry.value;
  const offset = geometry?.offsetOf(viewport.top.value) ?? 0;
  const cursor = selection.cursor.value;
  const dragging = selection.dragging.value;
  const arrived = cursor !== null && cursor < (tokens?.codes.length ?? 0);

  useTextFigure(state, viewport);

  const offsetNow = () => viewport.geometry.value?.offsetOf(viewport.top.value) ?? 0;

  useLayoutEffect(() => {
    const element = scroller.current;
    const ruler = probe.current;
    if (!element || !ruler) return;
    state.offerFocus("tokens", () => element.focus({ preventScroll: true }));
    const measure = () => {
      if (element.clientWidth === 0 || element.clientHeight === 0) return;
      batch(() => {
        viewport.width.value = Math.max(80, element.clientWidth - GUTTERS);
        viewport.height.value = element.clientHeight;
        const metrics = metricsOf(ruler);
        if (metrics.cell !== viewport.metrics.value?.cell) viewport.metrics.value = metrics;
      });
      // Notebooks detach cells that scroll out of sight, which forgets the scroll position.
      if (element.scrollTop === 0) element.scrollTop = offsetNow();
    };
    const observer = new ResizeObserver(measure);
    observer.observe(element);
    observer.observe(ruler);
    measure();
    return () => observer.disconnect();
  }, [state, viewport]);

  useLayoutEffect(() => {
    const element = scroller.current;
    if (element && Math.abs(element.scrollTop - offset) >= 1) element.scrollTop = offset;
  }, [offset]);

  // A drag scrolls by itself, and the view must hold still when one ends.
  const revealed = useRef("");
  const target = [tokens?.stamp, cursor, selection.pairs.value.length, session.jumps.value].join();
  useLayoutEffect(() => {
    if (!arrived || !geometry || target === revealed.current) return;
    revealed.current = target;
    if (!dragging && selection.pairs.value.length > 0) viewport.reveal(cursor);
  });

  const onScroll = ({ currentTarget: { scrollTop } }: { currentTarget: HTMLElement }) => {
    if (geometry && Math.abs(scrollTop - offsetNow()) >= 1) {
      viewport.scrollTo(geometry.placeAt(scrollTop));
    }
  };

  const onMouseDown = (event: MouseEvent) => {
    const element = scroller.current;
    const onScrollbar = event.target === element;
    if (!element || event.button !== 0 || onScrollbar) return;
    if ((event.target as Element).closest("button")) return;
    event.preventDefault();
    state.focus("tokens");
    startDrag(event, element, state, byTouch.current);
  };

  return (
    <div class="inif-text" aria-busy={session.switching.value}>
      <div
        ref={scroller}
        class="inif-scroller"
        role="application"
        aria-label="Tokens. Arrow keys select, and the question mark lists all keys."
        // biome-ignore lint/a11y/noNoninteractiveTabindex: it has its own keyboard interaction.
        tabIndex={0}
        data-complete={!tokens || tokens.codes.length === tokens.length}
        onScroll={onScroll}
        onPointerDown={({ pointerType }) => {
          byTouch.current = pointerType === "touch";
        }}
        onMouseDown={onMouseDown}
        onMouseMove={({ target }) => {
          state.hovered.value = positionOf(target);
        }}
        onMouseLeave={() => {
          state.hovered.value = null;
        }}
      >
        {tokens?.length ? (
          <Window {...{ state, viewport }} />
        ) : (
          <p class="inif-empty">
            {tokens ? "This sample has no tokens." : "This document has no samples."}
          </p>
        )}
      </div>
      <Overview {...{ state, viewport }} />
      <span ref={probe} class="inif-probe" aria-hidden="true" data-sign={PROBE} />
    </div>
  );
}
