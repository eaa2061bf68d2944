import { useState } from "preact/hooks";
import { Icon } from "../panels/Icon";
import { KeyHint } from "../panels/KeyHint";
import { DIGITS } from "../state/agreement";
import type { ExplorerState } from "../state/explorer";
import { formatCount } from "../state/text";
import { oneLine } from "../tokens/glyphs";
import { DecidingList, ExcerptText, Trouble } from "./DecidingList";
import { colorStyle, labelText } from "./Figures";

const NO_LABEL_KEY = "x";
/** The rows after the current one are fetched early, so that a busy kernel does not stop the work. */
const FETCHED_AHEAD = 25;

interface RowProps {
  state: ExplorerState;
  index: number;
  /** The vote that the arrows have picked, or -1. */
  picked: number;
}

function DisputeRow({ state, index, picked }: RowProps) {
  const { agreement } = state;
  const excerpt = agreement.excerptAt(index);
  const ruling = agreement.rulings.value[index] ?? null;
  const isCurrent = agreement.current.value === index;
  const votes = agreement.votesAt(index);
  const isRuling = (names: string[]) => ruling !== null && labelText(ruling) === labelText(names);
  if (ruling && !votes.some(({ names }) => isRuling(names)))
    votes.push({ names: ruling, authors: [] });
  const keyFor = (names: string[]) =>
    names.length === 0
      ? NO_LABEL_KEY
      : [...agreement.keys.value].find(([, name]) => names.length === 1 && name === names[0])?.[0];
  return (
    // biome-ignore lint/a11y/useFocusableInteractive lint/a11y/useKeyWithClickEvents: the list takes the keys.
    <div
      class="inif-decision inif-dispute"
      role="option"
      aria-selected={isCurrent}
      data-settled={ruling !== null}
      onClick={() => agreement.moveTo(index)}
    >
      {excerpt ? <ExcerptText excerpt={excerpt} unit={agreement.scope.value.unit} /> : <span />}
      <span class="inif-votes">
        {votes.map(({ names, authors }, at) => (
          <span key={labelText(names)} class="inif-vote" data-ruling={isRuling(names)}>
            {/* biome-ignore lint/a11y/useKeyWithClickEvents lint/a11y/noStaticElementInteractions: as above. */}
            <span
              class="inif-vote-label"
              style={colorStyle(state, names)}
              data-picked={isCurrent && at === picked}
              title={isCurrent ? `Settle as ${labelText(names)}` : undefined}
              onClick={(event) => {
                if (!isCurrent) return;
                event.stopPropagation();
                agreement.settle(names);
              }}
            >
              {isRuling(names) ? (
                <Icon name="check" />
              ) : (
                keyFor(names) && <kbd>{keyFor(names)}</kbd>
              )}
              <bdi>{labelText(names)}</bdi>
            </span>
            <bdi title={authors.join(", ")}>{oneLine(authors.join(", "))}</bdi>
          </span>
        ))}
        <bdi class="inif-decision-id">{oneLine(excerpt?.id ?? "")}</bdi>
      </span>
    </div>
  );
}

function Heading({ state: { agreement }, state }: { state: ExplorerState }) {
  const [open, total] = [agreement.openCount.value, agreement.rows.value.length];
  const keys = DIGITS.filter((key) => agreement.keys.value.has(key));
  const link = (text: string, title: string, run: () => void) => (
    <button
      type="button"
      class="inif-text-button"
      title={title}
      onClick={() => {
        run();
        state.focus("list");
      }}
    >
      {text}
    </button>
  );
  return (
    <div class="inif-summary">
      <output class="inif-to-settle">
        {total > 0 &&
          (open > 0 ? `${formatCount(open)} to settle` : `All ${formatCount(total)} settled`)}
      </output>
      {agreement.cell.value &&
        link("Show all", "Not only one cell's", () => agreement.narrow(null))}
      {agreement.disputes.value?.stale &&
        link("Labels changed: update", "Measure again (u)", () => agreement.update())}
      {total > 0 && !state.session.options.value.readOnly && (
        <span class="inif-hints">
          <KeyHint
            keys={keys.length > 1 ? `${keys[0]}–${keys.at(-1)}` : (keys[0] ?? "Enter")}
            does="settle"
          />
          <KeyHint keys={NO_LABEL_KEY} does="no label" />
          <KeyHint keys="n" does="next" />
        </span>
      )}
    </div>
  );
}

export function Queue({ state }: { state: ExplorerState }) {
  const { agreement } = state;
  const [current, cursor] = [agreement.current.value, agreement.list.cursor.value];
  const [pick, setPick] = useState({ cursor, at: -1 });
  const picked = pick.cursor === cursor ? pick.at : -1;
  const [count, error] = [agreement.rows.value.length, agreement.error.value];
  agreement.excerptAt(Math.min(current + FETCHED_AHEAD, count - 1));
  const place = agreement.excerptAt(current)?.place;
  const votes = agreement.votesAt(current);
  const retry = () => {
    agreement.update();
    state.focus("list");
  };
  const step = (by: 1 | -1) => () =>
    agreement.moveTo(agreement.nextOpen(agreement.current.value, by));
  const actions: Record<string, () => void> = {
    [NO_LABEL_KEY]: () => agreement.settle([]),
    Backspace: () => agreement.settle(null),
    ArrowRight: () => setPick({ cursor, at: Math.min(picked + 1, votes.length - 1) }),
    ArrowLeft: () => setPick({ cursor, at: Math.max(picked - 1, 0) }),
    Enter: () => {
      const vote = votes[picked];
      if (error) retry();
      else if (vote && cursor === agreement.list.cursor.value) agreement.settle(vote.names);
    },
    n: step(1),
    N: step(-1),
    u: retry,
  };
  for (const [key, name] of agreement.keys.value) actions[key] = () => agreement.settle([name]);
  const measurement = agreement.measurement.value;
  const trouble = error && <Trouble message={error} retry={retry} />;
  const nothing = measurement?.units ? "Nothing is disputed." : measurement?.notes.join(" ");
  return (
    <div class="inif-queue">
      {trouble && count > 0 ? <div class="inif-summary">{trouble}</div> : <Heading state={state} />}
      <DecidingList
        {...{ state, current, count, place }}
        label="Disputes"
        rowHeight={50}
        list={agreement.list}
        row={(index) => <DisputeRow key={index} {...{ state, index, picked }} />}
        moveTo={(index) => agreement.moveTo(index)}
        actionFor={(key) => actions[key]}
      >
        {trouble || (nothing ?? "Measuring…")}
      </DecidingList>
    </div>
  );
}
