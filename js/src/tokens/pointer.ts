/** Selecting with the mouse. */

import type { ExplorerState } from "../state/explorer";
import type { Pair } from "../state/ranges";
import { wordAt } from "../state/text";

const MAX_SCROLL_STEP = 120;
const MODIFIERS = ["Shift", "Control", "Meta", "Alt", "AltGraph"];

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

/** Follows a press until the button is let go, scrolling while the pointer is past an edge. */
export function startDrag(
  press: MouseEvent,
  scroller: HTMLElement,
  state: ExplorerState,
  byTouch: boolean,
): void {
  const tokens = state.session.tokens.value;
  if (!tokens || state.session.switching.value) return;
  state.hitList.abandonSteps();
  // A finger that drags scrolls. So a second tap extends the selection, or inside it clears it.
  const [only, ...others] = state.selection.pairs.value;
  const tapped =
    byTouch && press.detail < 2 && others.length === 0 && state.labels.armed.value === null
      ? only
      : undefined;
  const combine =
    press.shiftKey || tapped ? "extend" : press.ctrlKey || press.metaKey ? "add" : "replace";
  const unitAt = (position: number): Pair =>
    press.detail > 1 ? wordAt(tokens, position) : [position, position + 1];

  const underline = (press.target as Element).closest("[data-range]")?.getAttribute("data-range");
  if (underline) {
    state.selection.select(underline.split(",").map(Number) as Pair, combine);
    state.offerBar();
    return;
  }
  const onToken = positionOf(press.target);
  const first = onToken ?? positionNear(scroller, press.clientX, press.clientY);
  if (first === null) return;
  state.hideBar();
  if (tapped && (onToken === null || (tapped[0] <= onToken && onToken < tapped[1]))) {
    state.selection.clear();
    return;
  }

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
  const end = (applies: boolean) => {
    drag.abort();
    cancelAnimationFrame(frame);
    state.selection.release();
    if (!started || !applies) return;
    if (state.labels.armed.value !== null) state.editing.applyArmed();
    else state.offerBar();
  };
  const onUp = () => {
    end(true);
    if (!started && combine === "replace") state.selection.clear();
  };
  // A key ends the drag first, or letting go would act in the middle of what the key began.
  const onKeyDown = ({ key }: KeyboardEvent) => {
    if (!MODIFIERS.includes(key)) end(key !== "Escape");
  };
  const options = { signal: drag.signal, capture: true };
  scroller.ownerDocument.addEventListener("mousemove", onMove, options);
  scroller.ownerDocument.addEventListener("mouseup", onUp, options);
  scroller.ownerDocument.addEventListener("keydown", onKeyDown, options);
  frame = requestAnimationFrame(scrollPastEdge);
}
