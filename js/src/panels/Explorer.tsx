import { useLayoutEffect, useMemo, useRef } from "preact/hooks";
import type { Store } from "../state/store";
import { SliceBar } from "../store/SliceBar";
import { TokenView } from "../tokens/TokenView";
import { Viewport } from "../tokens/viewport";
import { Modal } from "./Dialogs";
import { Drawer } from "./Drawer";
import { Inspector } from "./Inspector";
import { keepFocus, onKey, shieldKeys } from "./keyboard";
import { Samples } from "./Samples";
import { SelectionBar } from "./SelectionBar";
import { Notice, StatusBar } from "./StatusBar";
import { Tags } from "./Tags";
import { Toolbar } from "./Toolbar";

/** With Shift or Ctrl held, the selection bar lets clicks through to the tokens under it. */
function markModifiers(event: KeyboardEvent | MouseEvent): void {
  const held = event.shiftKey || event.ctrlKey || event.metaKey;
  (event.currentTarget as HTMLElement).toggleAttribute("data-modified", held);
}

function Failure({ store }: { store: Store }) {
  const error = store.session.details.value?.error;
  if (!error) return null;
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it.
    <section class="inif-failure" aria-label="This sample's error" tabIndex={0}>
      <b>Error</b> <bdi>{error}</bdi>
    </section>
  );
}

export function Explorer({ store }: { store: Store }) {
  const viewport = useMemo(() => new Viewport(store), [store]);
  const dialog = store.dialog.value;
  const root = useRef<HTMLElement>(null);
  useLayoutEffect(() => (root.current ? keepFocus(root.current, store) : undefined), [store]);
  useLayoutEffect(() => (root.current ? shieldKeys(root.current) : undefined), []);
  return (
    <section
      ref={root}
      class="inif-explorer"
      aria-label="Token explorer"
      data-compact={store.session.options.value.compact}
      style={{ height: store.session.options.value.height }}
      // Takes the focus from a click on blank space, which would otherwise go to the cell.
      tabIndex={-1}
      onKeyDown={(event) => {
        markModifiers(event);
        onKey(event, store, viewport);
      }}
      onKeyUp={markModifiers}
      onMouseMove={markModifiers}
    >
      <div class="inif-frame" inert={dialog !== null}>
        <Toolbar store={store} />
        <div class="inif-body" data-panel={store.panel.value}>
          <aside class="inif-sidebar" aria-label="Samples and tags">
            <Samples store={store} />
            <Tags store={store} />
          </aside>
          <div class="inif-stage">
            <SliceBar store={store} />
            <TokenView {...{ store, viewport }} />
            <Failure store={store} />
            <SelectionBar {...{ store, viewport }} />
            {!dialog && <Notice store={store} />}
          </div>
          <Inspector store={store} />
        </div>
        <Drawer store={store} />
        <StatusBar store={store} />
      </div>
      {dialog && <Modal {...{ store, dialog }} />}
      {dialog && <Notice store={store} />}
    </section>
  );
}
