/** Keeps the browser's focus inside the explorer, and tells `Focus` what the user does with it. */
import type { Focus } from "../state/focus";

const BOX = "textarea, input:not([type=checkbox], [type=range])";
const CONTROL = "button:enabled, select, input, textarea, [role=option]";
/** What looks like one box with its buttons. */
const FORM = ".inif-find, .inif-form, .inif-bar";
const PART_OF_BOX = ".inif-suggestions, form select";

export const isBox = (element: Element) => element.matches(BOX);
export const isControl = (element: Element) => element.matches(CONTROL);

export function keepFocus(root: HTMLElement, focus: Focus): () => void {
  const stop = new AbortController();
  const options = { capture: true, signal: stop.signal };
  const page = root.ownerDocument.defaultView;
  let focused: Element | null = null;

  const isGone = (element: Element) =>
    element.getClientRects().length === 0 || element.matches(":disabled");
  const recover = () => {
    if (!focused || !isGone(focused) || isGone(root)) return false;
    focused = null;
    focus.recover();
    return true;
  };
  const observer = new MutationObserver(() => focused && !focused.isConnected && recover());
  observer.observe(root, { childList: true, subtree: true });

  const onFocusIn = (event: FocusEvent) => {
    focused = event.target as Element;
    // Tab leads from a box to its buttons and menus, and typing may well go on there.
    if (isBox(focused)) focus.setTyping(true);
    else if (!isControl(focused)) focus.setTyping(false);
  };
  // Browsers may also report this just before a control is removed, or once it is hidden.
  const onFocusOut = ({ target }: FocusEvent) =>
    queueMicrotask(() => {
      // When the whole window loses the focus, the control keeps its place.
      const { activeElement } = root.getRootNode() as Document | ShadowRoot;
      if (focused === target && !recover() && activeElement !== target) focused = null;
    });
  const onMouseDown = (event: MouseEvent) => {
    const target = event.target as Element;
    const form = target.closest(FORM);
    const box = target.closest(CONTROL) ? null : form?.querySelector("input");
    focus.setTyping(Boolean(box) || isBox(target) || target.closest(PART_OF_BOX) !== null);
    if (!box) return;
    // A click on a box's icon, count or border is meant for the box.
    event.preventDefault();
    if (!focused || !isBox(focused) || !form?.contains(focused)) box.focus({ preventScroll: true });
  };
  // A control that is hidden or disabled can lose the focus without any event.
  const onStrayKey = (event: KeyboardEvent) => {
    if (event.composedPath().includes(root) || !recover()) return;
    event.preventDefault();
    event.stopPropagation();
  };
  const onPageMouseDown = (event: MouseEvent) => {
    if (event.composedPath().includes(root)) return;
    focused = null;
    focus.setTyping(false);
  };

  root.addEventListener("focusin", onFocusIn, options);
  root.addEventListener("focusout", onFocusOut, options);
  root.addEventListener("mousedown", onMouseDown, options);
  page?.addEventListener("keydown", onStrayKey, options);
  page?.addEventListener("mousedown", onPageMouseDown, options);
  return () => {
    stop.abort();
    observer.disconnect();
  };
}
