import { PredictsNext } from "../lens/PredictsNext";
import { extrasWith } from "../state/pending";
import type { Extra, Fact, Tokens } from "../state/protocol";
import { at, overlaps } from "../state/ranges";
import type { Store } from "../state/store";
import { continuesCharacter, formatCount, textAt } from "../state/text";
import { StoredValues } from "../store/StoredValues";
import { oneLine } from "../tokens/glyphs";
import { TokenText } from "../tokens/TokenText";
import { IconButton } from "./Icon";

interface Props {
  store: Store;
  tokens: Tokens;
  position: number;
}

function Token({ store, tokens, position }: Props) {
  const { session, labels, editing } = store;
  const covers = (ranges: ArrayLike<number>) => overlaps(ranges, position, position + 1);
  const tags = session.marks.value.tags.filter((tag) => covers(tag.ranges));
  const removable = session.editable.value && store.selection.place.value !== null;
  return (
    <div class="inif-section">
      <div class="inif-heading">
        Token<span>Position {formatCount(position)}</span>
      </div>
      <div class="inif-inspected">
        <TokenText text={textAt(tokens, position)} />
        <span class="inif-number">id {tokens.ids[at(tokens.codes, position)]}</span>
      </div>
      {continuesCharacter(tokens, position) && (
        <p class="inif-hint">More bytes of the character before it.</p>
      )}
      {covers(session.marks.value.shared) && (
        <p class="inif-hint">In a run that samples share. An edit changes only this sample.</p>
      )}
      {tags.length > 0 && (
        <ul class="inif-chips" aria-label="Tags of this token">
          {tags.map(({ name }) => (
            <li key={name} style={{ "--inif-color": labels.colorOf(name) }}>
              <bdi>{oneLine(name)}</bdi>
              {removable && (
                <IconButton
                  icon="cross"
                  label={`Untag ${oneLine(name)}`}
                  onClick={() => {
                    editing.untag([name]);
                    store.closeBar();
                  }}
                />
              )}
            </li>
          ))}
        </ul>
      )}
    </div>
  );
}

function ExtraRow({ store, extra, editable }: { store: Store; extra: Extra; editable: boolean }) {
  const { key, type, text, summary, truncated } = extra;
  const name = oneLine(key);
  const open = () => {
    // A one-line box would drop the line breaks of a text, so such a text is edited as JSON.
    const draft =
      type === "text" && /[\r\n]/.test(text)
        ? { type: "json" as const, text: JSON.stringify(text) }
        : { type, text };
    store.extraDraft.value = { key, ...draft };
    store.extraFocus = "value";
    store.openBar("extra");
  };
  const value = <bdi>{summary === "" ? '""' : oneLine(summary)}</bdi>;
  return (
    <li class="inif-fact" data-extra={key}>
      <bdi title={name}>{name}</bdi>
      {editable && !truncated ? (
        <button type="button" class="inif-value" title={text} onClick={open}>
          {value}
        </button>
      ) : (
        <span class="inif-value" title={text}>
          {value}
        </span>
      )}
      {editable && (
        <IconButton
          icon="cross"
          label={`Remove ${name}`}
          onClick={() => {
            store.editing.removeExtra(key);
            store.closeBar();
          }}
        />
      )}
    </li>
  );
}

function Extras({ store, tokens, position }: Props) {
  const { session, selection } = store;
  const inspected = session.inspected.value;
  const known = inspected?.position === position;
  const extras = extrasWith(known ? inspected.extras : [], session.edits.value, tokens, position);
  const editable = session.editable.value && selection.place.value !== null;
  return (
    <div class="inif-section">
      <div class="inif-heading">
        Extras
        {editable && (
          <button type="button" aria-label="Add an extra" onClick={() => store.openBar("extra")}>
            + Add
          </button>
        )}
      </div>
      {extras.length === 0 && <p class="inif-hint">{known ? "None on this token." : "…"}</p>}
      <ul aria-label="Extras">
        {extras.map((extra) => (
          <ExtraRow key={extra.key} {...{ store, extra, editable }} />
        ))}
      </ul>
    </div>
  );
}

function Brief({ store, facts }: { store: Store; facts: Fact[] }) {
  return (
    <div class="inif-section">
      <div class="inif-heading">
        Sample
        <button
          type="button"
          onClick={() => {
            store.dialog.value = { kind: "details" };
          }}
        >
          Details
        </button>
      </div>
      <ul aria-label="Sample">
        {facts.map(({ label, text }, index) => (
          <li key={`${index}:${label}`} class="inif-fact">
            <bdi title={label}>{oneLine(label)}</bdi>
            <bdi class="inif-value" title={text}>
              {oneLine(text)}
            </bdi>
          </li>
        ))}
      </ul>
    </div>
  );
}

export function Inspector({ store }: { store: Store }) {
  const tokens = store.session.tokens.value;
  const details = store.session.details.value;
  const position = store.selection.cursor.value;
  return (
    <aside class="inif-inspector" aria-label="Inspector">
      {tokens && position !== null && position < tokens.codes.length ? (
        <>
          <Token {...{ store, tokens, position }} />
          <Extras {...{ store, tokens, position }} />
          <StoredValues {...{ store, position }} />
          <PredictsNext {...{ store, position }} />
        </>
      ) : (
        <div class="inif-section">
          <div class="inif-heading">Token</div>
          <p class="inif-hint">Click a token to inspect it, or drag to select several.</p>
        </div>
      )}
      {details && <Brief store={store} facts={details.brief} />}
    </aside>
  );
}
