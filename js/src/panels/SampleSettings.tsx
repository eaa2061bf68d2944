/** Renaming, moving and deleting samples. */
import { useState } from "preact/hooks";
import type { ExplorerState } from "../state/explorer";
import { Button } from "./Button";

export function openSettings({ samples, session, dialog }: ExplorerState, index: number): void {
  const { keys, ids } = session.samples.value;
  const row = samples.rows.value[index] ?? -1;
  const [sample, id] = [keys[row], ids[row]];
  if (sample !== undefined && id !== undefined) dialog.value = { kind: "sample", sample, id };
}

export function moveSample({ samples, session, editing }: ExplorerState, from: number, to: number) {
  const edit = samples.move(from, to);
  if (edit) void editing.apply(edit);
  else if (samples.order.value !== "document")
    session.inform("Sort the list in document order to move a sample.");
}

/** Says whether the key was one of those that edit the list. */
export function editByKey(event: KeyboardEvent, state: ExplorerState): boolean {
  const { key, altKey, metaKey, repeat } = event;
  const [index, sample] = [state.samples.current.value, state.session.sample.value];
  const step = altKey ? { ArrowUp: -1, ArrowDown: 1 }[key] : undefined;
  // With tokens selected, these keys are meant to take tags off.
  const deletes =
    (key === "Delete" || (key === "Backspace" && metaKey)) && !state.selection.place.value;
  if (index < 0 || sample === null || !(key === "F2" || step || deletes)) return false;
  event.preventDefault();
  event.stopPropagation();
  if (step) moveSample(state, index, index + step);
  else if (!deletes) openSettings(state, index);
  else if (!repeat) void state.editing.apply({ kind: "delete_sample", sample });
  return true;
}

interface Props {
  state: ExplorerState;
  sample: number;
  id: string;
}

export function SampleSettings({ state, sample, id }: Props) {
  const { session, samples, editing } = state;
  const [text, setText] = useState(id);
  const to = text.trim();
  const { keys, ids } = session.samples.value;
  const isTaken = to !== id && ids.includes(to);
  const canRename = to !== "" && to !== id && !isTaken;
  const index = samples.rows.value.indexOf(keys.indexOf(sample));
  const mover = (label: string, step: number) => (
    <Button
      disabled={!samples.move(index, index + step)}
      onClick={() => {
        moveSample(state, index, index + step);
        state.closeDialog();
      }}
    >
      {label}
    </Button>
  );
  return (
    <div class="inif-settings">
      <form
        class="inif-form"
        onSubmit={(event) => {
          event.preventDefault();
          if (!canRename) return;
          void editing.apply({ kind: "rename_sample", sample, to });
          state.closeDialog();
        }}
      >
        <input
          class="inif-input"
          aria-label="New id"
          spellcheck={false}
          value={text}
          onInput={(event) => setText(event.currentTarget.value)}
        />
        <button type="submit" class="inif-button" disabled={!canRename}>
          Rename
        </button>
        {mover("Move up", -1)}
        {mover("Move down", 1)}
        <button
          type="button"
          class="inif-button inif-danger"
          onClick={() => {
            void editing.apply({ kind: "delete_sample", sample });
            state.closeDialog();
          }}
        >
          Delete
        </button>
      </form>
      <p class="inif-hint" role="status">
        {isTaken ? "Another sample has that id." : "Undo takes each of these back."}
      </p>
    </div>
  );
}
