import { ReviewSwitches } from "../review/controls";
import type { ExplorerState } from "../state/explorer";
import { ColorBy } from "./ColorBy";
import { FindBox } from "./FindBox";
import { IconButton } from "./Icon";

function Changes({ state }: { state: ExplorerState }) {
  const { session, editing } = state;
  const { readOnly, saveName } = session.options.value;
  const { done, undone } = session.history.value;
  const off = !session.editable.value;
  if (readOnly) return null;
  // A button that disables itself would drop the focus, and the keys would go to the notebook.
  const thenTokens = (action: () => void) => () => {
    state.focus("tokens");
    action();
  };
  return (
    <span class="inif-changes">
      <button
        type="button"
        class="inif-button"
        title={done.at(-1)?.text ?? "Nothing to undo"}
        disabled={off || !editing.canUndo.value}
        onClick={thenTokens(() => state.labelling.undo())}
      >
        Undo
      </button>
      <button
        type="button"
        class="inif-button"
        title={undone[0]?.text ?? "Nothing to redo"}
        disabled={off || !editing.canRedo.value}
        onClick={thenTokens(() => editing.redo())}
      >
        Redo
      </button>
      {saveName !== null && (
        <button
          type="button"
          class="inif-button inif-primary"
          title={`Save to ${saveName}`}
          disabled={off}
          onClick={() => {
            session.notice.value = null;
            void session.dispatch({ kind: "save" });
          }}
        >
          Save
        </button>
      )}
    </span>
  );
}

export function Toolbar({ state }: { state: ExplorerState }) {
  const toggle = (panel: "samples" | "inspector", icon: "left" | "right", label: string) => (
    <IconButton
      class={`inif-toggle-${panel}`}
      icon={icon}
      label={label}
      pressed={state.panel.value === panel}
      onClick={() => {
        state.panel.value = state.panel.value === panel ? null : panel;
      }}
    />
  );
  return (
    <div class="inif-toolbar">
      {toggle("samples", "left", "Samples and tags")}
      <FindBox state={state} />
      {!state.labelling.showsRows.value && <ColorBy state={state} />}
      <ReviewSwitches state={state} />
      <Changes state={state} />
      {toggle("inspector", "right", "Inspector")}
    </div>
  );
}
