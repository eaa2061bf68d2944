import type { ExplorerState } from "../state/explorer";
import type { Hits as Found } from "../state/protocol";
import { formatCount, plural } from "../state/text";
import { oneLine } from "../tokens/glyphs";
import { Choice, named } from "./Choice";
import { IconButton } from "./Icon";
import { KeyHint } from "./KeyHint";
import { InContext, WithinChoice } from "./matchParts";
import { rowForKey, VirtualList } from "./VirtualList";

function HitRow({ state, index }: { state: ExplorerState; index: number }) {
  const { hitList } = state;
  const row = hitList.rowAt(index);
  if (!row) return <div class="inif-match" />;
  const ticked = hitList.isTicked(row.sample, row.start);
  return (
    <div class="inif-match" data-ticked={ticked} aria-current={hitList.current.value === index}>
      {!state.session.exported && (
        <input
          type="checkbox"
          tabIndex={-1}
          aria-label={`Include match ${index + 1}`}
          checked={ticked}
          onChange={() => hitList.toggle(row)}
        />
      )}
      <button
        type="button"
        tabIndex={-1}
        onClick={() => {
          state.focus("tokens");
          void hitList.goTo(index);
        }}
      >
        <bdi class="inif-match-id">{oneLine(row.id)}</bdi>
        <span class="inif-number">{formatCount(row.start)}</span>
        <InContext before={row.before} match={row.match} after={row.after} />
      </button>
    </div>
  );
}

function Mistake({ hits: { query, meant, error } }: { hits: Found }) {
  const offset = error?.offset ?? null;
  const characters = [...(meant ?? query).text];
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
  const { session, search, hitList } = state;
  const { count, sampleCount } = hits;
  const { within, by } = search.query.value;
  const { spans = [], authors = [] } = session.catalog.value;
  const offersAuthors = by !== null || (authors.length > 1 && spans.includes(within ?? ""));
  const ticked = hitList.tickedCount.value;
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
            onChange={() => hitList.tickAll(ticked < count)}
          />
          {total}
        </label>
      )}
      <WithinChoice
        {...{ state, within }}
        onChange={(name) =>
          search.update({ within: name, by: spans.includes(name ?? "") ? by : null })
        }
      />
      {offersAuthors && (
        <Choice
          label="Labelled by"
          value={by}
          options={[
            [null, "by anyone"],
            ...named([...new Set(by === null ? authors : [...authors, by])], "by "),
          ]}
          onChange={(author) => search.update({ by: author })}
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
      <IconButton icon="up" label="Previous match" onClick={() => void hitList.step(-1)} />
      <IconButton icon="down" label="Next match" onClick={() => void hitList.step(1)} />
    </div>
  );
}

export function Hits({ state }: { state: ExplorerState }) {
  const { search, hitList } = state;
  const hits = search.hits.value;
  const current = hitList.current.value;
  if (!search.active.value)
    return (
      <p class="inif-empty">
        Press / and type to list matches in context.
        {state.guesses.offered.value &&
          " Or label a few examples, and press g on one for more like it."}
      </p>
    );
  if (hits?.error) return <Mistake hits={hits} />;
  // The list is laid out while Python searches, so that the matches need only be put in.
  const count = hits?.count ?? 0;
  return (
    <>
      {hits ? <Summary {...{ state, hits }} /> : <div class="inif-summary">Searching…</div>}
      {hits?.why && (
        <p class="inif-hint inif-why" role="status">
          <bdi>{hits.why}</bdi>
        </p>
      )}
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
            if (index !== null) void hitList.goTo(index);
            if (
              event.key === " " &&
              event.target === event.currentTarget &&
              !state.session.exported
            ) {
              event.preventDefault();
              if (state.selectionIsReady()) hitList.toggleCurrent();
            }
          },
        }}
      />
    </>
  );
}
