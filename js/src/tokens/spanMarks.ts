import type { Span } from "../state/protocol";
import type { Stretch } from "./lanes";

const MAX_NAMED = 2;

/** Authors who agree share one line. They are named once a sample has more than one. */
export function spanMarks(spans: readonly Span[], colorOf: (name: string) => string): Stretch[] {
  const groups = new Map<string, [Span, ...Span[]]>();
  for (const span of spans) {
    const key = JSON.stringify([span.name, span.status, span.settles, String(span.ranges)]);
    groups.set(key, [span, ...(groups.get(key) ?? [])]);
  }
  const namesAuthors = new Set(spans.map(({ by }) => by)).size > 1;
  return Array.from(groups.values(), (group): Stretch => {
    const [{ name, ranges, status, settles }] = group;
    const authors = namesAuthors ? [...new Set(group.flatMap(({ by }) => by ?? []))].sort() : [];
    const who = authors.length > MAX_NAMED ? `${authors.length} authors` : authors.join(", ");
    const detail = [settles ? "settled" : status, who].filter(Boolean).join(" · ");
    const color = status === "rejected" ? "var(--inif-faint)" : colorOf(name);
    return { kind: "span", name, ranges, color, detail, status };
  });
}
