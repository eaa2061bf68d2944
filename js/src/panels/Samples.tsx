import { useState } from "preact/hooks";
import { SamplesDone, SampleTally } from "../review/controls";
import type { ExplorerState } from "../state/explorer";
import { at } from "../state/ranges";
import { formatCount, plural } from "../state/text";
import { oneLine } from "../tokens/glyphs";
import { Icon, IconButton, type IconName } from "./Icon";
import { SampleFilters } from "./SampleFilters";
import { editByKey, moveSample, openSettings } from "./SampleSettings";
import { rowForKey, VirtualList } from "./VirtualList";

const FEW = 12;

/** In the order of `Verdict`. */
const VERDICTS: [string, IconName][] = [
  ["unscored", "dash"],
  ["passed", "check"],
  ["failed", "cross"],
  ["error", "warning"],
];

export function Samples({ state }: { state: ExplorerState }) {
  const { samples, session, search } = state;
  const [filtering, setFiltering] = useState(false);
  const [drag, setDrag] = useState<{ from: number; to: number } | null>(null);
  const canEdit = samples.canEdit.value;
  const table = session.samples.value;
  const rows = samples.rows.value;
  const current = samples.current.value;
  const perSample = search.hits.value?.perSample;
  const inReview = state.labelling.isOn.value;
  const narrowed = rows.length < table.keys.length;
  // Beside a list of interventions, the room goes to the samples themselves.
  const isTight = state.whatIf?.hasList.value && !inReview;
  const hasFilter = !isTight || table.total > FEW || narrowed || filtering || samples.text.value;
  if (table.total < 2) return null;

  const drawRow = (index: number) => {
    const row = at(rows, index);
    const [verdict, icon] = at(VERDICTS, at(table.verdicts, row));
    const hits = perSample?.[row] ?? 0;
    const id = oneLine(at(table.ids, row));
    const isBranch = samples.originOf(row) >= 0;
    const edit = (event: Event) => {
      event.preventDefault();
      // Or JupyterLab would open its own menu.
      event.stopPropagation();
      samples.show(index);
      openSettings(state, index);
    };
    const drop = drag?.to === index ? samples.move(drag.from, index) : null;
    return (
      // biome-ignore lint/a11y/useFocusableInteractive lint/a11y/useKeyWithClickEvents: the list takes the focus and the keys.
      <div
        key={table.keys[row]}
        class="inif-sample"
        role="option"
        aria-selected={index === current}
        aria-posinset={index + 1}
        aria-setsize={rows.length}
        data-branch={isBranch}
        data-drop={drop?.side}
        {...(canEdit && {
          draggable: true,
          onDblClick: edit,
          onContextMenu: edit,
          onDragStart: () => setDrag({ from: index, to: index }),
          onDragEnd: () => setDrag(null),
          onDragOver: (event: DragEvent) => {
            if (!drag) return;
            event.preventDefault();
            if (drag.to !== index) setDrag({ ...drag, to: index });
          },
          onDrop: () => drag && moveSample(state, drag.from, index),
        })}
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
            <Icon name={isBranch && icon === "dash" ? "branch" : icon} />
          </span>
        )}
        <bdi
          class="inif-sample-id"
          title={canEdit ? `${id}\nDouble-click to rename, move or delete` : id}
        >
          {id}
        </bdi>
        {hits > 0 && <mark title={plural(hits, "match", "matches")}>{formatCount(hits)}</mark>}
        {!inReview && (
          <span class="inif-number" title="Tokens">
            {formatCount(at(table.lengths, row))}
          </span>
        )}
        {!isTight && <bdi class="inif-sample-preview">{oneLine(at(table.previews, row))}</bdi>}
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
      {hasFilter && (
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
      )}
      {filtering && <SampleFilters state={state} />}
      {rows.length === 0 ? (
        <p class="inif-empty">No sample passes the filters.</p>
      ) : (
        <VirtualList
          count={rows.length}
          rowHeight={isTight ? 26 : 42}
          current={current}
          identity={samples.order.value}
          row={drawRow}
          attributes={{
            class: "inif-list",
            role: "listbox",
            "aria-label": "Samples",
            tabIndex: 0,
            onKeyDown: (event) => {
              if (canEdit && editByKey(event, state)) return;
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
