import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Bar, ExplorerState } from "../state/explorer";
import { clamp } from "../state/ranges";
import type { Viewport } from "../tokens/viewport";
import { ExtraForm } from "./ExtraForm";
import { NameBox } from "./NameBox";

const MARGIN = 8;

/** Puts the bar under the cursor's row, or over it where there is no room or the selection lies below. */
function place(bar: HTMLElement, cursor: number | null, selectionBelow: boolean): void {
  const stage = bar.parentElement;
  if (!stage) return;
  const frame = stage.getBoundingClientRect();
  const token = stage.querySelector(`[data-pos="${cursor}"]`);
  const row = token?.closest(".inif-row")?.getBoundingClientRect();
  const lowest = frame.height - bar.offsetHeight - MARGIN;
  let top = lowest;
  if (row) {
    const below = row.bottom - frame.top + 2;
    const above = row.top - frame.top - bar.offsetHeight - 2;
    top = below > lowest || (selectionBelow && above >= 0) ? above : below;
  }
  const left = (token?.getBoundingClientRect().left ?? frame.left) - frame.left - 40;
  bar.style.top = `${clamp(top, MARGIN, lowest)}px`;
  bar.style.left = `${clamp(left, MARGIN, frame.width - bar.offsetWidth - 3 * MARGIN)}px`;
  bar.classList.toggle("inif-opens-up", top > frame.height / 2);
}

function Naming({ state, bar }: { state: ExplorerState; bar: Bar }) {
  const { editing, labels, session } = state;
  const input = useRef<HTMLInputElement>(null);
  const [name, setName] = useState("");
  const span = bar === "span";

  useLayoutEffect(() => {
    if (bar !== "offer") input.current?.focus({ preventScroll: true });
  }, [bar]);

  const apply = (chosen: string) => {
    if (span) editing.addSpan(chosen);
    else editing.tag(chosen);
    state.closeBar();
  };
  const button = (text: string, title: string, onClick: () => void) => (
    <button type="button" class="inif-button" title={title} onClick={onClick}>
      {text}
    </button>
  );

  return (
    <>
      <NameBox
        label={span ? "Span name" : "Tag name"}
        placeholder={span ? "Span name…" : bar === "offer" ? "Tag as… (t)" : "Tag as…"}
        names={
          span ? session.annotations.value.spans.map((it) => it.name) : labels.editableNames.value
        }
        value={name}
        input={input}
        onText={setName}
        onName={apply}
      />
      {span || name.trim() !== "" ? (
        <button
          type="button"
          class="inif-button inif-primary"
          disabled={name.trim() === ""}
          onClick={() => apply(name.trim())}
        >
          {span ? "Add span" : "Tag"}
        </button>
      ) : (
        <>
          {editing.selectedTags.value.length > 0 &&
            button("Untag", "Take the tags off (Backspace)", () => {
              editing.untag();
              state.closeBar();
            })}
          {button("Extra", "Set an extra (e)", () => state.openBar("extra"))}
          {button("Span", "Make a span (s)", () => state.openBar("span"))}
          {button("Find all", "Search for this text (f)", () => state.findSelection())}
          {state.whatIf && button("What if", "Ablate or steer (b)", () => state.openBar("whatIf"))}
        </>
      )}
    </>
  );
}

function Floating({
  state,
  viewport,
  bar,
}: {
  state: ExplorerState;
  viewport: Viewport;
  bar: Bar;
}) {
  const { editing, selection } = state;
  const element = useRef<HTMLDivElement>(null);
  const cursor = selection.cursor.value;
  const selectionBelow = selection.pairs.value.some(
    ([start, end]) => start === cursor && end > start + 1,
  );
  const top = viewport.top.value;
  const geometry = viewport.geometry.value;

  useLayoutEffect(() => {
    const follow = () => element.current && place(element.current, cursor, selectionBelow);
    follow();
    // The rows may be drawn after this bar is.
    const frame = requestAnimationFrame(follow);
    // A form may grow, as when the model has answered.
    const observer = new ResizeObserver(follow);
    if (element.current) observer.observe(element.current);
    return () => {
      cancelAnimationFrame(frame);
      observer.disconnect();
    };
  }, [cursor, selectionBelow, top, geometry, bar]);

  return (
    <div ref={element} class="inif-bar" role="toolbar" aria-label="Selection" data-bar={bar}>
      {bar === "whatIf" ? (
        state.whatIf && <state.whatIf.Form />
      ) : bar === "extra" ? (
        <ExtraForm
          state={state}
          onSet={(draft) => {
            void editing.setExtra(draft);
            state.closeBar();
          }}
          onRemove={(key) => {
            editing.removeExtra(key);
            state.closeBar();
          }}
        />
      ) : (
        <Naming state={state} bar={bar} />
      )}
    </div>
  );
}

/** Says why keys do nothing, for as long as they do. */
function Stranded({ reason }: { reason: string }) {
  return (
    <div class="inif-notice inif-stranded" data-tone="info" role="status">
      <span>
        {reason} Keys are off until you press <kbd>Esc</kbd> or click.
      </span>
    </div>
  );
}

export function SelectionBar({ state, viewport }: { state: ExplorerState; viewport: Viewport }) {
  const bar = state.bar.value;
  const stranded = state.keyFocus.stranded.value;
  return (
    <>
      {/* Each opening has a form of its own, which starts afresh and takes the focus. */}
      {bar && <Floating key={bar} {...{ state, viewport }} bar={bar.kind} />}
      {stranded && <Stranded reason={stranded} />}
    </>
  );
}
