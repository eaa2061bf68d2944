import { GuessButton } from "../labelling/GuessButton";
import type { ExplorerState } from "../state/explorer";
import { formatCount } from "../state/text";
import { oneLine } from "../tokens/glyphs";

export function Codebook({ state }: { state: ExplorerState }) {
  const { session, labels, labelling } = state;
  if (!labelling.isOn.value) return null;
  const counts = labelling.progress.counts.value;
  return (
    <div class="inif-codebook">
      <div class="inif-heading">
        Codebook
        <bdi title="The author of your labels">as {oneLine(session.by.value ?? "")}</bdi>
      </div>
      <ul aria-label="Codebook">
        {session.codebook.value.map(({ name, key, definition }) => (
          <li key={name}>
            <button
              type="button"
              class="inif-code-row"
              title={definition}
              style={{ "--inif-color": labels.colorOf(name) }}
              onClick={({ shiftKey }) => {
                state.closeBar();
                if (!session.switching.value && state.selectionIsReady())
                  labelling.label(name, shiftKey);
              }}
            >
              <kbd data-blank={key === null}>{key}</kbd>
              <bdi class="inif-code-name">{oneLine(name)}</bdi>
              <span class="inif-number" title="Your labels in all samples">
                {formatCount(counts.get(name) ?? 0)}
              </span>
              {definition && <small dir="auto">{definition}</small>}
            </button>
            <span class="inif-row-actions">
              <GuessButton {...{ state, name }} />
            </span>
          </li>
        ))}
      </ul>
    </div>
  );
}
