import { useLayoutEffect } from "preact/hooks";
import { Choice, named } from "../panels/Choice";
import { Icon, IconButton } from "../panels/Icon";
import { KeyHint } from "../panels/KeyHint";
import type { ExplorerState } from "../state/explorer";
import type { Wanted } from "../state/guesses";
import { formatCount } from "../state/text";
import { oneLine } from "../tokens/glyphs";
import { DecidingList, ExcerptText, ScopeChoices, Trouble } from "./DecidingList";

const BUTTONS = [
  { status: "labelled", icon: "check", label: "Accept" },
  { status: "rejected", icon: "cross", label: "Reject" },
] as const;

function GuessRow({ state: { guesses }, index }: { state: ExplorerState; index: number }) {
  const row = guesses.rows.value[index];
  if (!row) return null;
  const decision = guesses.decisionOn(row);
  const isCurrent = guesses.current.value === index;
  return (
    // biome-ignore lint/a11y/useFocusableInteractive lint/a11y/useKeyWithClickEvents: the list takes the keys.
    <div
      class="inif-decision inif-guess"
      role="option"
      aria-selected={isCurrent}
      data-decision={decision}
      onClick={() => guesses.moveTo(index)}
    >
      <span class="inif-verdicts">
        {BUTTONS.filter(({ status }) => isCurrent || status === decision).map((it) => (
          // biome-ignore lint/a11y/useKeyWithClickEvents: the list takes the keys.
          <span
            key={it.status}
            role="img"
            aria-label={it.status === decision ? `${it.label}ed` : it.label}
            title={it.status === decision ? `${it.label}ed` : it.label}
            data-status={it.status}
            data-given={it.status === decision}
            onClick={(event) => {
              if (!isCurrent) return;
              event.stopPropagation();
              guesses.decide(it.status);
            }}
          >
            <Icon name={it.icon} />
          </span>
        ))}
      </span>
      <ExcerptText excerpt={row} unit={guesses.answer.value?.unit ?? "sentence"} />
      <bdi class="inif-decision-id">{oneLine(row.id)}</bdi>
    </div>
  );
}

function TrackRecord({ state: { guesses } }: { state: ExplorerState }) {
  const answer = guesses.answer.value;
  if (!answer) return null;
  const { accepted, rejected, layer } = answer;
  const total = accepted + rejected;
  return (
    <output class="inif-record" title={`Likeliest first, by a linear probe on layer ${layer}`}>
      {total === 0
        ? "None counts until you accept it"
        : `${formatCount(accepted)} of ${formatCount(total)} accepted (${Math.round((100 * accepted) / total)}%)`}
    </output>
  );
}

/** Starts the guessing, or changes its name. */
export function GuessActions({ state }: { state: ExplorerState }) {
  const { guesses } = state;
  const wanted = guesses.wanted.value;
  const names = [...new Set([...guesses.names.value, ...(wanted ? [wanted.name] : [])])];
  if (!guesses.offered.value || names.length === 0) return null;
  const unit = wanted?.unit ?? guesses.answer.value?.unit;
  return (
    <>
      <Choice<string | null>
        label="More like"
        value={wanted?.name ?? null}
        options={[
          ...(wanted ? [] : [[null, "More like…"] as [null, string]]),
          ...named(names, "More like "),
        ]}
        onChange={(name) => name !== null && state.guessLike(name)}
      />
      {wanted && unit && (
        <ScopeChoices
          state={state}
          scope={{ unit, within: wanted.within }}
          onChange={(change) => guesses.start({ ...wanted, unit, ...change })}
        />
      )}
    </>
  );
}

export function GuessList({ state, wanted }: { state: ExplorerState; wanted: Wanted }) {
  const { guesses, host } = state;
  useLayoutEffect(() => guesses.watch(), [guesses]);
  const [rows, current, error] = [guesses.rows.value, guesses.current.value, guesses.error.value];
  const accept = () => guesses.decide("labelled");
  const reject = () => guesses.decide("rejected");
  const retry = () => {
    guesses.retry();
    state.focus("list");
  };
  const actions: Record<string, (() => void) | undefined> = {
    y: accept,
    Enter: error ? retry : accept,
    x: reject,
    Backspace: reject,
    n: () => guesses.moveTo(Math.min(current + 1, rows.length - 1)),
    N: () => guesses.moveTo(Math.max(current - 1, 0)),
    Escape: host.progress.value ? () => host.stop?.() : undefined,
  };
  const trouble = error && <Trouble message={error} retry={retry} />;
  return (
    <>
      <div class="inif-summary">
        {rows.length > 0 && trouble}
        <TrackRecord state={state} />
        <span class="inif-hints">
          <KeyHint keys="y" does="accept" />
          <KeyHint keys="x" does="reject" />
          <span class="inif-hints-wide">
            <KeyHint keys="n" does="skip" />
          </span>
        </span>
        <IconButton
          icon="cross"
          label="Stop guessing"
          onClick={() => {
            if (host.progress.value && !guesses.answer.value) host.stop?.();
            guesses.start(null);
            state.focus("tokens");
          }}
        />
      </div>
      <DecidingList
        {...{ state, current }}
        label={`More like ${wanted.name}`}
        count={rows.length}
        rowHeight={28}
        place={rows[current]?.place}
        list={guesses.list}
        row={(index) => <GuessRow key={index} {...{ state, index }} />}
        moveTo={(index) => guesses.moveTo(index)}
        actionFor={(key) => actions[key]}
      >
        {trouble ||
          (guesses.answer.value
            ? `Nothing is left to guess, as every ${guesses.answer.value.unit} is decided already.`
            : "Reading the hidden states. This is done once, and Esc stops it.")}
      </DecidingList>
    </>
  );
}
