import { useMemo } from "preact/hooks";
import { Icon } from "../panels/Icon";
import type { ExplorerState } from "../state/explorer";
import type { Span, Tokens } from "../state/protocol";
import { at, bisect, type Pair, pairAt } from "../state/ranges";
import { isBy, isLabelBy } from "../state/spans";
import { textOf } from "../state/text";
import { oneLine } from "../tokens/glyphs";
import { TokenText } from "../tokens/TokenText";
import { authorOf, Chip } from "./Chip";
import { textOutside } from "./context";
import { Draft } from "./Draft";

interface Props {
  state: ExplorerState;
  tokens: Tokens;
  index: number;
  isCurrent: boolean;
}

const NEIGHBOURS = 10;

/** A word or a token means little without its neighbours in the message. */
function InContext({
  state: { session },
  tokens,
  unit,
}: Omit<Props, "index" | "isCurrent"> & { unit: Pair }) {
  const [start, end] = unit;
  const messages = session.messages.value;
  const message = messages[bisect(messages.length, (index) => at(messages, index).end > start)];
  const first = Math.max(start - NEIGHBOURS, message && message.start <= start ? message.start : 0);
  const last = Math.min(end + NEIGHBOURS, message?.end ?? tokens.length);
  const plain = (pair: Pair) =>
    textOutside(tokens, pair, session.template.value).replace(/\s+/g, " ");
  const text = textOf(tokens, unit);
  const shown = session.review.value?.unit === "word" ? text.trimStart() : text;
  return (
    <p class="inif-unit-text inif-in-context">
      <span>
        <bdi>{plain([first, start]) + (shown === text ? "" : " ")}</bdi>
      </span>
      <span>
        <TokenText text={shown} />
        <bdi>{plain([end, last])}</bdi>
      </span>
    </p>
  );
}

function Others({ state, own, others }: { state: ExplorerState; own: Span[]; others: Span[] }) {
  const names = (spans: Span[]) => JSON.stringify([...new Set(spans.map((it) => it.name))].sort());
  const authors = [...new Set(others.map(authorOf))];
  const agrees = (author: string) =>
    names(others.filter((it) => authorOf(it) === author)) === names(own);
  if (others.length === 0) return null;
  if (others.every((it) => !it.settles) && authors.every(agrees)) {
    return (
      <span class="inif-unit-others inif-agreed" title={authors.join(", ")}>
        <Icon name="check" />
        <bdi>{authors.length === 1 ? `${authors[0]} agrees` : `${authors.length} agree`}</bdi>
      </span>
    );
  }
  return (
    <ul class="inif-unit-others">
      {others.map((span) => (
        <li key={span.key} title={span.note}>
          <bdi>{authorOf(span)}</bdi>{" "}
          <b style={{ "--inif-color": state.labels.colorOfSpan(span.name) }}>
            {span.status ? "no label" : oneLine(span.name)}
          </b>
        </li>
      ))}
    </ul>
  );
}

export function UnitRow({ state, tokens, index, isCurrent }: Props) {
  const { session, labelling, editing } = state;
  const by = session.by.value;
  const unit = pairAt(labelling.progress.units.value, index);
  const spans = labelling.progress.byUnit.value.get(index) ?? [];
  const own = spans.filter((span) => isLabelBy(span, by));
  const open = spans.filter(
    (it) => it.status === "suggested" || (it.status && isBy(it, by) && !it.settles),
  );
  const chips = own.length > 0 ? own : open;
  const others = spans.filter((it) => it.settles || (!it.status && !isBy(it, by)));
  const noted = isCurrent ? own.find(({ key }) => key === labelling.noting.value) : undefined;
  const text = useMemo(() => textOf(tokens, unit).trim(), [tokens, ...unit]);
  return (
    // biome-ignore lint/a11y/noStaticElementInteractions lint/a11y/useKeyWithClickEvents: the list takes the keys.
    <div
      class="inif-unit"
      data-unit={index}
      aria-current={isCurrent}
      onClick={() => isCurrent || labelling.moveTo(index)}
    >
      <span class="inif-unit-labels">
        {chips.map((span) => (
          <Chip key={span.key} {...{ state, span }} />
        ))}
      </span>
      {session.review.value?.unit === "sentence" ? (
        <p class="inif-unit-text" dir="auto">
          {text}
        </p>
      ) : (
        <InContext {...{ state, tokens, unit }} />
      )}
      <Others {...{ state, own, others }} />
      {noted && (
        <Draft
          {...{ state, label: "Note", value: noted.note ?? "", takesFocus: true }}
          placeholder="Write a note, then press Enter"
          onCommit={(note) => editing.editSpan(noted, { note })}
          onLeave={() => {
            labelling.noting.value = null;
          }}
        />
      )}
      {own.map(
        (span) =>
          span.note &&
          span !== noted && (
            <p key={span.key} class="inif-unit-note" dir="auto">
              {span.note}
            </p>
          ),
      )}
    </div>
  );
}
