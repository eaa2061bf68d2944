/** What a review adds to the toolbar, the sample list and the status bar. */
import { Icon } from "../panels/Icon";
import { KeyHint } from "../panels/KeyHint";
import type { ExplorerState } from "../state/explorer";
import { formatCount } from "../state/text";

interface Props {
  state: ExplorerState;
}

export function ReviewSwitches({ state }: Props) {
  const { session, labelling } = state;
  if (!labelling.isOn.value) return null;
  const shown = session.showsOthers.value;
  const view = (rows: boolean, text: string) => (
    <button
      type="button"
      title="Switch with v"
      aria-pressed={labelling.wantsRows.value === rows}
      onClick={() => {
        state.closeBar();
        labelling.wantsRows.value = rows;
      }}
    >
      {text}
    </button>
  );
  return (
    <>
      <span class="inif-switch">
        {view(true, "Review")}
        {view(false, "Tokens")}
      </span>
      {!session.exported && (
        <button
          type="button"
          class="inif-button inif-others-switch"
          aria-label="Others' labels"
          title={`${shown ? "Hide" : "Show"} others' labels (h)`}
          aria-pressed={shown}
          onClick={() => {
            state.focus("tokens");
            session.showsOthers.value = !shown;
          }}
        >
          <Icon name={shown ? "eye" : "hidden"} />
          <span>Others</span>
        </button>
      )}
    </>
  );
}

export function SamplesDone({ state: { labelling, session } }: Props) {
  const [done, { total }] = [labelling.progress.finished.value.size, session.samples.value];
  return (
    <div class="inif-done">
      <progress aria-label="Samples done" max={total} value={done} />
      <span class="inif-number">{`${formatCount(done)} done`}</span>
    </div>
  );
}

/** The first and the last cell of a row in the sample list. */
export function SampleTally({ state, index, sample }: Props & { index: number; sample: number }) {
  const { progress } = state.labelling;
  const tally = progress.tallyAt(index);
  const [labelled, count] = tally ?? [0, 0];
  const isDone = progress.finished.value.has(sample);
  const word = isDone ? "done" : labelled > 0 ? "started" : "not started";
  return (
    <>
      <span
        class="inif-pie"
        role="img"
        aria-label={word}
        title={word}
        data-state={word}
        style={{ "--inif-share": `${(100 * labelled) / (count || 1)}%` }}
      >
        {isDone && <Icon name="check" />}
      </span>
      <span class="inif-number inif-tally" title="Labelled by you">
        {tally && `${formatCount(labelled)} / ${formatCount(count)}`}
      </span>
    </>
  );
}

export function RowNumber({ state: { labelling, session } }: Props) {
  const [row, count] = [labelling.row.value, labelling.count.value];
  const unit = (session.review.value?.unit ?? "").replace(/^./, (it) => it.toUpperCase());
  const place =
    row < count ? `${unit} ${formatCount(row + 1)} of ${formatCount(count)}` : "End of the sample";
  return (
    <output class="inif-selected-count">
      {session.switching.value ? "Waiting for the next sample" : place}
    </output>
  );
}

export function ReviewHints({ state: { labelling, session } }: Props) {
  const keys = session.codebook.value.flatMap(({ key }) => key ?? []).sort();
  return (
    <>
      <span class="inif-hint-key inif-start-hint">Click a row to start.</span>
      <KeyHint keys={keys.length > 1 ? `${keys[0]}–${keys.at(-1)}` : keys.join("")} does="label" />
      {labelling.suggestion.value && (
        <>
          <KeyHint keys="Enter" does="accept" />
          <KeyHint keys="x" does="reject" />
        </>
      )}
      <KeyHint keys="⌫" does="remove" />
      <KeyHint keys="m" does="note" />
      <KeyHint keys="d" does="done" />
    </>
  );
}
