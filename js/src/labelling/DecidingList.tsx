import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { Choice } from "../panels/Choice";
import { InContext, WithinChoice } from "../panels/matchParts";
import { rowForKey, VirtualList } from "../panels/VirtualList";
import type { ExplorerState } from "../state/explorer";
import type { AskDisputes, Excerpt, Place } from "../state/protocol";
import { ROWS_AHEAD, type Worklist } from "../state/worklist";
import { mainDirectionOf, oneLine } from "../tokens/glyphs";

interface Props<V> {
  state: ExplorerState;
  list: Worklist<V>;
  label: string;
  count: number;
  rowHeight: number;
  current: number;
  /** Where the current row is in the text. */
  place: Place | undefined;
  row(index: number): ComponentChildren;
  moveTo(index: number): void;
  /** What a key does here, if anything. It is named as by `KeyboardEvent.key`. */
  actionFor(key: string): (() => void) | undefined;
  /** Shown over the list while it has no rows. */
  children?: ComponentChildren;
}

/** In the text these edit the selection, which may lag behind the current row. */
const EDIT_KEY = /^(\d|Enter|Backspace|Delete)$/;

/** A list that takes the keys. While it has them, the text above shows its current row. */
export function DecidingList<V>(props: Props<V>) {
  const { state, list, label, count, rowHeight, current, place, row, moveTo, actionFor } = props;
  const frame = useRef<HTMLDivElement>(null);
  const [hasKeys, setHasKeys] = useState(false);

  useLayoutEffect(
    () =>
      state.offerFocus("list", () =>
        frame.current?.querySelector<HTMLElement>(".inif-list")?.focus({ preventScroll: true }),
      ),
    [state],
  );
  // After the Undo button, the next key is meant for the row that has come back.
  useLayoutEffect(() => list.followUndo(() => state.focus("list")), [state, list]);
  useLayoutEffect(() => {
    if (hasKeys && place)
      void state.session.dispatch({ kind: "show", sample: place.sample, ranges: place.ranges });
  }, [hasKeys, JSON.stringify(place)]);

  const onKeyDown = (event: KeyboardEvent) => {
    if (event.ctrlKey || event.metaKey || event.altKey || state.keyFocus.typing) return;
    if (event.key === "Enter" && event.shiftKey) return;
    // On some layouts the number row types other signs unless Shift is held.
    const key = (event.shiftKey ? null : /^Digit(\d)$/.exec(event.code)?.[1]) ?? event.key;
    const index = rowForKey(event, current < 0 ? count : current, count);
    const action = actionFor(key) ?? (key === "Escape" ? () => state.focus("tokens") : undefined);
    if (index !== null) moveTo(index);
    else if (!action && !EDIT_KEY.test(key)) return;
    // A key that is held down would decide rows that nobody has read.
    else if (!event.repeat) action?.();
    event.preventDefault();
    event.stopPropagation();
  };

  return (
    <div class="inif-deciding" ref={frame}>
      <VirtualList
        {...{ count, rowHeight, current, row }}
        ahead={ROWS_AHEAD}
        attributes={{
          class: "inif-list",
          role: "listbox",
          "aria-label": label,
          "aria-busy": !place || list.isNew.value,
          tabIndex: 0,
          onKeyDown,
          onFocus: () => setHasKeys(true),
          onBlur: () => setHasKeys(false),
        }}
      />
      {count === 0 && <div class="inif-empty">{props.children}</div>}
    </div>
  );
}

/** A short unit stands in the middle of its context. A long one needs the room itself. */
export function ExcerptText({ excerpt, unit }: { excerpt: Excerpt; unit: AskDisputes["unit"] }) {
  const { before, text, after } = excerpt;
  if (unit !== "sentence") return <InContext {...{ before, after }} match={text} />;
  return (
    <span class="inif-excerpt" dir={mainDirectionOf(text, before, after)} title={text.trim()}>
      <b>{oneLine(text.trim())}</b> {oneLine(after.trim())}
    </span>
  );
}

type Scope = Pick<AskDisputes, "unit" | "within">;

interface ScopeProps {
  state: ExplorerState;
  scope: Scope;
  onChange(change: Partial<Scope>): void;
}

export function ScopeChoices({ state, scope: { unit, within }, onChange }: ScopeProps) {
  const choose = (change: Partial<Scope>) => {
    onChange(change);
    state.focus("list");
  };
  if (state.session.exported)
    return (
      <bdi class="inif-hint">{`By ${unit}${within ? `, within ${oneLine(within)}` : ""}`}</bdi>
    );
  return (
    <>
      <Choice
        label="Unit"
        value={unit}
        options={(["sentence", "word", "token"] as const).map((it) => [it, `${it}s`])}
        onChange={(unit) => choose({ unit })}
      />
      <WithinChoice {...{ state, within }} onChange={(within) => choose({ within })} />
    </>
  );
}

/** Why a list is missing, and the way to ask for it again. Enter in the list does the same. */
export function Trouble({ message, retry }: { message: string; retry(): void }) {
  return (
    <span class="inif-trouble" role="status">
      <bdi>{message.replace(/^./, (it) => it.toUpperCase()).replace(/\.?$/, ".")}</bdi>
      <button type="button" class="inif-button" onClick={retry}>
        Try again
      </button>
    </span>
  );
}
