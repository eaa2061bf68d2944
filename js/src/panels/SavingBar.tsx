/** Questions and news about the document's file. One question at a time stays until it is answered. */
import type { ComponentChildren } from "preact";
import type { ExplorerState } from "../state/explorer";
import type { Command, KeptJournal } from "../state/protocol";
import { plural } from "../state/text";

interface RowProps {
  state: ExplorerState;
  tone: "info" | "warning";
  choices: [label: string, command: Command][];
  children: ComponentChildren;
}

function Row({ state, tone, choices, children }: RowProps) {
  const { session } = state;
  const choose = (command: Command) => {
    // The button is about to go, and the keys would then reach the notebook.
    state.focus("tokens");
    session.notice.value = null;
    void session.dispatch(command);
  };
  return (
    <div class="inif-saving" data-tone={tone} role="status">
      <span>{children}</span>
      <div>
        {choices.map(([label, command]) => (
          <button
            key={label}
            type="button"
            class="inif-button"
            disabled={!session.editable.value}
            onClick={() => choose(command)}
          >
            {label}
          </button>
        ))}
      </div>
    </div>
  );
}

function Kept({ state, journal }: { state: ExplorerState; journal: KeptJournal }) {
  const { name, edits, reason } = journal;
  const settle = (action: "apply" | "delete" | "hide"): Command => ({
    kind: "settle_journal",
    name,
    action,
  });
  const choices: RowProps["choices"] = [["Not now", settle("hide")]];
  if (journal.state === "open") {
    return (
      <Row state={state} tone="warning" choices={[["OK", settle("hide")]]}>
        This file is also open elsewhere, with unsaved edits that are not shown here.
      </Row>
    );
  }
  if (journal.state === "reopened") {
    return (
      <Row state={state} tone="warning" choices={[["OK", settle("hide")]]}>
        <b>This is an earlier copy.</b> A newer explorer has its own document for <bdi>{name}</bdi>,
        which edits here do not reach. Run this cell again.
      </Row>
    );
  }
  if (journal.state === "unreadable") {
    return (
      <Row state={state} tone="warning" choices={choices}>
        Unsaved edits in <bdi>{name}</bdi> could not be restored: <bdi>{reason}</bdi>.
      </Row>
    );
  }
  choices.unshift(["Apply where they fit", settle("apply")], ["Delete them", settle("delete")]);
  return (
    <Row state={state} tone="warning" choices={choices}>
      <b>{plural(edits, "unsaved edit")} not restored</b>, because <bdi>{reason}</bdi>. Kept in{" "}
      <bdi>{name}</bdi>.
    </Row>
  );
}

export function SavingBar({ state }: { state: ExplorerState }) {
  const { saving, host } = state.session;
  if (!saving.value || host.link.value === "lost") return null;
  const { conflict, restored, kept, journalError, name } = saving.value;
  return (
    <>
      {conflict && (
        <Row
          state={state}
          tone="warning"
          choices={[
            [`Save as ${conflict.copyName}`, { kind: "save", answer: "copy" }],
            ["Replace it", { kind: "save", answer: "replace" }],
            ["Cancel", { kind: "save", answer: "cancel" }],
          ]}
        >
          <b>Not saved.</b> <bdi>{conflict.reason}</bdi>.
        </Row>
      )}
      {!conflict && restored > 0 && (
        <Row
          state={state}
          tone="info"
          choices={[
            ["Keep", { kind: "keep_restored" }],
            ["Discard", { kind: "discard" }],
          ]}
        >
          <b>Restored {plural(restored, "edit")}</b> that had not been saved to <bdi>{name}</bdi>.
        </Row>
      )}
      {!conflict && restored === 0 && kept[0] && <Kept state={state} journal={kept[0]} />}
      {journalError !== null && (
        <Row state={state} tone="warning" choices={[]}>
          <b>These edits will not outlast the kernel.</b> No journal can be written beside{" "}
          <bdi>{name}</bdi>: <bdi>{journalError}</bdi>. Save the document somewhere soon.
        </Row>
      )}
    </>
  );
}
