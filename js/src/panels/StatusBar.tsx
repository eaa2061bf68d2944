import { useEffect, useState } from "preact/hooks";
import { FigureMenu } from "../figures/FigureMenu";
import { ReviewHints, RowNumber } from "../review/controls";
import type { ExplorerState } from "../state/explorer";
import { describeValue } from "../state/heat";
import type { Saving } from "../state/protocol";
import { sizeOf } from "../state/ranges";
import { formatCount, plural, textAt } from "../state/text";
import { oneLine } from "../tokens/glyphs";
import { copyText } from "./clipboard";
import { IconButton } from "./Icon";
import { KeyHint } from "./KeyHint";
import { SavingBar } from "./SavingBar";

/** Navigation is usually answered at once, and saying so each time would flicker. */
const PATIENCE_MS = 400;
const INFO_MS = 3500;

const IN_NOTEBOOK = {
  synced: "In sync with Python",
  waiting: "Waiting for Python",
  lost: "Disconnected from Python. Run the cell again",
  otherChanges: "changes from Python",
};
/** The codebook that the server was given is the only change there that is not an edit. */
const SERVED: typeof IN_NOTEBOOK = {
  synced: "Connected",
  waiting: "Waiting for the server",
  lost: "Disconnected. Waiting for the server to come back",
  otherChanges: "the codebook",
};

function Selected({ state: { selection, session } }: { state: ExplorerState }) {
  const tokens = session.tokens.value;
  const pairs = selection.pairs.value;
  const [first] = pairs;
  if (!tokens) return null;
  const where =
    pairs.length === 1 && first ? `[${first[0]}, ${first[1]})` : `in ${pairs.length} ranges`;
  return (
    <output class="inif-selected-count">
      {first
        ? `${plural(sizeOf(pairs), "token")} selected ${where}`
        : plural(tokens.length, "token")}
      {tokens.codes.length < tokens.length && `, ${formatCount(tokens.codes.length)} loaded`}
      {first && <span class="inif-spoken">{textAt(tokens, selection.cursor.value ?? -1)}</span>}
    </output>
  );
}

function Hints({ state }: { state: ExplorerState }) {
  const { session, labels } = state;
  const inRows = state.labelling.showsRows.value;
  const armed = labels.armed.value;
  const heat = state.stored.heat.value;
  const hovered = state.hovered.value;
  const value = heat && hovered !== null ? describeValue(heat, hovered) : null;
  if (armed !== null) {
    return (
      <span class="inif-hints inif-armed" style={{ "--inif-color": labels.colorOf(armed) }}>
        <span class="inif-swatch" />
        <bdi>{oneLine(armed)}</bdi> is armed <KeyHint keys="Esc" does="stops" />
      </span>
    );
  }
  if (heat && value !== null) {
    return <bdi class="inif-hints">{oneLine(`${heat.key} at ${hovered}: ${value}`)}</bdi>;
  }
  return (
    <span class="inif-hints">
      <span class="inif-hints-wide">
        {session.options.value.readOnly ? null : inRows ? (
          <ReviewHints state={state} />
        ) : (
          <>
            {!session.exported && <KeyHint keys="t" does="tag" />}
            <KeyHint keys="1–9" does={state.labelling.isOn.value ? "label" : "quick tag"} />
          </>
        )}
        {!inRows && <KeyHint keys="/" does="find" />}
      </span>
      <button
        type="button"
        onClick={() => {
          state.dialog.value = { kind: "keys" };
        }}
      >
        <KeyHint keys="?" does="keys" />
      </button>
    </span>
  );
}

/** What the file lacks, or that it lacks nothing. Where Python cannot tell, this says nothing. */
function fileState(unsaved: number, saving: Saving | undefined, others: string): string | null {
  const changes = [
    ...(unsaved > 0 ? [plural(unsaved, "edit")] : []),
    ...(saving?.pythonChanged ? [others] : []),
  ];
  if (saving?.saved) return `saved to ${saving.name}`;
  if (changes.length > 0) return `${changes.join(" and ")} not saved to file`;
  return saving?.saved === false ? `not saved to ${saving.name}` : null;
}

