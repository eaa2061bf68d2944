import { useState } from "preact/hooks";
import { SamplesDone, SampleTally } from "../review/controls";
import type { ExplorerState } from "../state/explorer";
import type { Verdict } from "../state/protocol";
import { at } from "../state/ranges";
import type { Order, TagFilter } from "../state/samples";
import { formatCount, plural } from "../state/text";
import { oneLine } from "../tokens/glyphs";
import { Choice } from "./Choice";
import { Icon, IconButton, type IconName } from "./Icon";
import { rowForKey, VirtualList } from "./VirtualList";

/** In the order of `Verdict`. */
const VERDICTS: [string, IconName][] = [
  ["unscored", "dash"],
  ["passed", "check"],
  ["failed", "cross"],
  ["error", "warning"],
];

function Filters({ state: { samples, labels } }: { state: ExplorerState }) {
  const tagOptions = (present: boolean, word: string) =>
    labels.names.value.map((name): [TagFilter, string] => [{ name, present }, `${word} ${name}`]);
  const score = samples.score.value;
  const scores = new Set(
    [...samples.scoreGroups.value.map(({ label }) => label), score ?? []].flat(),
  );
  return (
    <div class="inif-filters">
      <Choice<keyof typeof Verdict | { score: string } | null>
        label="Filter by score"
        value={score === null ? samples.verdict.value : { score }}
        options={[
          [null, "Any score"],
          ["pass", "Passed"],
          ["fail", "Failed"],
          ["error", "With an error"],
          ["none", "No verdict"],
          ...[...scores].map((score): [{ score: string }, string] => [{ score }, score]),
        ]}
        onChange={(chosen) => {
          samples.verdict.value = typeof chosen === "string" ? chosen : null;
          samples.score.value = typeof chosen === "string" ? null : (chosen?.score ?? null);
        }}
      />
      <Choice<TagFilter | "hits" | null>
        label="Filter by tag"
        value={samples.tag.value}
        options={[
          [null, "Any tags"],
          ["hits", "With search matches"],
          ...tagOptions(true, "With"),
          ...tagOptions(false, "Without"),
        ]}
        onChange={(tag) => {
          samples.tag.value = tag;
        }}
      />
      <Choice<Order>
        label="Sort"
        value={samples.order.value}
        options={[
          ["document", "Document order"],
          ["id", "By id"],
          ["longest", "Longest first"],
          ["shortest", "Shortest first"],
          ["lowest", "Lowest score first"],
          ["highest", "Highest score first"],
          ["hits", "Most matches first"],
        ]}
        onChange={(order) => {
          samples.order.value = order;
        }}
      />
    </div>
  );
}

export function Samples({ state }: { state: ExplorerState }) {
  const { samples, session, search } = state;
  const [filtering, setFiltering] = useState(false);
  const table = session.samples.value;
  const rows = samples.rows.value;
  const current = samples.current.value;
  const perSample = search.hits.value?.perSample;
  const inReview = state.labelling.isOn.value;
  const narrowed = rows.length < table.keys.length;
  if (table.total < 2) return null;

  const drawRow = (index: number) => {
    const row = at(rows, index);
    const [verdict, icon] = at(VERDICTS, at(table.verdicts, row));
    const hits = perSample?.[row] ?? 0;
    const id = oneLine(at(table.ids, row));
    return (
      // biome-ignore lint/a11y/useFocusableInteractive lint/a11y/useKeyWithClickEvents: the list takes the focus and the keys.
      <div
        key={table.keys[row]}
        class="inif-sample"
        role="option"
        aria-selected={index === current}
        aria-posinset={index + 1}
        aria-setsize={rows.length}
        onClick={({ currentTarget }) => {
          samples.show(index);
          // In a narrow widget the list lies over the text that has just been asked for.
          const panel = currentTarget.closest(".inif-sidebar");
          if (panel && getComputedStyle(panel).position === "absolute") {
            state.panel.value = null;
            state.focus("tokens");
          }
        }}
      >
        {inReview ? (
          <SampleTally {...{ state, index }} sample={at(table.keys, row)} />
        ) : (
          <span class={`inif-${verdict}`} role="img" aria-label={verdict} title={verdict}>
            <Icon name={icon} />
          </span>
        )}
        <bdi class="inif-sample-id" title={id}>
          {id}
        </bdi>
        {hits > 0 && <mark title={plural(hits, "match", "matches")}>{formatCount(hits)}</mark>}
        {!inReview && (
          <span class="inif-number" title="Tokens">
            {formatCount(at(table.lengths, row))}
          </span>
        )}
        <bdi class="inif-sample-preview">{oneLine(at(table.previews, row))}</bdi>
      </div>
    );
  };

  return (
    <div class="inif-samples">
      <div class="inif-heading">
        Samples
        <span>
          {narrowed && `${formatCount(rows.length)} of `}
          {formatCount(table.total)}
        </span>
      </div>
      {inReview && <SamplesDone state={state} />}
      <div class="inif-form">
        <input
          class="inif-input"
          aria-label="Filter samples"
          placeholder="Filter…"
          spellcheck={false}
          value={samples.text.value}
          onInput={(event) => void samples.filterByText(event.currentTarget.value)}
        />
        <IconButton
          icon="filter"
          label="Filter and sort"
          pressed={filtering}
          onClick={() => setFiltering(!filtering)}
        />
      </div>
      {filtering && <Filters state={state} />}
      {rows.length === 0 ? (
        <p class="inif-empty">No sample passes the filters.</p>
      ) : (
        <VirtualList
          count={rows.length}
          rowHeight={42}
          current={current}
          identity={samples.order.value}
          row={drawRow}
          attributes={{
            class: "inif-list",
            role: "listbox",
            "aria-label": "Samples",
            tabIndex: 0,
            onKeyDown: (event) => {
              const index = rowForKey(event, current, rows.length);
              if (index !== null) samples.show(index);
              if (event.key === "Enter" && !event.shiftKey) state.focus("tokens");
            },
          }}
        />
      )}
    </div>
  );
}
