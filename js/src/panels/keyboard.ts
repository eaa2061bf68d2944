/** Decides who gets a key: a text box, the explorer or the notebook around it. */
import type { ExplorerState } from "../state/explorer";
import { runKey } from "../tokens/keymap";
import type { Viewport } from "../tokens/viewport";
import { copyText } from "./clipboard";
import { isBox, isControl } from "./keepFocus";

export const isSave = ({ key, ctrlKey, metaKey }: KeyboardEvent) =>
  (ctrlKey || metaKey) && key.toLowerCase() === "s";

/** Safari sends the key that ends a composition after it, marked only by this code. */
export const isComposing = (event: KeyboardEvent) => event.isComposing || event.keyCode === 229;

/** Running cells and saving the notebook work from inside the explorer. Shift+Enter is typing too. */
function belongsToNotebook(event: KeyboardEvent, typing: boolean): boolean {
  const { key, shiftKey, ctrlKey, metaKey, altKey } = event;
  return (
    isSave(event) || (key === "Enter" && (ctrlKey || metaKey || altKey || (shiftKey && !typing)))
  );
}

/** A letter on a button is text that has missed its box, and the next space must not press it. */
function takesKey({ target, key }: KeyboardEvent): boolean {
  const element = target as Element;
  return isControl(element) && !(element.matches("button") && /^\S$/u.test(key));
}

/** Keys that are meant as text never run as commands, whether or not they reach a box. */
function onTyping(event: KeyboardEvent, state: ExplorerState): void {
  const { keyFocus } = state;
  event.stopPropagation();
  if (isComposing(event)) return;
  if (event.key === "Escape") {
    event.preventDefault();
    if (state.dialog.value) state.closeDialog();
    else state.closeBar();
  } else if (keyFocus.stranded.value || !takesKey(event)) {
    // The browser's own keys, such as those that reload or zoom, do no harm.
    if (!event.ctrlKey && !event.metaKey) event.preventDefault();
    keyFocus.stranded.value ??= "There is no box to type in.";
    keyFocus.hasTyped ||= event.key.length === 1;
  }
}

function runCommand(event: KeyboardEvent, state: ExplorerState, viewport: Viewport): boolean {
  const target = event.target as HTMLElement;
  const { key, code, shiftKey, metaKey } = event;
  const bar = state.bar.value;
  if (key === "Escape" && (state.dialog.value || (bar && bar.kind !== "offer"))) {
    if (state.dialog.value) state.closeDialog();
    else state.closeBar();
    return true;
  }
  // AltGr, which some layouts need for [ and ], reports itself as Ctrl and Alt.
  const altGraph = event.getModifierState("AltGraph");
  if (state.dialog.value || (event.altKey && !altGraph)) return false;
  const onTokens = target.matches(".inif-scroller");
  // An Enter that is held down began in a box, which has closed since.
  if (key === "Enter" && event.repeat && onTokens) return true;

  const copy = (text: string) =>
    copyText(text, target).then(
      () => state.session.inform("Copied the text."),
      (error) => state.session.report(error),
    );
  const press = {
    key,
    code,
    repeat: event.repeat,
    shiftKey,
    metaKey,
    ctrlKey: event.ctrlKey && !altGraph,
  };
  if (!runKey(press, onTokens, { state, viewport, actions: { copy } })) return false;
  // The bar is for the mouse, and would cover the text for somebody who uses the keys.
  if (state.bar.value?.kind === "offer") state.hideBar();
  // Once a key has selected text, the arrows should move through it and not through a list.
  if (target.matches(".inif-list") && ".,<>w".includes(key)) state.focus("tokens");
  return true;
}

export function onKey(event: KeyboardEvent, state: ExplorerState, viewport: Viewport): void {
  const { keyFocus } = state;
  // Whoever answers a refused box with an arrow has seen that it did not open.
  if (keyFocus.stranded.value && !keyFocus.hasTyped && event.key.startsWith("Arrow"))
    keyFocus.setTyping(false);
  const typing = keyFocus.typing || isBox(event.target as Element);
  if (belongsToNotebook(event, typing)) return;
  if (typing) {
    onTyping(event, state);
    return;
  }
  const handled = runCommand(event, state, viewport);
  if (handled) event.preventDefault();
  // Notebooks bind bare letters to commands that delete, cut and convert cells.
  if (handled || !(event.ctrlKey || event.metaKey || event.altKey)) event.stopPropagation();
}

/**
 * Notebook 7 reads keys on their way down, before they can be stopped, unless their target has
 * this attribute. It is gone again by the time they go up, which is when JupyterLab reads them.
 */
export function shieldKeys(root: HTMLElement): () => void {
  const attribute = "data-lm-suppress-shortcuts";
  const stop = new AbortController();
  const options = { capture: true, signal: stop.signal };
  const shield = (on: boolean) => (event: KeyboardEvent) => {
    const { target } = event;
    if (target instanceof Element && root.contains(target))
      target.toggleAttribute(attribute, on && !belongsToNotebook(event, isBox(target)));
  };
  root.ownerDocument.defaultView?.addEventListener("keydown", shield(true), options);
  root.addEventListener("keydown", shield(false), options);
  return () => stop.abort();
}
