import { EMPTY, type Glyph, glyphOf, type Sign } from "./glyphs";

/** Signs are drawn by the style sheet, so they never end up in copied text. */
const drawSign = ({ sign, kind }: Sign) => <i class={`inif-sign-${kind}`} data-sign={sign} />;

export const drawPieces = (pieces: Glyph["pieces"]) =>
  pieces.map((piece) => (typeof piece === "string" ? piece : drawSign(piece)));

/** One token on its own, where a leading space would otherwise not show. */
export function TokenText({ text }: { text: string }) {
  const [, spaces = "", rest = ""] = /^( *)(.*)$/s.exec(text) ?? [];
  const pieces = text === "" ? [EMPTY] : [...glyphOf(spaces).pieces, ...glyphOf(rest).pieces];
  return <bdi class="inif-token-text">{drawPieces(pieces)}</bdi>;
}
