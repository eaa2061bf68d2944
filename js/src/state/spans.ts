/** What each edit does to a sample's spans, as in inif/editor/edits/span_plans.py. */
import type { Code, Command, EditSpan, SetLabel, Span } from "./protocol";
import { overlaps, type Ranges, subtract, toPairs } from "./ranges";

export interface Labeller {
  by: string | null;
  codebook: readonly Code[];
}

type Details = Omit<Span, "key">;

const recordOf = ({ name, by, ranges, settles }: Details) =>
  JSON.stringify([name, by ?? null, Array.from(ranges), settles ?? false]);

export const keyed = (span: Details): Span => ({ ...span, key: recordOf(span) });

export const touches = (span: Span, ranges: Ranges) =>
  toPairs(ranges).some((pair) => overlaps(span.ranges, ...pair));

export const isBy = (span: Span, by: string | null) => (span.by ?? null) === by;

/** Whether it counts as that author's own label. */
export const isLabelBy = (span: Span, by: string | null) =>
  isBy(span, by) && !span.status && !span.settles;

/** Without the suggestions that the author has accepted or rejected. */
export function undecided(spans: Span[], by: string | null): Span[] {
  if (spans.every(({ status }) => status !== "suggested")) return spans;
  const place = ({ name, ranges }: Span) => `${name} ${Array.from(ranges)}`;
  const decided = new Set(
    spans.filter((it) => isBy(it, by) && it.status !== "suggested").map(place),
  );
  return spans.filter((it) => it.status !== "suggested" || !decided.has(place(it)));
}

/** A span that reaches into other units keeps them. */
function without(spans: Span[], ranges: Ranges, givesWay: (span: Span) => boolean): Span[] {
  return spans.flatMap((span) => {
    if (!givesWay(span) || !touches(span, ranges)) return span;
    const rest = subtract(span.ranges, ranges);
    return rest.length > 0 ? keyed({ ...span, ranges: rest }) : [];
  });
}

/** Spans that are the same record are told apart by their order. */
function numbered(spans: Span[], record: string): Span[] {
  let count = 0;
  return spans.map((it) =>
    it.key.startsWith(record) ? { ...it, key: record + (count++ || "") } : it,
  );
}

function newSpan(name: string, ranges: Ranges, by: string | null) {
  const at = `${new Date().toISOString().slice(0, 19)}Z`;
  return keyed({ name, ranges, ...(by !== null && { by, at }) });
}

function labelled(spans: Span[], label: SetLabel, ranges: Ranges, who: Labeller): Span[] {
  const { name } = label;
  const rejects = label.status === "rejected";
  const groupOf = (name: string) => who.codebook.find((code) => code.name === name)?.group;
  const group = rejects ? null : groupOf(name);
  const made = {
    ...newSpan(name, ranges, who.by),
    ...(rejects && { status: "rejected" as const }),
  };
  const givesWay = (span: Span) =>
    span.key !== made.key &&
    isLabelBy(span, who.by) &&
    (span.name === name || (!!group && groupOf(span.name) === group));
  const note = spans
    .filter((it) => it.note && givesWay(it) && subtract(it.ranges, ranges).length === 0)
    .map((it) => it.note)
    .join("\n");
  const noted = note ? { ...made, note } : made;
  const kept = without(spans, ranges, givesWay);
  if (kept.every(({ key }) => key !== made.key)) return [...kept, noted];
  return kept.map((span) => {
    const { status, ...details } = span;
    return span.key === made.key && status !== made.status ? { ...details, ...noted } : span;
  });
}

function edited(span: Span, { name, target, note, metadata }: EditSpan, ranges: Ranges): Span {
  const next = {
    ...span,
    name: name ?? span.name,
    ranges: target && ranges.length > 0 ? ranges : span.ranges,
    note: note?.trim() ?? span.note ?? "",
    metadata: metadata ?? span.metadata ?? "",
  };
  return recordOf(next) === recordOf(span) ? next : keyed(next);
}

/** `ranges` are the shown tokens that the command covers. */
export function spansWith(spans: Span[], command: Command, ranges: Ranges, who: Labeller): Span[] {
  if (command.kind === "edit_span")
    return spans.map((it) => (it.key === command.key ? edited(it, command, ranges) : it));
  if (command.kind === "delete_span") {
    const gone = spans.find(({ key }) => key === command.key);
    return gone
      ? numbered(
          spans.filter((it) => it !== gone),
          recordOf(gone),
        )
      : spans;
  }
  if (ranges.length === 0) return spans;
  if (command.kind === "label") return labelled(spans, command, ranges, who);
  if (command.kind === "unlabel") return without(spans, ranges, (it) => isLabelBy(it, who.by));
  if (command.kind !== "add_span") return spans;
  const made = newSpan(command.name, ranges, who.by);
  const isKnown = who.by !== null && spans.some(({ key }) => key === made.key);
  return isKnown ? spans : numbered([...spans, made], made.key);
}
