import { useRef } from "preact/hooks";
import type { ExplorerState } from "../state/explorer";
import type { Answers } from "../state/protocol";
import { oneLine } from "../tokens/glyphs";

/** The inspector's list of what the store has for a token. A click colours the text by a value. */
export function StoredValues({ state, position }: { state: ExplorerState; position: number }) {
  const { session, stored } = state;
  const last = useRef<Answers["stored"]>([]);
  const sample = session.tokens.value?.sample;
  if (!stored.note || sample === undefined) return null;
  const key = stored.slice.value && session.colorBy.value;
  const { answer, error } = stored.inquiry.value.get({ kind: "stored", sample, key, position });
  last.current = answer ?? (error ? [] : last.current);
  if (last.current.length === 0 && !error) return null;
  return (
    <div class="inif-section inif-stored" aria-busy={!answer && !error}>
      <div class="inif-heading">Store</div>
      {error && <p class="inif-hint">{error}</p>}
      <ul aria-label="Store">
        {last.current.map(({ label, text, key }) => (
          <li key={label} class="inif-fact">
            <bdi title={label}>{oneLine(label)}</bdi>
            {key === null ? (
              <bdi class="inif-value" title={text}>
                {oneLine(text)}
              </bdi>
            ) : (
              <button
                type="button"
                class="inif-value"
                title={`Colour by ${label}`}
                onClick={() => void session.dispatch({ kind: "color", key })}
              >
                {oneLine(text)}
              </button>
            )}
          </li>
        ))}
      </ul>
    </div>
  );
}
