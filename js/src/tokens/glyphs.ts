/** How a token's string is drawn, so that nothing in it is invisible or can disturb the page. */

/** A stand-in for a character that has no shape. `code` ones show a code point in a box. */
export interface Sign {
  sign: string;
  kind: "space" | "tab" | "code";
}

export interface Glyph {
  pieces: (string | Sign)[];
  special: boolean;
  newlines: number;
  /** Cells of indentation that follow the token's last newline. */
  indent: number;
  /** Only the browser knows where text like this ends up. */
  shaped: boolean;
  direction: "ltr" | "rtl" | null;
}

export const SIGN_CELLS = { space: 1, tab: 2, code: 4 } as const;
export const EMPTY: Sign = { sign: "∅", kind: "space" };

const SIGNS: Record<string, Sign> = {
  " ": { sign: "·", kind: "space" },
  "\n": { sign: "↵", kind: "space" },
  "\r": { sign: "␍", kind: "space" },
  "\t": { sign: "⇥", kind: "tab" },
};

const PRINTABLE_ASCII = /^[ -~]*$/;
const BLANK = /^[\p{White_Space}\p{C}\p{Default_Ignorable_Code_Point}]*$/u;
const SHAPELESS = /[\p{White_Space}\p{Cc}\p{Cs}\p{Co}\p{Default_Ignorable_Code_Point}]/u;
/** Next to visible text, these do their ordinary job of spacing, joining or styling it. */
const HARMLESS = /[ \p{Join_Control}\p{Variation_Selector}]/u;
const SPECIAL =
  /^(<[|｜].*[|｜]>|<\/?(s|bos|eos|pad|unk|mask|think|tool_\w+|\w+_of_turn)>|\[\/?(CLS|SEP|PAD|UNK|MASK|INST)\])$/;
const RIGHT_TO_LEFT = /[\p{sc=Arabic}\p{sc=Hebrew}\p{sc=Syriac}\p{sc=Thaana}\p{sc=Nko}]/u;

function signFor(character: string): Sign {
  const code = (character.codePointAt(0) ?? 0).toString(16).toUpperCase().padStart(4, "0");
  return SIGNS[character] ?? { sign: code, kind: "code" };
}

function piecesOf(text: string): (string | Sign)[] {
  const blank = BLANK.test(text);
  if (!blank && PRINTABLE_ASCII.test(text)) return [text];
  const pieces: (string | Sign)[] = [];
  for (const character of text) {
    const last = pieces.at(-1);
    if (blank || (SHAPELESS.test(character) && !HARMLESS.test(character))) {
      pieces.push(signFor(character));
    } else if (typeof last === "string") pieces[pieces.length - 1] = last + character;
    else pieces.push(character);
  }
  return pieces;
}

export const isShaped = (piece: string | Sign) =>
  typeof piece === "string" && !PRINTABLE_ASCII.test(piece);

/** That of the first letter in any of these texts. */
function directionOf(text: string): "ltr" | "rtl" | undefined {
  const letter = /\p{L}/u.exec(text)?.[0];
  return letter === undefined ? undefined : RIGHT_TO_LEFT.test(letter) ? "rtl" : "ltr";
}

/** The direction of most letters, so that one Arabic word does not turn an English line around. */
export function mainDirectionOf(...texts: string[]): "ltr" | "rtl" {
  const letters = texts.join("").match(/\p{L}/gu) ?? [];
  return 2 * letters.filter((it) => RIGHT_TO_LEFT.test(it)).length > letters.length ? "rtl" : "ltr";
}

export function glyphOf(text: string): Glyph {
  const pieces = piecesOf(text);
  const special = SPECIAL.test(text);
  const lines = text.split("\n");
  const indentation = /\n([ \t]+)$/.exec(text)?.[1] ?? "";
  return {
    pieces,
    special,
    newlines: lines.length - 1,
    indent: indentation.replaceAll("\t", "  ").length,
    shaped: special || pieces.some(isShaped),
    direction: special ? null : (directionOf(text) ?? null),
  };
}

/** One line of plain text for lists and labels, where there is no room for signs with a style. */
export const oneLine = (text: string): string =>
  text.replace(/[\p{Cc}\p{Bidi_Control}\p{Zl}\p{Zp}]/gu, (character) => {
    const { sign, kind } = signFor(character);
    return kind === "code" ? `‹${sign}›` : sign;
  });
