/** Words, sentences and exact text, read from tokens. */
import type { Tokens } from "./protocol";
import { at, type Pair } from "./ranges";

export const textAt = (tokens: Tokens, position: number): string =>
  tokens.strings[tokens.codes[position] ?? -1] ?? "";

export function textOf(tokens: Tokens, [start, end]: Pair): string {
  let text = "";
  for (let position = start; position < end; position++) text += textAt(tokens, position);
  return text;
}

/** The text of the last token before `position` that has any. */
function textBefore(tokens: Tokens, position: number): string {
  let previous = position - 1;
  while (previous > 0 && textAt(tokens, previous) === "") previous--;
  return textAt(tokens, previous);
}

/** Whether an empty token holds more bytes of the character before it. */
export function continuesCharacter(tokens: Tokens, position: number): boolean {
  if (textAt(tokens, position) !== "") return false;
  // A character has at most four bytes.
  for (let back = 1; back < 4; back++) {
    const text = textAt(tokens, position - back);
    if (text !== "") return text.charCodeAt(text.length - 1) > 127;
  }
  return false;
}

/** `earlier` is the text of a few tokens up to and including `before`. */
type Joins = (before: string, after: string, earlier: string) => boolean;

const joinsWord: Joins = (before, after) =>
  /[\p{L}\p{N}\p{M}_]$/u.test(before) && /^(?:[\p{L}\p{N}\p{M}_]|['’]\p{L})/u.test(after);

/** Tokens enough for a full stop in several bytes and the quotes after it. */
const LOOK_BACK = 6;
/** Unicode leaves out the Greek question mark, the Tibetan shad and, in older versions, Khmer's stops. */
const STOP = /([\p{Sentence_Terminal}\u037e།។៕])["'*\p{Pe}\p{Pf}]*$/u;
const STILL_ENDING = /^[\p{Sentence_Terminal}\p{Pe}\p{Pf}]/u;

const joinsSentence: Joins = (before, after, earlier) => {
  if (/[\r\n]/.test(before)) return /^[\r\n]+$/.test(after);
  const stop = STOP.exec(earlier)?.[1];
  if (!stop || /^[\r\n]/.test(after)) return true;
  // These three also stand inside numbers, names and code. Other scripts' stops need no space after them.
  return ".!?".includes(stop) ? !/^[ \t]/.test(after) : STILL_ENDING.test(after);
};

function unitAt(tokens: Tokens, position: number, joins: Joins): Pair {
  const joined = (next: number) => {
    const after = at(tokens.strings, at(tokens.codes, next));
    return after === ""
      ? continuesCharacter(tokens, next)
      : joins(
          textBefore(tokens, next),
          after,
          textOf(tokens, [Math.max(0, next - LOOK_BACK), next]),
        );
  };
  let start = position;
  let end = position + 1;
  while (start > 0 && joined(start)) start--;
  while (end < tokens.codes.length && joined(end)) end++;
  return [start, end];
}

export const wordAt = (tokens: Tokens, position: number) => unitAt(tokens, position, joinsWord);

export const sentenceAt = (tokens: Tokens, position: number) =>
  unitAt(tokens, position, joinsSentence);

export const formatCount = new Intl.NumberFormat("en-US").format;

export const plural = (count: number, one: string, many = `${one}s`) =>
  `${formatCount(count)} ${count === 1 ? one : many}`;
