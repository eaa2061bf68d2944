/** Decides who gets a key: a text box, the explorer or the notebook around it. */
import type { ExplorerState } from "../state/explorer";
import { runKey } from "../tokens/keymap";
import type { Viewport } from "../tokens/viewport";
import { copyText } from "./clipboard";

/** Running cells and saving the notebook work from inside the explorer. */
function belongsToNotebook({ key, shiftKey, ctrlKey, metaKey, altKey }: KeyboardEvent): boolean {
  const mod = ctrlKey || metaKey;
  return (key === "Enter" && (shiftKey || mod || altKey)) || (mod && key.toLowerCase() === "s");
}

function handleEscape(state: ExplorerState, typing: boolean): boolean {
  if (state.dialog.value) state.dialog.value = null;
  else if (typing || (state.bar.value ?? "offer") !== "offer") state.closeBar();
  else return false;
  return true;
}

export function onKey(event: KeyboardEvent, state: ExplorerState, viewport: Viewport): void {
  if (belongsToNotebook(event)) return;
  const target = event.target as HTMLElement;
  const typing = target.matches("textarea, input:not([type=checkbox])");
  const copy = (text: string) =>
    copyText(text, target).then(
      () => state.session.inform("Copied the text."),
      (error) => state.session.report(error),
    );
  // AltGr, which some layouts need for [ and ], reports itself as Ctrl and Alt.
  const altGraph = event.getModifierState("AltGraph");
  const { key, code, shiftKey, metaKey } = event;
  const press = { key, code, shiftKey, metaKey, ctrlKey: event.ctrlKey && !altGraph };

  let handled = key === "Escape" && handleEscape(state, typing);
  if (!handled && !typing && !state.dialog.value && (!event.altKey || altGraph)) {
    const offered = state.bar.value === "offer";
    handled = runKey(press, target.matches(".inif-scroller"), {
      state,
      viewport,
      actions: { copy },
    });
    // The bar is for the mouse, and would cover the text for somebody who uses the keys.
    if (handled && offered && state.bar.value === "offer") state.closeBar();
    else if (handled && !state.bar.value && target.matches(".inif-list"))
      keepKeysOnText(key, state);
  }
  if (handled) event.preventDefault();
  // Notebooks bind bare letters to commands that delete, cut and convert cells.
  if (handled || typing || !(press.ctrlKey || metaKey || event.altKey)) event.stopPropagation();
}

/**
 * Notebook 7 reads keys on their way down, before they can be stopped, unless their target has
 * this attribute. It is gone again by the time they go up, which is when JupyterLab reads them.
 */
export function shieldKeys(root: HTMLElement): () => void {
  const attribute = "data-lm-suppress-shortcuts";
  const stop = new AbortController();
  const options = { capture: true, signal: stop.signal };
  const mark = (on: boolean) => (event: KeyboardEvent) => {
    const { target } = event;
    if (target instanceof Element && root.contains(target))
      target.toggleAttribute(attribute, on && !belongsToNotebook(event));
  };
  root.ownerDocument.defaultView?.addEventListener("keydown", mark(true), options);
  root.addEventListener("keydown", mark(false), options);
  return () => stop.abort();
}

/** Once a key has selected text, the arrows should move through it and not through a list. */
function keepKeysOnText(key: string, state: ExplorerState): void {
  if (".,<>w".includes(key)) state.focus("tokens");
}

/** When the focused control disappears, the focus goes to the text instead of leaving the explorer. */
export function keepFocus(root: HTMLElement, state: ExplorerState): () => void {
  let focused: Element | null = null;
  const observer = new MutationObserver(() => {
    if (focused && !focused.isConnected) state.focus("tokens");
  });
  observer.observe(root, { childList: true, subtree: true });
  root.addEventListener("focusin", (event) => {
    focused = event.target as Element;
  });
  root.addEventListener("focusout", ({ target }) =>
    // Some browsers also report a removal this way, just before it happens.
    queueMicrotask(() => {
      if (focused === target && focused?.isConnected) focused = null;
    }),
  );
  return () => observer.disconnect();
}
