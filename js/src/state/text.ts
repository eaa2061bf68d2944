/** Words and exact text, read from tokens. */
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

const joinsWord = (before: string, after: string) =>
  /[\p{L}\p{N}\p{M}_]$/u.test(before) && /^(?:[\p{L}\p{N}\p{M}_]|['’]\p{L})/u.test(after);

export function wordAt(tokens: Tokens, position: number): Pair {
  const joined = (next: number) => {
    const after = at(tokens.strings, at(tokens.codes, next));
    return after === ""
      ? continuesCharacter(tokens, next)
      : joinsWord(textBefore(tokens, next), after);
  };
  let start = position;
  let end = position + 1;
  while (start > 0 && joined(start)) start--;
  while (end < tokens.codes.length && joined(end)) end++;
  return [start, end];
}

export const formatCount = new Intl.NumberFormat("en-US").format;

export const plural = (count: number, one: string, many = `${one}s`) =>
  `${formatCount(count)} ${count === 1 ? one : many}`;
