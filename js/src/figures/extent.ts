import { at, clamp, type Pair, type Ranges } from "../state/ranges";
import type { Session } from "../state/session";
import { formatCount } from "../state/text";

/**
 * The tokens that a figure shows, with a note if they are not all: at most `most` of a selection of
 * several, or else `usual` of them, from `from` on where the sample is long enough.
 */
export function extentOf(
  length: number,
  selected: Ranges,
  from: number,
  usual: number,
  most: number,
): { extent: Pair; notes: string[] } {
  const [first, last] = selected.length
    ? [at(selected, 0), at(selected, selected.length - 1)]
    : [0, 0];
  // A few tokens more are better than a sample that is cut short.
  const size = length <= 1.5 * usual ? length : usual;
  const isChosen = last - first > 1;
  const start = isChosen ? first : clamp(from, 0, length - size);
  const end = Math.min(length, isChosen ? Math.min(last, start + most) : start + size);
  const note = `Positions ${formatCount(start)} to ${formatCount(end - 1)} of ${formatCount(length)} tokens.`;
  return { extent: [start, end], notes: end - start < length ? [note] : [] };
}

/** A title that names the shown sample, what is drawn of it, and the model behind that. */
export const captionOf = ({ details }: Session, what: string, maker?: string | null) =>
  [details.value?.id, what].filter(Boolean).join(": ") + (maker ? `, by ${maker}` : "");
