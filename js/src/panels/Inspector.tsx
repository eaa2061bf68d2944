import { PredictsNext } from "../lens/PredictsNext";
import { SpanCards } from "../review/SpanCards";
import type { ExplorerState } from "../state/explorer";
import { extrasWith } from "../state/pending";
import type { Extra, Fact, Tokens } from "../state/protocol";
import { at, overlaps } from "../state/ranges";
import { continuesCharacter, formatCount, textAt } from "../state/text";
import { StoredValues } from "../store/StoredValues";
import { oneLine } from "../tokens/glyphs";
import { TokenText } from "../tokens/TokenText";
import { IconButton } from "./Icon";
import { Maker, makerOf } from "./Maker";

interface Props {
  state: ExplorerState;
  tokens: Tokens;
  position: number;
}

function Token({ state, tokens, position }: Props) {
  const { session, labels, editing } = state;
  const id = tokens.ids[at(tokens.codes, position)];
  const covers = (ranges: ArrayLike<number>) => overlaps(ranges, position, position + 1);
  const tags = session.annotations.value.tags.filter((tag) => covers(tag.ranges));
  return (
    <div class="inif-section">
      <div class="inif-heading">
        Token<span>Position {formatCount(position)}</span>
      </div>
      <div class="inif-inspected">
        <TokenText text={textAt(tokens, position)} />
        {/* Ids below -1 were made up by a converter that had only the text. */}
        {Number(id) >= -1 && <span class="inif-number">id {id}</span>}
      </div>
      {continuesCharacter(tokens, position) && (
        <p class="inif-hint">More bytes of the character before it.</p>
      )}
      {covers(session.annotations.value.shared) && (
        <p class="inif-hint">In a run that samples share. An edit changes only this sample.</p>
      )}
      {tags.length > 0 && (
        <ul class="inif-chips" aria-label="Tags of this token">
          {tags.map(({ name }) => (
            <li key={name} style={{ "--inif-color": labels.colorOf(name) }}>
              <bdi>{oneLine(name)}</bdi>
              {session.editsTokens.value && !labels.isProtected(name) && (
                <IconButton
                  icon="cross"
                  label={`Untag ${oneLine(name)}`}
                  onClick={() => {
                    editing.untag([name], editing.token(position));
                    state.closeBar();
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

/** The form sets an extra on the selection, so that first shrinks to the token that is shown. */
function openExtraForm(state: ExplorerState, position: number): void {
  state.hitList.abandonSteps();
  state.selection.set([[position, position + 1]]);
  state.openBar("extra");
}

function ExtraRow({ state, position, extra }: Omit<Props, "tokens"> & { extra: Extra }) {
  const editable = state.session.editsTokens.value;
  const { key, type, text, summary, truncated } = extra;
  const name = oneLine(key);
  const open = () => {
    // A one-line box would drop the line breaks of a text, so such a text is edited as JSON.
    const draft =
      type === "text" && /[\r\n]/.test(text)
        ? { type: "json" as const, text: JSON.stringify(text) }
        : { type, text };
    state.extraDraft.value = { key, ...draft };
    state.extraFocus = "value";
    openExtraForm(state, position);
  };
  const value = <bdi>{summary === "" ? '""' : oneLine(summary)}</bdi>;
  const maker = makerOf(state.session.details.value?.makers ?? {}, key);
  return (
    <>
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
              state.editing.removeExtra(key, state.editing.token(position));
              state.closeBar();
            }}
          />
        )}
      </li>
      {maker && (
        <li>
          <Maker label={maker} />
        </li>
      )}
    </>
  );
}

function Extras({ state, tokens, position }: Props) {
  const { session } = state;
  const inspected = session.inspected.value;
  const known = inspected?.position === position;
  const extras = extrasWith(known ? inspected.extras : [], session.edits.value, tokens, position);
  return (
    <div class="inif-section">
      <div class="inif-heading">
        Extras
        {session.editsTokens.value && (
          <button
            type="button"
            aria-label="Add an extra"
            onClick={() => openExtraForm(state, position)}
          >
            + Add
          </button>
        )}
      </div>
      {extras.length === 0 && <p class="inif-hint">{known ? "None on this token." : "…"}</p>}
      <ul aria-label="Extras">
        {extras.map((extra) => (
          <ExtraRow key={extra.key} {...{ state, position, extra }} />
        ))}
      </ul>
    </div>
  );
}

function Brief({ state, facts }: { state: ExplorerState; facts: Fact[] }) {
  return (
    <div class="inif-section">
      <div class="inif-heading">
        Sample
        <button
          type="button"
          onClick={() => {
            state.dialog.value = { kind: "details" };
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

export function Inspector({ state }: { state: ExplorerState }) {
  const tokens = state.session.tokens.value;
  const details = state.session.details.value;
  const position = state.selection.cursor.value;
  const whatIf = state.whatIf?.isOn.value && !state.labelling.showsRows.value && state.whatIf;
  return (
    <aside class="inif-inspector" aria-label="Inspector">
      {whatIf && <whatIf.Odds />}
      {state.labelling.showsRows.value ? (
        <SpanCards state={state} />
      ) : tokens && position !== null && position < tokens.codes.length ? (
        <>
          <Token {...{ state, tokens, position }} />
          <SpanCards state={state} />
          <Extras {...{ state, tokens, position }} />
          <StoredValues {...{ state, position }} />
          {!whatIf && <PredictsNext {...{ state, position }} />}
        </>
      ) : (
        <div class="inif-section">
          <div class="inif-heading">Token</div>
          <p class="inif-hint">Click a token to inspect it, or drag to select several.</p>
        </div>
      )}
      {details && <Brief state={state} facts={details.brief} />}
    </aside>
  );
}
