import type { ComponentChildren, HTMLAttributes } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";
import { clamp } from "../state/ranges";
import { MAX_SCROLL_HEIGHT } from "../tokens/geometry";
import { useSize } from "./size";

interface Props {
  count: number;
  rowHeight: number;
  /** Is kept in view when it changes. */
  current: number | null;
  /** How many rows after the current one are kept in view too, as far as there is room. */
  ahead?: number;
  /** The list goes back to its top when this changes. */
  identity?: unknown;
  attributes: HTMLAttributes<HTMLDivElement>;
  row(index: number): ComponentChildren;
}

/** Rows of one height, of which only those in view are drawn. */
export function VirtualList(props: Props) {
  const { count, rowHeight, current, ahead = 0, identity, attributes, row } = props;
  const { ref: scroller, height } = useSize();
  const [scrollTop, setScrollTop] = useState(0);
  const full = count * rowHeight;
  const scrollHeight = Math.min(full, MAX_SCROLL_HEIGHT);
  // Pixels of list for each pixel of scrolling; more than one only past the browser's limit.
  const speed = full > scrollHeight ? (full - height) / (scrollHeight - height) : 1;
  const top = clamp(scrollTop * speed, 0, Math.max(0, full - height));

  const scrollTo = (offset: number) => {
    if (!scroller.current) return;
    scroller.current.scrollTop = offset / speed;
    setScrollTop(offset / speed);
  };

  // Setting `scrollTop` lays the page out, so a list that is at its top is left alone.
  useLayoutEffect(() => (scrollTop > 0 ? scrollTo(0) : undefined), [identity]);

  useLayoutEffect(() => {
    if (current === null || current < 0 || height === 0) return;
    const end = Math.min(count, current + 1 + ahead) * rowHeight;
    const wanted = Math.min(Math.max(top, end - height), current * rowHeight);
    if (wanted !== top) scrollTo(wanted);
  }, [current, height]);

  const first = Math.floor(top / rowHeight);
  const end = Math.min(count, Math.ceil((top + height) / rowHeight));
  return (
    <div
      {...attributes}
      ref={scroller}
      onScroll={(event) => setScrollTop(event.currentTarget.scrollTop)}
    >
      <div style={{ height: scrollHeight }}>
        <div class="inif-window" style={{ height: Math.min(height, full) }}>
          <div
            class="inif-rows"
            style={{ gridAutoRows: `${rowHeight}px`, marginTop: first * rowHeight - top }}
          >
            {Array.from({ length: Math.max(0, end - first) }, (_, index) => row(first + index))}
          </div>
        </div>
      </div>
    </div>
  );
}

/** The row that a key asks for in a list, if it asks for one. */
export function rowForKey(event: KeyboardEvent, current: number, count: number): number | null {
  const steps = { ArrowDown: 1, ArrowUp: -1, PageDown: 8, PageUp: -8, End: count, Home: -count };
  const step = steps[event.key as keyof typeof steps];
  if (step === undefined || count === 0) return null;
  event.preventDefault();
  return clamp(current + step, 0, count - 1);
}