function Job({ state: { host }, state }: { state: ExplorerState }) {
  const progress = host.progress.value;
  if (!progress || host.link.value === "lost") return null;
  const { task, done, total } = progress;
  const stop = () => {
    state.focus("tokens");
    host.stop?.();
  };
  return (
    <span class="inif-job">
      <bdi>{task}</bdi>
      <progress aria-label={task} key={total} {...(total > 0 && { max: total, value: done })} />
      <button type="button" onClick={stop}>
        Stop
      </button>
    </span>
  );
}

function Sync({ state: { session, host } }: { state: ExplorerState }) {
  const link = host.link.value;
  const edits = session.edits.value.length;
  const waiting = host.pending.value.length > 0;
  const { readOnly, saveName } = session.options.value;
  const saving = session.saving.value;
  const words = host.isServed ? SERVED : IN_NOTEBOOK;
  const file = fileState(session.history.value.unsaved, saving, words.otherChanges);
  const [slow, setSlow] = useState(false);

  useEffect(() => {
    setSlow(false);
    const timer = waiting ? setTimeout(() => setSlow(true), PATIENCE_MS) : undefined;
    return () => clearTimeout(timer);
  }, [waiting]);

  let tone = "waiting";
  let text = words.waiting;
  if (link === "lost") {
    tone = "lost";
    const unconfirmed = edits > 0 ? ` · ${plural(edits, "edit")} not confirmed` : "";
    text = words.lost + unconfirmed;
  } else if (edits > 0) text = `${plural(edits, "edit")} pending`;
  else if (link === "live" && !(waiting && slow) && !host.progress.value)
    [tone, text] = ["synced", words.synced];

  // Only Python knows about the file, and an edit on its way is not in it.
  const showsFile = file !== null && link === "live" && !(saving?.saved && edits > 0);
  const hint = saveName ?? "Call doc.save(path), or pass save_to= to get a Save button";
  return (
    <output
      class="inif-sync"
      data-state={tone}
      data-idle={!waiting}
      data-unsaved={file !== null && !saving?.saved}
    >
      {text}
      {readOnly && " · read-only"}
      {showsFile && <bdi title={hint}>{` · ${file}`}</bdi>}
    </output>
  );
}

function CopyLink({ state: { host, session } }: { state: ExplorerState }) {
  const copy = ({ currentTarget }: { currentTarget: HTMLElement }) => {
    const link = host.address?.() ?? "";
    const note = link.startsWith("http")
      ? "Copied a link to this place."
      : "Copied a link. Whoever has this file can paste it into the page.";
    return copyText(link, currentTarget).then(
      () => session.inform(note),
      (error) => session.report(error),
    );
  };
  return (
    <button type="button" class="inif-link" title="To this sample and selection" onClick={copy}>
      Copy link
    </button>
  );
}

export function StatusBar({ state }: { state: ExplorerState }) {
  return (
    <>
      {BUILT_FOR_PYTHON && <SavingBar state={state} />}
      <div class="inif-status">
        {state.labelling.showsRows.value ? <RowNumber state={state} /> : <Selected state={state} />}
        {state.tab.value === "patching" && state.whatIf && <state.whatIf.Sentence />}
        <Hints state={state} />
        <FigureMenu state={state} />
        {state.host.address && <CopyLink state={state} />}
        {BUILT_FOR_PYTHON && <Job state={state} />}
        {BUILT_FOR_PYTHON && <Sync state={state} />}
      </div>
    </>
  );
}

export function Notice({ state }: { state: ExplorerState }) {
  const { session } = state;
  const notice = session.notice.value;

  useEffect(() => {
    if (notice?.tone !== "info") return;
    const timer = setTimeout(() => {
      if (session.notice.value === notice) session.notice.value = null;
    }, INFO_MS);
    return () => clearTimeout(timer);
  }, [session, notice]);

  if (!notice) return null;
  const error = notice.tone === "error";
  return (
    <div class="inif-notice" data-tone={notice.tone} role={error ? "alert" : "status"}>
      <bdi>{notice.text}</bdi>
      {error && (
        <IconButton
          icon="cross"
          label="Dismiss"
          onClick={() => {
            session.notice.value = null;
            state.focus("tokens");
          }}
        />
      )}
    </div>
  );
}
