/** What can be done to the ticked hits. It sits in the tab bar. */
import { useLayoutEffect, useRef } from "preact/hooks";
import type { Subject } from "../state/editing";
import type { ExplorerState } from "../state/explorer";
import { formatCount } from "../state/text";
import { oneLine } from "../tokens/glyphs";
import { ExtraForm } from "./ExtraForm";
import { IconButton } from "./Icon";
import { NameBox } from "./NameBox";

function onTicked(state: ExplorerState, edit: (subject: Subject) => void): void {
  state.closeBar();
  const subject = state.hitList.subject();
  if (subject) edit(subject);
  else state.session.inform("No match is ticked.");
}

function TagAll({ state }: { state: ExplorerState }) {
  const { session, hitList, editing, labels } = state;
  const input = useRef<HTMLInputElement>(null);
  const ticked = hitList.tickedCount.value;
  // An edit carries its query, so it need not wait for the hits.
  const stale = state.search.stale.value;
  const none = !stale && ticked === 0;
  const { text, isLeftOver } = hitList.name.value;
  const chosen = text.trim();

  useLayoutEffect(
    () =>
      state.offerFocus("tagAll", () => {
        input.current?.focus();
        input.current?.select();
      }),
    [state],
  );

  const tagAll = (name: string) => {
    hitList.setName(name);
    onTicked(state, (subject) => editing.tag(name, subject));
  };
  const onTagAll = () => {
    if (chosen && !isLeftOver) return tagAll(chosen);
    state.focus("tagAll");
    if (chosen)
      session.inform(`Press Enter to tag these as “${oneLine(chosen)}”, or type another name.`);
  };

  return (
    <div class="inif-form inif-opens-up">
      <NameBox
        label="Tag for all matches"
        placeholder="Tag all as…"
        names={labels.editableNames.value}
        value={text}
        input={input}
        submitsPicks={false}
        onText={(name) => hitList.setName(name)}
        onName={tagAll}
      />
      <button type="button" class="inif-button inif-primary" disabled={none} onClick={onTagAll}>
        Tag all{!stale && ticked < hitList.count.value && ` ${formatCount(ticked)} ticked`}
      </button>
      <button
        type="button"
        class="inif-button"
        title={isLeftOver ? "Type the name of the tag to take off these matches" : undefined}
        disabled={none || isLeftOver || !labels.editableNames.value.includes(chosen)}
        onClick={() => onTicked(state, (subject) => editing.untag([chosen], subject))}
      >
        Untag
      </button>
      <button
        type="button"
        class="inif-button"
        disabled={none}
        onClick={() => {
          state.bulkExtra.value = true;
        }}
      >
        Extra…
      </button>
    </div>
  );
}

export function HitActions({ state }: { state: ExplorerState }) {
  const { session, editing, bulkExtra } = state;

  // A form that came back with the next search would take the focus from the find box.
  useLayoutEffect(
    () => () => {
      bulkExtra.value = false;
    },
    [bulkExtra],
  );

  if (!session.editsTokens.value) return null;
  if (!bulkExtra.value) return <TagAll state={state} />;
  return (
    <div class="inif-form inif-opens-up">
      <ExtraForm
        state={state}
        onSet={(draft) => onTicked(state, (subject) => void editing.setExtra(draft, subject))}
        onRemove={(key) => onTicked(state, (subject) => editing.removeExtra(key, subject))}
      />
      <IconButton icon="cross" label="Cancel" onClick={() => state.closeBar()} />
    </div>
  );
}
