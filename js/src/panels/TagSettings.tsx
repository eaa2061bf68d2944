import { useState } from "preact/hooks";
import type { ExplorerState } from "../state/explorer";
import type { Edit } from "../state/protocol";
import { Choice } from "./Choice";

/** Rename or delete a tag, or change its metadata in the shown sample. */
export function TagSettings({ state, name }: { state: ExplorerState; name: string }) {
  const { session, editing } = state;
  const here = session.annotations.value.tags.find((tag) => tag.name === name);
  const shown = session.tokens.value?.sample ?? null;
  const [to, setTo] = useState(name);
  const [everywhere, setEverywhere] = useState(!here);
  const [metadata, setMetadata] = useState(here?.metadata ?? "");
  const sample = everywhere ? null : shown;
  const renamed = to.trim() !== "" && to.trim() !== name;

  return (
    <div class="inif-settings">
      <form
        class="inif-form"
        onSubmit={(event) => {
          event.preventDefault();
          if (renamed && editing.renameTag(name, to.trim(), sample)) state.closeDialog();
        }}
      >
        <input
          class="inif-input"
          aria-label="New name"
          spellcheck={false}
          value={to}
          onInput={(event) => setTo(event.currentTarget.value)}
        />
        {here && session.samples.value.total > 1 && (
          <Choice
            label="Apply to"
            value={everywhere}
            options={[
              [false, "In this sample"],
              [true, "In all samples"],
            ]}
            onChange={setEverywhere}
          />
        )}
        <button type="submit" class="inif-button" disabled={!renamed}>
          Rename
        </button>
        <button
          type="button"
          class="inif-button inif-danger"
          onClick={() => {
            editing.deleteTag(name, sample);
            state.closeDialog();
          }}
        >
          Delete
        </button>
      </form>
      {here && shown !== null ? (
        <>
          <label>
            <span class="inif-heading">Metadata in this sample, as JSON</span>
            <textarea
              class="inif-input"
              rows={5}
              spellcheck={false}
              value={metadata}
              onInput={(event) => setMetadata(event.currentTarget.value)}
            />
          </label>
          <button
            type="button"
            class="inif-button inif-primary"
            onClick={async () => {
              // Stays open on a refusal, so that the text can be mended.
              const edit: Edit = { kind: "set_metadata", sample: shown, name, text: metadata };
              const dialog = state.dialog.value;
              // By the time of the answer, the user may be typing again, here or in another dialog.
              if ((await editing.apply(edit)) && state.dialog.value === dialog)
                state.dialog.value = null;
            }}
          >
            Set metadata
          </button>
        </>
      ) : (
        <p class="inif-hint">This sample does not have the tag, so these apply to all samples.</p>
      )}
    </div>
  );
}
