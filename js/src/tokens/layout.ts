/** Breaks a whole sample into rows without touching the DOM. */
import type { Fold, Message } from "../state/protocol";
import { at, bisect, clamp } from "../state/ranges";
import { continuesCharacter, textAt } from "../state/text";
import type { Typeset } from "./typeset";

export interface Row {
  kind: "text" | "message" | "fold";
  /** A heading holds no tokens, apart from those folded into it. */
  start: number;
  end: number;
  message: Message | null;
  fold: Fold | null;
  indent: number;
  rtl: boolean;
  /** A blank line follows. */
  gap: boolean;
}

const FOLD_INSET = 12;
const MAX_ROW_TOKENS = 64;

/** Bounds the elements on screen when tokens are single characters: more rows must be shorter ones. */
export const rowTokensFor = (widgetHeight: number) =>
  clamp(Math.floor(32_000 / (widgetHeight - 120)), 12, MAX_ROW_TOKENS);

export class Layout {
  readonly rows: Row[] = [];
  private readonly length: number;

  constructor(
    readonly typeset: Typeset,
    messages: readonly Message[],
    readonly width: number,
    folded: ReadonlySet<number>,
    private readonly rowTokens = MAX_ROW_TOKENS,
  ) {
    this.length = typeset.tokens.codes.length;
    let position = 0;
    for (const [index, message] of messages.entries()) {
      if (message.start >= this.length && message.end > this.length) break;
      this.addText(position, message.start, null, null);
      position = Math.max(position, message.start);
      this.addRow("message", position, position, message, null);
      for (const fold of message.folds) {
        if (fold.start >= this.length) break;
        this.addText(position, fold.start, message, null);
        const closed = folded.has(fold.start);
        this.addRow("fold", fold.start, closed ? fold.end : fold.start, message, fold);
        if (!closed) this.addText(fold.start, fold.end, message, fold);
        position = fold.end;
      }
      const end = message.end + Number(this.lendsNewline(messages[index + 1], message.end));
      this.addText(position, end, message, null);
      position = Math.max(position, end);
    }
    this.addText(position, this.length, null, null);
  }

  /** The row that holds a token. */
  rowOf(position: number): number {
    const index = bisect(this.rows.length, (row) => at(this.rows, row).end > position);
    return Math.min(index, this.rows.length - 1);
  }

  /** The token `lines` rows of text below (or above) this one, at the same distance from the edge. */
  positionBelow(position: number, lines: number): number {
    const from = this.rowOf(position);
    let target = from;
    let left = Math.abs(lines);
    for (
      let index = from + Math.sign(lines);
      left > 0 && this.rows[index];
      index += Math.sign(lines)
    ) {
      if (at(this.rows, index).kind !== "text") continue;
      target = index;
      left--;
    }
    if (target === from) return position;
    const origin = at(this.rows, from);
    const row = at(this.rows, target);
    const x =
      origin.kind === "text" ? at(this.typeset.edgesOf(origin), position - origin.start) : 0;
    const edges = this.typeset.edgesOf(row);
    const middle = x + this.typeset.metrics.cell;
    return row.start + bisect(row.end - row.start - 1, (index) => at(edges, index + 1) > middle);
  }

  /** The newline after a turn belongs to the next message, but reads as this line's end. */
  private lendsNewline(next: Message | undefined, position: number): boolean {
    if (next?.start !== position || next.folds[0]?.start === position) return false;
    const { typeset } = this;
    return (
      textAt(typeset.tokens, position) === "\n" &&
      position > 0 &&
      typeset.glyphAt(position - 1).newlines === 0
    );
  }

  private addRow(
    kind: Row["kind"],
    start: number,
    end: number,
    message: Message | null,
    fold: Fold | null,
  ): Row {
    const row = { kind, start, end, message, fold, indent: 0, rtl: false, gap: false };
    this.rows.push(row);
    return row;
  }

  private addText(from: number, to: number, message: Message | null, fold: Fold | null): void {
    const { breaks, tokens, metrics } = this.typeset;
    const stop = Math.min(to, this.length);
    const width = this.width - (fold ? FOLD_INSET : 0);
    let start = from;
    let indent = 0;
    let rtl = this.readsRightToLeft(start, stop);
    while (start < stop) {
      const row = this.addRow(
        "text",
        start,
        this.rowEnd(start, stop, width - indent),
        message,
        fold,
      );
      row.indent = indent;
      row.rtl = rtl;
      start = row.end;
      indent = 0;
      if (breaks[tokens.codes[start - 1] as number]) {
        const last = this.typeset.glyphAt(start - 1);
        row.gap = last.newlines > 1;
        indent = Math.min(last.indent * metrics.cell, width / 2);
        rtl = this.readsRightToLeft(start, stop);
      }
    }
  }

  /** A paragraph takes the direction of its first letter. */
  private readsRightToLeft(start: number, stop: number): boolean {
    if (!this.typeset.hasRightToLeft) return false;
    for (let position = start; position < stop; position++) {
      const { direction, newlines } = this.typeset.glyphAt(position);
      if (direction || newlines > 0) return direction === "rtl";
    }
    return false;
  }

  /** Runs for every token of the sample, so it reads the arrays directly. */
  private rowEnd(start: number, stop: number, room: number): number {
    const { typeset } = this;
    const { widths, breaks, tokens } = typeset;
    const limit = Math.min(stop, start + this.rowTokens);
    let end = start;
    for (let x = 0; end < limit; end++) {
      const code = tokens.codes[end] as number;
      x += widths[code] || typeset.widthAt(end);
      if (x > room && end > start) break;
      if (breaks[code]) return end + 1;
    }
    return end === stop ? end : this.breakBefore(start, end);
  }

  /** Breaks between words if one ends nearby, and otherwise between characters. */
  private breakBefore(start: number, end: number): number {
    const { codes, strings } = this.typeset.tokens;
    for (let position = end; position > start && position > end - 8; position--) {
      if (strings[codes[position] as number]?.[0] === " ") return position;
    }
    let position = end;
    while (position > start + 1 && continuesCharacter(this.typeset.tokens, position)) position--;
    return position;
  }
}
