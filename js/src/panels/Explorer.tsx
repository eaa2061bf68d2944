import { useLayoutEffect, useMemo, useRef } from "preact/hooks";
import { Codebook } from "../review/Codebook";
import { ReviewView } from "../review/ReviewView";
import type { ExplorerState } from "../state/explorer";
import { SliceBar } from "../store/SliceBar";
import { TokenView } from "../tokens/TokenView";
import { Viewport } from "../tokens/viewport";
import type { Additions } from "./additions";
import { Modal } from "./Dialogs";
import { Drawer } from "./Drawer";
import { Inspector } from "./Inspector";
import { keepFocus } from "./keepFocus";
import { onKey, shieldKeys } from "./keyboard";
import { Samples } from "./Samples";
import { SelectionBar } from "./SelectionBar";
import { Notice, StatusBar } from "./StatusBar";
import { Tags } from "./Tags";
import { Toolbar } from "./Toolbar";

/** As in inif_widget/explorer.py. */
const DEFAULT_HEIGHT = 640;

/** With Shift or Ctrl held, the selection bar lets clicks through to the tokens under it. */
function markModifiers(event: KeyboardEvent | MouseEvent): void {
  const held = event.shiftKey || event.ctrlKey || event.metaKey;
  (event.currentTarget as HTMLElement).toggleAttribute("data-modified", held);
}

function Failure({ state }: { state: ExplorerState }) {
  const error = state.session.details.value?.error;
  if (!error) return null;
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it.
    <section class="inif-failure" aria-label="This sample's error" tabIndex={0}>
      <b>Error</b> <bdi>{error}</bdi>
    </section>
  );
}

function Doubts({ state }: { state: ExplorerState }) {
  const notices = state.session.details.value?.notices ?? [];
  if (notices.length === 0) return null;
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it.
    <div class="inif-doubts" role="note" tabIndex={0}>
      {notices.map((notice) => (
        <p key={notice}>{notice}</p>
      ))}
    </div>
  );
}

/** What is no part of the first sight waits for this mark. */
const markUsed = ({ currentTarget }: Event) =>
  (currentTarget as Element).setAttribute("data-used", "");

export function Explorer({ state, additions }: { state: ExplorerState; additions: Additions }) {
  const { Header, Preface, pages } = additions;
  const viewport = useMemo(() => new Viewport(state), [state]);
  const dialog = state.dialog.value;
  const inRows = state.labelling.showsRows.value;
  const whatIf = inRows ? undefined : state.whatIf;
  const root = useRef<HTMLElement>(null);
  useLayoutEffect(
    () => (root.current ? keepFocus(root.current, state.keyFocus) : undefined),
    [state],
  );
  useLayoutEffect(() => (root.current ? shieldKeys(root.current) : undefined), []);
  return (
    <section
      ref={root}
      class="inif-explorer"
      aria-label="Token explorer"
      data-compact={state.session.options.value.compact}
      data-default-height={state.session.options.value.height === DEFAULT_HEIGHT}
      style={{ height: state.session.options.value.height }}
      // Takes the focus from a click on blank space, which would otherwise go to the cell.
      tabIndex={-1}
      onKeyDown={(event) => {
        markModifiers(event);
        onKey(event, state, viewport);
      }}
      onKeyUp={markModifiers}
      onKeyUpCapture={markUsed}
      onPointerDownCapture={markUsed}
      onMouseMove={markModifiers}
    >
      <div class="inif-frame" inert={dialog !== null}>
        {Header && <Header state={state} />}
        <Toolbar state={state} />
        <div class="inif-body" data-panel={state.panel.value}>
          <aside class="inif-sidebar" aria-label="Samples and tags">
            <Samples state={state} />
            {!BUILT_PLAIN && <Codebook state={state} />}
            {whatIf && <whatIf.List />}
            {!inRows && <Tags state={state} />}
          </aside>
          <div class="inif-stage">
            {Preface && <Preface state={state} />}
            {whatIf && <whatIf.Banner />}
            {!BUILT_PLAIN && !inRows && <SliceBar state={state} />}
            {!BUILT_PLAIN && inRows ? (
              <ReviewView state={state} />
            ) : (
              <TokenView {...{ state, viewport }} />
            )}
            <Doubts state={state} />
            <Failure state={state} />
            <SelectionBar {...{ state, viewport }} />
            {!dialog && <Notice state={state} />}
          </div>
          <Inspector state={state} />
        </div>
        <Drawer state={state} changed={pages} />
        <StatusBar state={state} />
      </div>
      {dialog && <Modal {...{ state, dialog }} />}
      {dialog && <Notice state={state} />}
    </section>
  );
}
