/** What lies between two units: the headings of messages, and text that is not under review. */
import type { Message, Tokens } from "../state/protocol";
import { at, bisect, type Pair, type Ranges, subtract, toPairs, touching } from "../state/ranges";
import { textOf } from "../state/text";

export interface Context {
  role: string;
  part: string;
  text: string;
}

const MAX_TOKENS = 2000;

export function textOutside(tokens: Tokens, [start, end]: Pair, template: Ranges): string {
  const pieces = start < end ? subtract([start, end], touching(template, start, end).flat()) : [];
  return toPairs(pieces)
    .map((piece) => textOf(tokens, piece))
    .join("");
}

export function contextOf(
  tokens: Tokens,
  messages: readonly Message[],
  template: Ranges,
  [start, end]: Pair,
): Context[] {
  const headings = new Map<number, Partial<Context>>();
  const mark = (position: number, heading: Partial<Context>) => {
    if (start <= position && position <= end)
      headings.set(position, { ...headings.get(position), ...heading });
  };
  mark(start, {});
  const first = bisect(messages.length, (index) => at(messages, index).end >= start);
  for (const message of messages.slice(first, first + MAX_TOKENS)) {
    if (message.start > end) break;
    mark(message.start, { role: message.label });
    for (const fold of message.folds) if (fold.end < message.end) mark(fold.end, { part: "reply" });
    for (const fold of message.folds) mark(fold.start, { part: fold.label });
  }
  const cuts = [...headings.keys()].sort((a, b) => a - b);
  const blocks: Context[] = [];
  for (const [index, from] of cuts.entries()) {
    const to = Math.min(cuts[index + 1] ?? end, tokens.codes.length);
    const last = Math.min(to, from + MAX_TOKENS);
    const text = textOutside(tokens, [from, last], template).trim() + (last < to ? " …" : "");
    const { role = "", part = "" } = headings.get(from) ?? {};
    // A heading with nothing under it joins the next.
    const bare = !role && blocks.at(-1)?.text === "" ? blocks.pop() : undefined;
    if (role || part || text || bare)
      blocks.push({ role: role || (bare?.role ?? ""), part: part || (bare?.part ?? ""), text });
  }
  return blocks.filter(({ role, text }) => role || text || end < tokens.length);
}
