import { useState } from "preact/hooks";
import { GuessButton } from "../labelling/GuessButton";
import { Button } from "../panels/Button";
import { IconButton } from "../panels/Icon";
import type { ExplorerState } from "../state/explorer";
import type { Span } from "../state/protocol";
import { at, type Pair, type Ranges, subtract, toPairs, union } from "../state/ranges";
import { isBy, isLabelBy, touches } from "../state/spans";
import { formatCount } from "../state/text";
import { oneLine } from "../tokens/glyphs";
import { authorOf, Chip } from "./Chip";
import { Draft } from "./Draft";

interface Props {
  state: ExplorerState;
  span: Span;
}

const MAX_CARDS = 12;

function when(at: string): string {
  const time = new Date(at);
  if (Number.isNaN(time.getTime())) return oneLine(at);
  return time.toDateString() === new Date().toDateString()
    ? time.toLocaleTimeString([], { hour: "numeric", minute: "2-digit" })
    : time.toLocaleDateString([], { dateStyle: "medium" });
}

/** A span with gaps keeps those that lie between its new edges. */
function withEdges(ranges: Ranges, [start, end]: Pair): Pair[] {
  const gaps = Array.from(ranges).slice(1, -1);
  return toPairs(subtract(union([start, end], []), gaps));
}

function Fields({ state, span }: Props) {
  const { session, editing, selection, labelling } = state;
  const edges: Pair = [at(span.ranges, 0), at(span.ranges, span.ranges.length - 1)];
  const move = (pairs: Pair[]) => {
    const done = editing.editSpan(span, { target: session.placeOf(pairs) });
    if (
      !labelling.showsRows.value &&
      !touches({ ...span, ranges: pairs.flat() }, selection.ranges.value)
    )
      selection.set(pairs);
    return done;
  };
  const setEdge = (side: 0 | 1) => async (text: string) => {
    const edge = /^\s*\d+\s*$/.test(text) ? Number(text) : Number.NaN;
    const [start, end] = side === 0 ? [edge, edges[1]] : [edges[0], edge];
    const length = session.tokens.value?.length ?? 0;
    if (start < end && end <= length) return move(withEdges(span.ranges, [start, end]));
    session.report(`Edges are positions from 0 to ${length}, with the start before the end.`);
    return false;
  };
  const isSelected = String(selection.ranges.value) === String(span.ranges);
  return (
    <div class="inif-span-fields">
      <span>Name</span>
      <Draft
        {...{ state, label: "Span name", value: span.name }}
        onCommit={(name) => editing.editSpan(span, { name: name.trim() || " " })}
      />
      <span title="The end is the position after the last token">Tokens</span>
      <span class="inif-form">
        <Draft {...{ state, label: "Span start", value: `${edges[0]}` }} onCommit={setEdge(0)} />
        to
        <Draft {...{ state, label: "Span end", value: `${edges[1]}` }} onCommit={setEdge(1)} />
      </span>
      <span>More</span>
      <Draft
        {...{ state, label: "Span metadata", value: span.metadata ?? "" }}
        placeholder={'{"sure": true}'}
        onCommit={(metadata) => editing.editSpan(span, { metadata })}
      />
      <span class="inif-form">
        {!isSelected && selection.place.value && (
          <Button title="Give it the selected tokens" onClick={() => move(selection.pairs.value)}>
            Fit selection
          </Button>
        )}
        <Button
          onClick={() => {
            state.focus("tokens");
            editing.deleteSpan(span);
          }}
        >
          Delete
        </Button>
      </span>
    </div>
  );
}

function Card({ state, span }: Props) {
  const { session, editing, labelling } = state;
  const [isOpen, setOpen] = useState(false);
  const editable = session.editable.value;
  const isOwn = isBy(span, session.by.value);
  const decide = (status: "labelled" | "rejected") => () => {
    state.focus("tokens");
    labelling.decide(span, status);
  };
  return (
    <li class="inif-span-card" data-span={span.name}>
      <div class="inif-span-title">
        <Chip {...{ state, span }} />
        <GuessButton state={state} name={span.name} />
        {editable && (
          <IconButton
            icon="more"
            label={`Edit span ${oneLine(span.name)}`}
            pressed={isOpen}
            onClick={() => setOpen(!isOpen)}
          />
        )}
      </div>
      <bdi class="inif-hint" title={span.at}>
        {[authorOf(span), span.status, span.at && when(span.at)].filter(Boolean).join(" · ")}
      </bdi>
      {editable && (isOpen || isOwn) ? (
        <Draft
          {...{ state, label: "Span note", value: span.note ?? "", placeholder: "Add a note…" }}
          onCommit={(note) => editing.editSpan(span, { note })}
        />
      ) : (
        span.note && <p dir="auto">{span.note}</p>
      )}
      {editable && isOpen ? (
        <Fields {...{ state, span }} />
      ) : (
        span.metadata && <code dir="auto">{oneLine(span.metadata.slice(1, -1))}</code>
      )}
      {editable && span.status && !span.settles && (
        <span class="inif-form">
          <Button onClick={decide("labelled")}>Accept</Button>
          {span.status === "suggested" && <Button onClick={decide("rejected")}>Reject</Button>}
        </span>
      )}
    </li>
  );
}

/** The spans on the current unit or the selection, with the author's own first. */
export function SpanCards({ state }: { state: ExplorerState }) {
  const { session, labelling } = state;
  const rank = (span: Span) => Number(!isLabelBy(span, session.by.value));
  const spans = [...labelling.spansHere.value].sort((a, b) => rank(a) - rank(b));
  const inRows = labelling.showsRows.value;
  const [start, end] = (inRows && labelling.place.value?.ranges[0]) || [];
  // An edit changes a span's own key, and its card must stay open through that.
  const here = JSON.stringify(labelling.place.value);
  if (spans.length === 0 && !inRows) return null;
  return (
    <div class="inif-section">
      <div class="inif-heading">
        {inRows ? "Labels" : "Spans"}
        {start !== undefined && <span>{`Tokens [${start}, ${end})`}</span>}
        {!inRows && spans.length > MAX_CARDS && (
          <span>{`${MAX_CARDS} of ${formatCount(spans.length)}`}</span>
        )}
      </div>
      {spans.length === 0 && (
        <p class="inif-hint">{session.isBlind.value ? "None of yours here." : "None here."}</p>
      )}
      <ul aria-label="Labels here">
        {spans.slice(0, MAX_CARDS).map((span, index) => (
          <Card key={`${here} ${index} ${span.by}`} {...{ state, span }} />
        ))}
      </ul>
    </div>
  );
}
