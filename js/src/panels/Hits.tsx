import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Subject } from "../state/editing";
import type { ExplorerState } from "../state/explorer";
import type { Hits as Found } from "../state/protocol";
import { formatCount, plural } from "../state/text";
import { oneLine } from "../tokens/glyphs";
import { Choice } from "./Choice";
import { ExtraForm } from "./ExtraForm";
import { IconButton } from "./Icon";
import { KeyHint } from "./KeyHint";
import { NameBox } from "./NameBox";
import { rowForKey, VirtualList } from "./VirtualList";

/** What can be done to the ticked matches. It sits in the tab bar. */
export function HitActions({ state }: { state: ExplorerState }) {
  const { session, search, review, editing, labels } = state;
  const input = useRef<HTMLInputElement>(null);
  const [name, setName] = useState("");
  const [extra, setExtra] = useState(false);
  const ticked = review.tickedCount.value;
  const chosen = name.trim();

  useLayoutEffect(
    () =>
      state.offerFocus("tagAll", () => {
        input.current?.focus();
        input.current?.select();
      }),
    [state],
  );

  const closeForm = () => {
    state.focus("tokens");
    setExtra(false);
  };
  const onTicked = async (edit: (subject: Subject) => void) => {
    closeForm();
    // Keys can outrun the kernel, and the edit is meant for the query that is in the box.
    if (search.stale.value) await search.settled;
    const subject = review.subject();
    if (subject) edit(subject);
    else session.inform("No match is ticked.");
  };
  const tagAll = (tag: string) => void onTicked((subject) => editing.tag(tag, subject));

  if (!session.editable.value) return null;
  if (extra) {
    return (
      <div class="inif-form inif-opens-up">
        <ExtraForm
          state={state}
          onSet={(draft) => void onTicked((subject) => void editing.setExtra(draft, subject))}
          onRemove={(key) => void onTicked((subject) => editing.removeExtra(key, subject))}
        />
        <IconButton icon="cross" label="Cancel" onClick={closeForm} />
      </div>
    );
  }
  return (
    <div class="inif-form inif-opens-up">
      <NameBox
        label="Tag for all matches"
        placeholder="Tag all as…"
        names={labels.names.value}
        value={name}
        input={input}
        submitsPicks={false}
        onText={setName}
        onName={tagAll}
      />
      <button
        type="button"
        class="inif-button inif-primary"
        disabled={ticked === 0}
        onClick={() => (chosen ? tagAll(chosen) : input.current?.focus())}
      >
        Tag all{ticked < review.count.value && ` ${formatCount(ticked)} ticked`}
      </button>
      <button
        type="button"
        class="inif-button"
        disabled={ticked === 0 || !labels.names.value.includes(chosen)}
        onClick={() => void onTicked((subject) => editing.untag([chosen], subject))}
      >
        Untag
      </button>
      <button
        type="button"
        class="inif-button"
        disabled={ticked === 0}
        onClick={() => setExtra(true)}
      >
        Extra…
      </button>
    </div>
  );
}

function HitRow({ state, index }: { state: ExplorerState; index: number }) {
  const { review } = state;
  const row = review.rowAt(index);
  if (!row) return <div class="inif-match" />;
  const ticked = review.isTicked(row.sample, row.start);
  return (
    <div class="inif-match" data-ticked={ticked} aria-current={review.current.value === index}>
      {!state.session.exported && (
        <input
          type="checkbox"
          tabIndex={-1}
          aria-label={`Include match ${index + 1}`}
          checked={ticked}
          onChange={() => review.toggle(row)}
        />
      )}
      <button
        type="button"
        tabIndex={-1}
        onClick={() => {
          state.focus("tokens");
          void review.goTo(index);
        }}
      >
        <bdi class="inif-match-id">{oneLine(row.id)}</bdi>
        <span class="inif-number">{formatCount(row.start)}</span>
        <span class="inif-match-before">
          <bdi>{oneLine(row.before)}</bdi>
        </span>
        <span class="inif-match-after">
          <mark>{oneLine(row.match)}</mark>
          <bdi>{oneLine(row.after)}</bdi>
        </span>
      </button>
    </div>
  );
}

function Mistake({ hits: { query, error } }: { hits: Found }) {
  const offset = error?.offset ?? null;
  const characters = [...query.text];
  return (
    <div class="inif-mistake" role="alert">
      <p>{error?.message}</p>
      {offset !== null && (
        <code>
          {characters.slice(0, offset).join("")}
          <mark class="inif-pointed">{characters[offset] ?? " "}</mark>
          {characters.slice(offset + 1).join("")}
        </code>
      )}
    </div>
  );
}

function Summary({ state, hits }: { state: ExplorerState; hits: Found }) {
  const { session, search, review } = state;
  const { count, sampleCount } = hits;
  const { within } = search.query.value;
  const names = new Set([
    ...session.catalog.value.annotations,
    ...(within === null ? [] : [within]),
  ]);
  const ticked = review.tickedCount.value;
  const total =
    count === 0
      ? "No matches"
      : `${plural(count, "match", "matches")} in ${plural(sampleCount, "sample")}`;
  return (
    <div class="inif-summary">
      {session.exported ? (
        total
      ) : (
        <label>
          <input
            type="checkbox"
            aria-label="Include all matches"
            disabled={count === 0}
            checked={count > 0 && ticked === count}
            indeterminate={ticked > 0 && ticked < count}
            onChange={() => review.tickAll(ticked < count)}
          />
          {total}
        </label>
      )}
      {names.size > 0 && (
        <Choice
          label="Within"
          value={within}
          options={[
            [null, "anywhere"],
            ...[...names].map((name): [string, string] => [name, `within ${name}`]),
          ]}
          onChange={(name) => search.update({ within: name })}
        />
      )}
      <span class="inif-hints">
        <span class="inif-hints-wide">
          <KeyHint keys="n" does="next" />
          {!session.exported && (
            <>
              <KeyHint keys="x" does="untick" />
              <KeyHint keys="a" does="tag all" />
            </>
          )}
        </span>
      </span>
      <IconButton icon="up" label="Previous match" onClick={() => void review.step(-1)} />
      <IconButton icon="down" label="Next match" onClick={() => void review.step(1)} />
    </div>
  );
}

export function Hits({ state }: { state: ExplorerState }) {
  const { search, review } = state;
  const hits = search.hits.value;
  const current = review.current.value;
  if (!search.active.value)
    return <p class="inif-empty">Press / and type to list matches in context.</p>;
  if (hits?.error) return <Mistake hits={hits} />;
  // The list is laid out while Python searches, so that the matches need only be put in.
  const count = hits?.count ?? 0;
  return (
    <>
      {hits ? <Summary {...{ state, hits }} /> : <div class="inif-summary">Searching…</div>}
      <VirtualList
        count={count}
        rowHeight={24}
        current={current}
        identity={JSON.stringify(hits?.query)}
        row={(index) => <HitRow key={index} {...{ state, index }} />}
        attributes={{
          class: "inif-list",
          role: "group",
          "aria-label": "Matches",
          "aria-busy": search.stale.value,
          tabIndex: 0,
          onKeyDown: (event) => {
            const index = rowForKey(event, current ?? -1, count);
            if (index !== null) void review.goTo(index);
            if (
              event.key === " " &&
              event.target === event.currentTarget &&
              !state.session.exported
            ) {
              event.preventDefault();
              review.toggleCurrent();
            }
          },
        }}
      />
    </>
  );
}
