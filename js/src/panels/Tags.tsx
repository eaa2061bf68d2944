import { useState } from "preact/hooks";
import { GuessButton } from "../labelling/GuessButton";
import type { ExplorerState } from "../state/explorer";
import type { Label } from "../state/labels";
import type { Span } from "../state/protocol";
import { sizeOf, toPairs } from "../state/ranges";
import { formatCount, plural } from "../state/text";
import { oneLine } from "../tokens/glyphs";
import { IconButton } from "./Icon";

function TagRow({ state, label: { name, digit } }: { state: ExplorerState; label: Label }) {
  const { session, labels, editing } = state;
  const shown = oneLine(name);
  const hidden = session.hidden.value.includes(name);
  const here = labels.countHere(name);
  const total = session.catalog.value.tags.find((tag) => tag.name === name)?.count ?? here;
  const readOnly = session.options.value.readOnly || session.exported || labels.isProtected(name);
  const selectAll = () => {
    const ranges = toPairs(
      session.annotations.value.tags.find((tag) => tag.name === name)?.ranges ?? [],
    );
    const sample = session.tokens.value?.sample;
    if (sample !== undefined) void session.dispatch({ kind: "show", sample, ranges });
  };
  return (
    <li class="inif-mark" data-hidden={hidden} style={{ "--inif-color": labels.colorOf(name) }}>
      <button
        type="button"
        class="inif-mark-name"
        aria-pressed={readOnly ? undefined : labels.armed.value === name}
        title={
          readOnly ? "Select this tag's tokens" : "Tag the selection or, with none, arm this label"
        }
        onClick={() => {
          if (readOnly) selectAll();
          else editing.useLabel(name);
          state.closeBar();
        }}
      >
        {!readOnly && <kbd data-blank={digit === null}>{digit}</kbd>}
        <span class="inif-swatch" />
        <bdi>{shown}</bdi>
      </button>
      <span class="inif-number" title={`${formatCount(here)} here, ${formatCount(total)} in all`}>
        {formatCount(here)}
      </span>
      <span class="inif-row-actions">
        <GuessButton {...{ state, name }} />
        <IconButton
          icon={hidden ? "hidden" : "eye"}
          label={`${hidden ? "Show" : "Hide"} ${shown}`}
          onClick={() => labels.setHidden(name, !hidden)}
        />
        {session.editable.value && !readOnly && total > 0 && (
          <IconButton
            icon="more"
            label={`Edit ${shown}`}
            onClick={() => {
              state.dialog.value = { kind: "tag", name };
            }}
          />
        )}
      </span>
    </li>
  );
}

function SpanRow({ state, span }: { state: ExplorerState; span: Span }) {
  const { session, editing, labels } = state;
  const { name, ranges, by, status } = span;
  const sample = session.tokens.value?.sample;
  const pairs = toPairs(ranges);
  return (
    <li class="inif-mark" data-status={status} style={{ "--inif-color": labels.colorOfSpan(name) }}>
      <button
        type="button"
        class="inif-mark-name"
        title="Select this span"
        onClick={() => {
          if (sample !== undefined) void session.dispatch({ kind: "show", sample, ranges: pairs });
          state.closeBar();
        }}
      >
        <span class="inif-swatch inif-swatch-span" />
        <bdi>
          {oneLine(name)}
          {status === "suggested" && "?"}
          {by !== undefined && <small> {oneLine(by)}</small>}
        </bdi>
      </button>
      <span class="inif-number" title={plural(sizeOf(pairs), "token")}>
        {formatCount(sizeOf(pairs))}
      </span>
      {session.editable.value && (
        <span class="inif-row-actions">
          <GuessButton {...{ state, name }} />
          <IconButton
            icon="cross"
            label={`Delete span ${oneLine(name)}`}
            onClick={() => {
              state.focus("tokens");
              editing.deleteSpan(span);
            }}
          />
        </span>
      )}
    </li>
  );
}

/** More than this would swell the page; other tags are found by name, and other spans by selecting. */
const MAX_LISTED = 60;

export function Tags({ state }: { state: ExplorerState }) {
  const { labels, session } = state;
  const all = labels.all.value;
  const { spans } = session.annotations.value;
  const [filter, setFilter] = useState("");
  const isLong = all.length > MAX_LISTED;
  const here = new Set(session.annotations.value.tags.map(({ name }) => name));
  const isWanted = ({ name, digit }: Label) =>
    filter ? name.toLowerCase().includes(filter.toLowerCase()) : digit !== null || here.has(name);
  const tags = isLong ? all.filter(isWanted).slice(0, MAX_LISTED) : all;
  const near = spans.length > MAX_LISTED ? state.editing.selectedSpans.value : spans;
  // Above a graph there is little height, and the list of samples needs it more than a hint does.
  const isCramped = state.tab.value === "graph" && session.samples.value.total > 1;
  if (isCramped && all.length + spans.length === 0) return null;
  return (
    <div class="inif-marks">
      <div class="inif-heading">
        Tags
        {tags.length < all.length && (
          <span>
            {formatCount(tags.length)} of {formatCount(all.length)}
          </span>
        )}
      </div>
      {isLong && (
        <div class="inif-form">
          <input
            class="inif-input"
            aria-label="Filter tags"
            placeholder="Filter…"
            spellcheck={false}
            value={filter}
            onInput={(event) => setFilter(event.currentTarget.value)}
          />
        </div>
      )}
      {all.length === 0 && (
        <p class="inif-hint">
          {session.options.value.readOnly || session.exported
            ? "None."
            : "None yet. Select tokens and press t."}
        </p>
      )}
      <ul aria-label="Tags">
        {tags.map((label) => (
          <TagRow key={label.name} {...{ state, label }} />
        ))}
      </ul>
      {spans.length > 0 && (
        <>
          <div class="inif-heading">
            Spans<span>{formatCount(spans.length)}</span>
          </div>
          {near.length < spans.length && (
            <p class="inif-hint">Select tokens to list their spans.</p>
          )}
          <ul aria-label="Spans">
            {near.slice(0, MAX_LISTED).map((span, index) => (
              <SpanRow key={`${span.key}:${index}`} {...{ state, span }} />
            ))}
          </ul>
        </>
      )}
    </div>
  );
}
