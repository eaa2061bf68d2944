/**
 * Sentences for the "." key of a page without a codebook, where they only move the selection.
 * Python's rule would make every export four times slower, so the browser's own is used.
 */
import type { Message } from "../../state/protocol";
import { at, bisect, type Ranges, subtract, toPairs } from "../../state/ranges";
import { startsOf } from "./data";

export function sentencesIn(strings: string[], messages: Message[], template: Ranges): Ranges {
  const [text, starts] = [strings.join(""), startsOf(strings.map((it) => it.length))];
  const tokenAt = (char: number) => bisect(starts.length, (index) => at(starts, index) > char) - 1;
  const segmenter = new Intl.Segmenter(undefined, { granularity: "sentence" });
  const edges = messages.flatMap((it) => [it, ...it.folds]).flatMap((it) => [it.start, it.end]);
  const sentences: number[] = [];
  for (const [start, end] of toPairs(subtract([0, strings.length], template))) {
    const cuts = new Set([start, ...edges.filter((edge) => start < edge && edge < end), end]);
    const chars = [...cuts].sort((a, b) => a - b).map((cut) => at(starts, cut));
    for (const [number, from] of chars.slice(0, -1).entries()) {
      for (const { segment, index } of segmenter.segment(text.slice(from, chars[number + 1]))) {
        if (!segment.trim()) continue;
        const first = tokenAt(from + index + segment.search(/\S/));
        const to = from + index + segment.trimEnd().length;
        // A token that two sentences share goes to the first.
        const own = Math.max(first, sentences.at(-1) ?? 0);
        const last = tokenAt(to) + Number(at(starts, tokenAt(to)) < to);
        if (own < last) sentences.push(own, last);
      }
    }
  }
  return sentences;
}
