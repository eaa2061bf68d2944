/** Breaks a whole sample into rows without touching the DOM. */
import type { Message, Section, Tokens } from "../state/protocol";
import { at, bisect } from "../state/ranges";
import { continuesCharacter, textAt } from "../state/text";
import { type Glyph, glyphOf, isShaped, SIGN_CELLS } from "./glyphs";

export interface Metrics {
  /** The width of one monospaced character. */
  cell: number;
  measure(text: string): number;
}

export interface Row {
  kind: "text" | "message" | "fold";
  /** A heading holds no tokens, apart from those folded into it. */
  start: number;
  end: number;
  message: Message | null;
  fold: Section | null;
  indent: number;
  rtl: boolean;
  /** A blank line follows. */
  gap: boolean;
}

/** The width of a token that only continues a character. */
const PIECE_WIDTH = 5;
const FOLD_INSET = 12;
/** The font size of special tokens in tokens.css. */
const SPECIAL_SCALE = 0.8;
/** Bounds the elements on screen when tokens are single characters. */
const MAX_ROW_TOKENS = 80;

/** A sample's tokens with a glyph and a width for each distinct one. */
export class Typeset {
  readonly glyphs: Glyph[];
  /** Zero for an empty token, whose width depends on what comes before it. */
  readonly widths: Float32Array;
  readonly breaks: Uint8Array;

  constructor(
    readonly tokens: Tokens,
    readonly metrics: Metrics,
  ) {
    this.glyphs = tokens.strings.map(glyphOf);
    this.breaks = Uint8Array.from(this.glyphs, ({ newlines }) => Math.sign(newlines));
    this.widths = Float32Array.from(
      this.glyphs,
      ({ pieces, special }) =>
        (special ? SPECIAL_SCALE : 1) *
        pieces.reduce<number>((width, piece) => {
          if (typeof piece !== "string") return width + SIGN_CELLS[piece.kind] * metrics.cell;
          if (!isShaped(piece)) return width + piece.length * metrics.cell;
          return width + Math.max(PIECE_WIDTH, metrics.measure(piece));
        }, 0),
    );
  }

  glyphAt(position: number): Glyph {
    return at(this.glyphs, at(this.tokens.codes, position));
  }

  widthAt(position: number): number {
    const width = at(this.widths, at(this.tokens.codes, position));
    if (width > 0) return width;
    return continuesCharacter(this.tokens, position) ? PIECE_WIDTH : this.metrics.cell;
  }

  /** The left edge of each of a row's tokens, then the right edge of the last. */
  edgesOf(row: Row): number[] {
    const edges = [row.indent];
    for (let position = row.start; position < row.end; position++) {
      edges.push(at(edges, edges.length - 1) + this.widthAt(position));
    }
    return edges;
  }
}

export class Layout {
  readonly rows: Row[] = [];
  private readonly length: number;

  constructor(
    readonly typeset: Typeset,
    messages: readonly Message[],
    readonly width: number,
    folded: ReadonlySet<number>,
  ) {
    this.length = typeset.tokens.codes.length;
    let position = 0;
    for (const [index, message] of messages.entries()) {
      if (message.start >= this.length) break;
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
      position = end;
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

  /** The newline after an end-of-turn token belongs to the next message, but reads as this line's end. */
  private lendsNewline(next: Message | undefined, position: number): boolean {
    if (next?.start !== position || next.folds[0]?.start === position) return false;
    const { typeset } = this;
    return textAt(typeset.tokens, position) === "\n" && typeset.glyphAt(position - 1).special;
  }

  private addRow(
    kind: Row["kind"],
    start: number,
    end: number,
    message: Message | null,
    fold: Section | null,
  ): Row {
    const row = { kind, start, end, message, fold, indent: 0, rtl: false, gap: false };
    this.rows.push(row);
    return row;
  }

  private addText(from: number, to: number, message: Message | null, fold: Section | null): void {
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
      const last = this.typeset.glyphAt(row.end - 1);
      row.indent = indent;
      row.rtl = rtl;
      row.gap = last.newlines > 1;
      start = row.end;
      indent = Math.min(last.indent * this.typeset.metrics.cell, width / 2);
      if (last.newlines > 0) rtl = this.readsRightToLeft(start, stop);
    }
  }

  /** A paragraph takes the direction of its first letter. */
  private readsRightToLeft(start: number, stop: number): boolean {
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
    const limit = Math.min(stop, start + MAX_ROW_TOKENS);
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
      if (at(strings, at(codes, position)).charCodeAt(0) === 32) return position;
    }
    let position = end;
    while (position > start + 1 && continuesCharacter(this.typeset.tokens, position)) position--;
    return position;
  }
}
