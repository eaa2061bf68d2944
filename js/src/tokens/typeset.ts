import type { Tokens } from "../state/protocol";
import { at } from "../state/ranges";
import { continuesCharacter } from "../state/text";
import { type Glyph, glyphOf, isShaped, SIGN_CELLS } from "./glyphs";

export interface Metrics {
  /** The width of one monospaced character. */
  cell: number;
  measure(text: string): number;
}

/** The width of a token that only continues a character. */
const PIECE_WIDTH = 5;
/** The font size of special tokens in tokens.css. */
const SPECIAL_SCALE = 0.8;
const PLAIN_WORD = /^ ?\w+$/;

function widthOf({ pieces, special }: Glyph, { cell, measure }: Metrics): number {
  let width = 0;
  for (const piece of pieces) {
    if (typeof piece !== "string") width += SIGN_CELLS[piece.kind] * cell;
    else width += isShaped(piece) ? Math.max(PIECE_WIDTH, measure(piece)) : piece.length * cell;
  }
  return special ? SPECIAL_SCALE * width : width;
}

/** A sample's tokens with a glyph and a width for each distinct one. */
export class Typeset {
  /** Zero for an empty token, whose width depends on what comes before it. */
  readonly widths: Float32Array;
  readonly breaks: Uint8Array;
  readonly hasRightToLeft: boolean;
  private readonly glyphs: (Glyph | undefined)[];

  constructor(
    readonly tokens: Tokens,
    readonly metrics: Metrics,
  ) {
    const { strings } = tokens;
    this.glyphs = Array(strings.length);
    this.widths = new Float32Array(strings.length);
    this.breaks = new Uint8Array(strings.length);
    strings.forEach((text, code) => {
      // Most of a long sample's vocabulary is plain words, which need no glyph until they are drawn.
      const glyph = PLAIN_WORD.test(text) ? null : this.glyphFor(code);
      this.widths[code] = glyph ? widthOf(glyph, metrics) : text.length * metrics.cell;
      this.breaks[code] = Math.sign(glyph?.newlines ?? 0);
    });
    this.hasRightToLeft = this.glyphs.some((glyph) => glyph?.direction === "rtl");
  }

  glyphAt(position: number): Glyph {
    return this.glyphFor(at(this.tokens.codes, position));
  }

  widthAt(position: number): number {
    const width = at(this.widths, at(this.tokens.codes, position));
    if (width > 0) return width;
    return continuesCharacter(this.tokens, position) ? PIECE_WIDTH : this.metrics.cell;
  }

  /** The left edge of each of a row's tokens, then the right edge of the last. */
  edgesOf(row: { start: number; end: number; indent: number }): number[] {
    const edges = [row.indent];
    for (let position = row.start; position < row.end; position++) {
      edges.push(at(edges, edges.length - 1) + this.widthAt(position));
    }
    return edges;
  }

  private glyphFor(code: number): Glyph {
    this.glyphs[code] ??= glyphOf(at(this.tokens.strings, code));
    return this.glyphs[code];
  }
}
