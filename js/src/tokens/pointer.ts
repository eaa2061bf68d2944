/** Selecting with the mouse. */

import type { ExplorerState } from "../state/explorer";
import type { Pair } from "../state/ranges";
import { wordAt } from "../state/text";

const MAX_SCROLL_STEP = 120;

const distance = (value: number, low: number, high: number) =>
  Math.max(low - value, value - high, 0);

function nearest(elements: Iterable<Element>, distanceTo: (box: DOMRect) => number) {
  let best: Element | undefined;
  let least = Infinity;
  for (const element of elements) {
    const away = distanceTo(element.getBoundingClientRect());
    if (away < least) [best, least] = [element, away];
  }
  return best;
}

export function positionOf(target: EventTarget | null | undefined): number | null {
  const position = (target as Element | null)?.closest?.("[data-pos]")?.getAttribute("data-pos");
  return position ? Number(position) : null;
}

function positionNear(scroller: HTMLElement, x: number, y: number): number | null {
  const view = scroller.getBoundingClientRect();
  const inside = Math.max(view.top, Math.min(view.bottom, y));
  const rows = scroller.querySelectorAll(".inif-row-text");
  const row = nearest(rows, (box) => distance(inside, box.top, box.bottom));
  const tokens = row?.querySelectorAll("[data-pos]") ?? [];
  return positionOf(nearest(tokens, (box) => distance(x, box.left, box.right)));
}

function finish(state: ExplorerState): void {
  state.selection.release();
  if (state.labels.armed.value !== null) state.editing.applyArmed();
  else state.bar.value = "offer";
}

/** Follows a press until the button is let go, scrolling while the pointer is past an edge. */
export function startDrag(press: MouseEvent, scroller: HTMLElement, state: ExplorerState): void {
  const tokens = state.session.tokens.value;
  if (!tokens || state.session.switching.value) return;
  const combine = press.shiftKey ? "extend" : press.ctrlKey || press.metaKey ? "add" : "replace";
  const unitAt = (position: number): Pair =>
    press.detail > 1 ? wordAt(tokens, position) : [position, position + 1];

  const underline = (press.target as Element).closest("[data-range]")?.getAttribute("data-range");
  if (underline) {
    state.selection.select(underline.split(",").map(Number) as Pair, combine);
    state.bar.value = "offer";
    return;
  }
  const onToken = positionOf(press.target);
  const first = onToken ?? positionNear(scroller, press.clientX, press.clientY);
  if (first === null) return;
  state.bar.value = null;

  // A press on blank space selects only if it becomes a drag; otherwise it deselects.
  let started = onToken !== null;
  if (started) state.selection.press(unitAt(first), combine);
  let pointer = press;
  let frame = 0;

  const follow = () => {
    const position = positionNear(scroller, pointer.clientX, pointer.clientY);
    if (position !== null) state.selection.dragTo(unitAt(position));
  };
  const scrollPastEdge = () => {
    const view = scroller.getBoundingClientRect();
    const past = distance(pointer.clientY, view.top, view.bottom);
    if (past > 0 && started) {
      const step = Math.min(MAX_SCROLL_STEP, 4 + past / 2);
      scroller.scrollTop += pointer.clientY < view.top ? -step : step;
      follow();
    }
    if (scroller.isConnected) frame = requestAnimationFrame(scrollPastEdge);
  };
  const drag = new AbortController();
  const onMove = (event: MouseEvent) => {
    pointer = event;
    if (Math.hypot(event.clientX - press.clientX, event.clientY - press.clientY) < 3) return;
    if (!started) state.selection.press(unitAt(first), combine);
    started = true;
    follow();
  };
  const onUp = () => {
    drag.abort();
    cancelAnimationFrame(frame);
    if (started) finish(state);
    else if (combine === "replace") state.selection.clear();
  };
  const options = { signal: drag.signal, capture: true };
  scroller.ownerDocument.addEventListener("mousemove", onMove, options);
  scroller.ownerDocument.addEventListener("mouseup", onUp, options);
  frame = requestAnimationFrame(scrollPastEdge);
}
