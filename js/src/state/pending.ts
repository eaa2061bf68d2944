/** Draws unconfirmed commands over Python's last word, so a refused one simply disappears. */
import type { Pending } from "./host";
import type { Annotations, Command, Extra, Heat, History, Tag, Tokens, View } from "./protocol";
import { overlaps, type Ranges, subtract, union } from "./ranges";
import { type Labeller, spansWith } from "./spans";

const LEAVE_DOCUMENT = new Set<Command["kind"]>([
  "show",
  "select",
  "color",
  "hide",
  "search",
  "tick",
  "save",
  "keep_restored",
  "settle_journal",
]);

export const isEdit = ({ command }: Pending) => !LEAVE_DOCUMENT.has(command.kind);

export function viewWith(view: View, pending: readonly Pending[], tokens: Tokens | null): View {
  const next = { ...view };
  for (const { command } of pending) {
    if (command.kind === "show") {
      next.sample = command.sample;
      next.selection = command.ranges;
      next.cursor = command.ranges[0]?.[0] ?? null;
    } else if (command.kind === "select" && command.target.stamp === tokens?.stamp) {
      next.selection = command.target.ranges;
      next.cursor = command.cursor;
    } else if (command.kind === "color") {
      next.colorBy = command.key;
      next.sharedScale = command.shared ?? next.sharedScale;
    } else if (command.kind === "tick") next.ticks = command.ticks;
    else if (command.kind === "hide") next.hidden = command.names;
    else if (command.kind === "search") next.query = command.query;
  }
  return next;
}

/** The edits that an undo and a redo would name, once the pending ones have been made. */
export function nextInHistory(history: History, edits: readonly Pending[]) {
  const done = history.done.map(({ id }) => id);
  let undone = history.undone.map(({ id }) => id);
  for (const { command, id } of edits) {
    if (command.kind === "undo") {
      if (done.at(-1) === command.edit) undone.unshift(...done.splice(-1));
    } else if (command.kind === "redo") {
      if (undone[0] === command.edit) done.push(...undone.splice(0, 1));
    } else {
      done.push(id ?? "");
      undone = [];
    }
  }
  return { undo: done.at(-1) ?? null, redo: undone[0] ?? null };
}

/** The shown tokens that an edit covers. */
export const rangesOf = ({ place }: Pending, tokens: Tokens): Ranges =>
  place?.stamp === tokens.stamp ? place.ranges.flat() : [];

function withRanges(tags: Tag[], name: string, change: (ranges: Ranges) => Ranges): Tag[] {
  const known = tags.some((tag) => tag.name === name);
  return (known ? tags : [...tags, { name, ranges: [], metadata: "{}" }])
    .map((tag) => (tag.name === name ? { ...tag, ranges: change(tag.ranges) } : tag))
    .filter((tag) => tag.ranges.length > 0);
}

export function annotationsWith(
  annotations: Annotations,
  edits: readonly Pending[],
  tokens: Tokens,
  who: Labeller = { by: null, codebook: [] },
): Annotations {
  if (edits.length === 0) return annotations;
  let { tags, spans } = annotations;
  for (const edit of edits) {
    const { command } = edit;
    if ("sample" in command && (command.sample ?? tokens.sample) !== tokens.sample) continue;
    const ranges = rangesOf(edit, tokens);
    if (command.kind === "tag") {
      tags = withRanges(tags, command.name, (old) => union(old, ranges));
    } else if (command.kind === "untag") {
      for (const name of command.names)
        tags = withRanges(tags, name, (old) => subtract(old, ranges));
    } else if (command.kind === "delete_tag" || command.kind === "rename_tag") {
      const moved = tags.find((tag) => tag.name === command.name)?.ranges ?? [];
      tags = tags.filter((tag) => tag.name !== command.name);
      if ("to" in command) tags = withRanges(tags, command.to, (old) => union(old, moved));
    } else spans = spansWith(spans, command, ranges, who);
  }
  return { ...annotations, tags, spans };
}

export function heatWith(heat: Heat, edits: readonly Pending[], tokens: Tokens): Heat {
  let { values } = heat;
  for (const edit of edits) {
    const { command } = edit;
    if (command.kind !== "set_extra" && command.kind !== "remove_extra") continue;
    if (command.key !== heat.key) continue;
    let value = Number.NaN;
    if (command.kind === "set_extra") {
      const category = heat.categories?.indexOf(command.text);
      if (category === undefined) value = Number(command.text);
      else if (category >= 0) value = category;
    }
    if (values === heat.values) values = values.slice();
    for (const [start, end] of edit.place?.stamp === tokens.stamp ? edit.place.ranges : []) {
      values.fill(value, start, end);
    }
  }
  return values === heat.values ? heat : { ...heat, values };
}

export function extrasWith(
  extras: Extra[],
  edits: readonly Pending[],
  tokens: Tokens,
  position: number,
): Extra[] {
  const byKey = new Map(extras.map((extra) => [extra.key, extra]));
  for (const edit of edits) {
    const { command } = edit;
    if (!overlaps(rangesOf(edit, tokens), position, position + 1)) continue;
    if (command.kind === "remove_extra") byKey.delete(command.key);
    if (command.kind === "set_extra") {
      const { key, type, text } = command;
      byKey.set(key, { key, type, text, summary: text, truncated: false });
    }
  }
  return [...byKey.values()];
}
