/** The export's only search: literal text across tokens, ignoring case. */
import type { HitRow, Hits, Query } from "../../state/protocol";
import { at, bisect, type Pair } from "../../state/ranges";
import { type Exported, startsOf } from "./data";

const CONTEXT_TOKENS = 24;
const CONTEXT_CHARS = 100;
const FIRST_ROWS = 20;

/** The document's text, put together when it is first searched. */
export class Corpus {
  constructor(readonly data: Exported) {}

  private whole: { text: string; starts: Int32Array } | undefined;

  rangeOf(sample: number): Pair {
    return [at(this.data.offsets, sample), at(this.data.offsets, sample + 1)];
  }

  textOf(start: number, end: number): string {
    const { text, starts } = this.joined();
    return text.slice(at(starts, start), at(starts, end));
  }

  /** The first `chars` of the text of a range, and the text of so many `tokens` on each side. */
  around(sample: number, start: number, end: number, tokens: number, chars: number) {
    const [first, last] = this.rangeOf(sample);
    const text = (from: number, to: number) =>
      this.textOf(Math.max(first, first + from), Math.min(last, first + to));
    return {
      before: text(start - tokens, start).slice(-CONTEXT_CHARS),
      match: text(start, end).slice(0, chars),
      after: text(end, end + tokens).slice(0, CONTEXT_CHARS),
    };
  }

  /** Flat ranges of the tokens that share a character with a match, or complete its last one. */
  hitsIn(sample: number, pattern: RegExp): number[] {
    const { starts } = this.joined();
    const [first, last] = this.rangeOf(sample);
    const tokenAt = (char: number) =>
      bisect(last - first + 1, (index) => at(starts, first + index) > char) - 1;
    const edges: number[] = [];
    for (const match of this.searched(sample).matchAll(pattern)) {
      const from = at(starts, first) + match.index;
      const to = from + match[0].length;
      const reached = tokenAt(to);
      edges.push(tokenAt(from), reached + Number(at(starts, first + reached) < to));
    }
    return edges;
  }

  containing(text: string): Int32Array {
    const pattern = literal(text);
    return this.data.samples.keys.filter((sample) => this.searched(sample).search(pattern) >= 0);
  }

  private searched(sample: number): string {
    return this.textOf(...this.rangeOf(sample)).replaceAll("I", CAPITAL_I);
  }

  private joined() {
    if (!this.whole) {
      const { codes, strings } = this.data.tokens;
      const pieces = Array.from(codes, (code) => at(strings, code));
      this.whole = { text: pieces.join(""), starts: startsOf(pieces.map((it) => it.length)) };
    }
    return this.whole;
  }
}

/**
 * As in Python, i is also the lower case of İ, and I the upper case of ı. JavaScript knows neither,
 * and cannot tell I from i in a pattern that ignores case, so a noncharacter stands in for I.
 */
const CAPITAL_I = "\ufdd0";
const FORMS_OF_I: Record<string, string> = {
  i: `[iİ${CAPITAL_I}]`,
  I: `[iı${CAPITAL_I}]`,
  İ: "[iİ]",
  ı: `[ı${CAPITAL_I}]`,
};

const literal = (text: string) =>
  new RegExp(
    text.replace(/[\\^$.*+?()[\]{}|/iIİı]/g, (it) => FORMS_OF_I[it] ?? `\\${it}`),
    "giu",
  );

const PATTERN_OR_CONDITION = /^\/.+\/$|^where .*[<>=([]|\\[dswb]/s;
const ONLY_TEXT =
  "No text reads like this. Patterns and conditions need Python, so an exported page finds plain text only.";

export class Found {
  private readonly hits: number[][];
  private readonly perSample: Int32Array;
  private readonly earlier: Int32Array;

  /** With a `scope`, only that sample is searched. */
  constructor(
    private readonly corpus: Corpus,
    readonly id: number,
    readonly query: Query,
    readonly scope: number | null,
  ) {
    const pattern = literal(query.text);
    this.hits = Array.from(corpus.data.samples.keys, (sample) =>
      (scope ?? sample) === sample ? corpus.hitsIn(sample, pattern) : [],
    );
    this.perSample = Int32Array.from(this.hits, (edges) => edges.length / 2);
    this.earlier = startsOf(this.perSample);
  }

  private get count(): number {
    return at(this.earlier, this.hits.length);
  }

  seenFrom(sample: number): Hits {
    const isMore = PATTERN_OR_CONDITION.test(this.query.text);
    return {
      search: this.id,
      query: this.query,
      error: this.count === 0 && isMore ? { message: ONLY_TEXT, offset: null } : null,
      count: this.count,
      sampleCount: this.perSample.filter(Boolean).length,
      perSample: this.perSample,
      here: this.hits[sample] ?? [],
      earlier: this.earlier[sample] ?? 0,
      rows: this.rows(0, FIRST_ROWS),
    };
  }

  rows(start: number, stop: number): HitRow[] {
    const length = Math.max(0, Math.min(stop, this.count) - start);
    return Array.from({ length }, (_, step) => this.row(start + step));
  }

  private row(index: number): HitRow {
    const { corpus, earlier } = this;
    const sample = bisect(earlier.length, (it) => at(earlier, it) > index) - 1;
    const edge = 2 * (index - at(earlier, sample));
    const [start = 0, end = 0] = at(this.hits, sample).slice(edge, edge + 2);
    return {
      ...{ sample, start, end, id: at(corpus.data.samples.ids, sample) },
      ...corpus.around(sample, start, end, CONTEXT_TOKENS, CONTEXT_CHARS),
      together: 1,
    };
  }
}
