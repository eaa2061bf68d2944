import { Fragment } from "preact";
import { useLayoutEffect, useMemo, useRef } from "preact/hooks";
import type { Dialog, ExplorerState } from "../state/explorer";
import { Inquiry } from "../state/inquiry";
import type { Details } from "../state/protocol";
import { oneLine } from "../tokens/glyphs";
import { keyGroups } from "../tokens/keymap";
import { IconButton } from "./Icon";
import { SampleSettings } from "./SampleSettings";
import { TagSettings } from "./TagSettings";

function Keys({ state }: { state: ExplorerState }) {
  return (
    <div class="inif-keys">
      {Object.entries(keyGroups(state)).map(([title, bindings]) => (
        <div key={title}>
          <div class="inif-heading">{title}</div>
          <dl>
            {bindings.map(({ shown, does }) => (
              <Fragment key={does}>
                <dt>
                  {shown.map((key) => (
                    <kbd key={key}>{key}</kbd>
                  ))}
                </dt>
                <dd>{does}</dd>
              </Fragment>
            ))}
          </dl>
        </div>
      ))}
      <p class="inif-hint">
        {!state.labelling.showsRows.value &&
          "Drag to select, with Shift to extend and Ctrl for another range. Double-click for a word. "}
        {state.samples.canEdit.value &&
          "In the sample list, F2 renames, Alt with ↑ or ↓ moves, and Delete deletes. "}
        Cmd works wherever Ctrl does.
      </p>
    </div>
  );
}

function SampleDetails({ sections }: Pick<Details, "sections">) {
  return (
    <div class="inif-details">
      {sections.map(({ title, facts }, section) => (
        <Fragment key={`${section}:${title}`}>
          <div class="inif-heading">{oneLine(title)}</div>
          <dl>
            {facts.map(({ label, text }, index) => (
              <Fragment key={`${index}:${label}`}>
                <dt>
                  <bdi>{oneLine(label)}</bdi>
                </dt>
                <dd dir="auto">{text}</dd>
              </Fragment>
            ))}
          </dl>
        </Fragment>
      ))}
    </div>
  );
}

function Dropped({
  state,
  question,
}: {
  state: ExplorerState;
  question: Dialog & { kind: "dropped" };
}) {
  const { answer, error } = useMemo(() => new Inquiry(state.host), [state]).get(question);
  if (!answer) return <p class="inif-empty">{error ?? "Waiting for Python"}</p>;
  return <SampleDetails sections={[{ title: "Texts without tokens", facts: answer }]} />;
}

function contentOf(state: ExplorerState, dialog: Dialog) {
  if (dialog.kind === "keys") return { title: "Keys", body: <Keys state={state} /> };
  if (BUILT_FOR_PYTHON && dialog.kind === "tag") {
    return { title: `Tag ${dialog.name}`, body: <TagSettings state={state} name={dialog.name} /> };
  }
  if (BUILT_FOR_PYTHON && dialog.kind === "sample") {
    return { title: `Sample ${dialog.id}`, body: <SampleSettings state={state} {...dialog} /> };
  }
  if (dialog.kind === "dropped") {
    return { title: "Left out by the template", body: <Dropped state={state} question={dialog} /> };
  }
  const details = state.session.details.value;
  return {
    title: `Sample ${details?.id ?? ""}`,
    body: details && <SampleDetails sections={details.sections} />,
  };
}

/** Covers the explorer only, so the rest of the notebook stays usable. */
export function Modal({ state, dialog }: { state: ExplorerState; dialog: Dialog }) {
  const content = useRef<HTMLDivElement>(null);
  const { title, body } = contentOf(state, dialog);
  const close = () => state.closeDialog();

  useLayoutEffect(() => {
    const opener = (content.current?.getRootNode() as Document | undefined)?.activeElement;
    const input = content.current?.querySelector("input");
    (input ?? content.current)?.focus({ preventScroll: true });
    input?.select();
    // The text cannot take the focus until it is no longer inert.
    return () =>
      queueMicrotask(() => {
        // The keys that move and delete a sample work only in the list.
        if (opener instanceof HTMLElement && opener.role === "listbox")
          opener.focus({ preventScroll: true });
        else state.keyFocus.recover();
      });
  }, [state]);

  return (
    // biome-ignore lint/a11y/noStaticElementInteractions: Escape and the button close it too.
    <div
      class="inif-backdrop"
      onMouseDown={(event) => event.target === event.currentTarget && close()}
    >
      <div class="inif-dialog" role="dialog" aria-label={title} data-kind={dialog.kind}>
        <div class="inif-dialog-title">
          <bdi>{oneLine(title)}</bdi>
          <IconButton icon="cross" label="Close" onClick={close} />
        </div>
        {/* biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it. */}
        <div ref={content} class="inif-dialog-body" tabIndex={0}>
          {body}
        </div>
      </div>
    </div>
  );
}
