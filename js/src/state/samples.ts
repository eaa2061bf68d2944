import { computed, signal } from "@preact/signals";
import { Inquiry } from "./inquiry";
import { type Answers, type MoveSample, Verdict } from "./protocol";
import { at, bisect } from "./ranges";
import type { Search } from "./search";
import type { Session } from "./session";

export type Order = "document" | "id" | "shortest" | "longest" | "lowest" | "highest" | "hits";

export interface TagFilter {
  name: string;
  present: boolean;
}

const byName = new Intl.Collator("en", { numeric: true }).compare;

/** The rows in their order, but with each branch under its origin. */
function nested(origins: Int32Array): number[] {
  const branches = new Map<number, number[]>();
  origins.forEach((origin, row) => {
    const key = origin < origins.length ? origin : -1;
    if (!branches.get(key)?.push(row)) branches.set(key, [row]);
  });
  const rows = new Set<number>();
  const waiting = (branches.get(-1) ?? []).reverse();
  for (let row = waiting.pop(); row !== undefined; row = waiting.pop()) {
    rows.add(row);
    for (const branch of branches.get(row)?.reverse() ?? []) waiting.push(branch);
  }
  // A file may have samples that are each other's origin.
  for (const row of origins.keys()) rows.add(row);
  return [...rows];
}

/** The sample list: which rows of the table show, and in which order. */
export class SampleList {
  constructor(
    private readonly session: Session,
    private readonly search: Search,
  ) {}

  readonly text = signal("");
  readonly verdict = signal<keyof typeof Verdict | null>(null);
  /** The label of one of `scoreGroups`. */
  readonly score = signal<string | null>(null);
  readonly tag = signal<TagFilter | "hits" | null>(null);
  readonly order = signal<Order>("document");

  /** Only previews are here, so Python says which samples contain the text further on. */
  private readonly containing = signal({ text: "", keys: new Set<number>() });
  private asking = false;

  private readonly inquiry = computed(() => {
    void this.session.revision.value;
    return new Inquiry(this.session.host);
  });
  private lastGroups: Answers["score_groups"] = [];

  /** Fetched when first read. The last answer stands in for the next, so the list holds still. */
  readonly scoreGroups = computed(() => {
    if (this.session.exported) return [];
    this.lastGroups = this.inquiry.value.get({ kind: "score_groups" }).answer ?? this.lastGroups;
    return this.lastGroups;
  });

  private readonly sorted = computed(() => {
    const rows = Array.from(this.session.samples.value.keys, (_, row) => row);
    const compare = this.comparison();
    const { origins } = this.session.samples.value;
    return compare ? rows.sort(compare) : origins ? nested(origins) : rows;
  });

  readonly rows = computed(() => {
    const tests = this.tests();
    return this.sorted.value.filter((row) => tests.every((test) => test(row)));
  });

  private readonly shownRow = computed(() =>
    this.session.samples.value.keys.indexOf(this.session.sample.value ?? -1),
  );

  /** Where the shown sample is among `rows`, or -1. */
  readonly current = computed(() => this.rows.value.indexOf(this.shownRow.value));

  async filterByText(text: string): Promise<void> {
    this.text.value = text;
    if (this.asking) return;
    this.asking = true;
    try {
      while (this.text.value !== "" && this.containing.value.text !== this.text.value) {
        const asked = this.text.value;
        const keys = await this.session.host.ask({ kind: "containing", text: asked });
        this.containing.value = { text: asked, keys: new Set(keys) };
      }
    } catch (error) {
      this.session.report(error);
    }
    this.asking = false;
  }

  show(index: number): void {
    const sample = this.session.samples.value.keys[this.rows.value[index] ?? -1];
    if (sample === undefined || sample === this.session.sample.value) return;
    void this.session.dispatch({ kind: "show", sample, ranges: [] });
  }

  step(direction: 1 | -1): void {
    const current = this.current.value;
    if (current >= 0) {
      this.show(current + direction);
      return;
    }
    // The shown sample has left the list, as when it gets the tag that the filter excludes.
    const rank = new Map(this.sorted.value.map((row, index) => [row, index]));
    const rows = this.rows.value;
    const own = rank.get(this.shownRow.value) ?? -1;
    const next = bisect(rows.length, (index) => (rank.get(at(rows, index)) ?? 0) > own);
    this.show(direction > 0 ? next : next - 1);
  }

  /** A review is of a list that all its authors share, and a lone sample has no list. */
  readonly canEdit = computed(
    () =>
      this.session.editable.value &&
      this.session.options.value.canPrompt &&
      !this.session.review.value,
  );

  /** The row of the sample that this one is a branch of, or -1. */
  originOf(row: number): number {
    return this.session.samples.value.origins?.[row] ?? -1;
  }

  /**
   * The edit that moves the sample at one index of the list past the first of its like from another
   * index on. A branch stays among the branches of its origin.
   */
  move(from: number, to: number): MoveSample | null {
    const rows = this.rows.value;
    const row = rows[from];
    if (row === undefined || from === to || this.order.value !== "document") return null;
    const isLike = (it: number) => it !== row && this.originOf(it) === this.originOf(row);
    const other = to < from ? rows.slice(0, to + 1).findLast(isLike) : rows.slice(to).find(isLike);
    if (other === undefined) return null;
    const { keys } = this.session.samples.value;
    const side = to < from ? "before" : "after";
    return { kind: "move_sample", sample: at(keys, row), side, other: at(keys, other) };
  }

  private tests(): ((row: number) => boolean)[] {
    const { keys, ids, previews, verdicts } = this.session.samples.value;
    const tests: ((row: number) => boolean)[] = [];
    const verdict = this.verdict.value;
    if (verdict) tests.push((row) => verdicts[row] === Verdict[verdict]);
    const score = this.score.value;
    if (score !== null) {
      const scored = new Set(this.scoreGroups.value.find(({ label }) => label === score)?.keys);
      tests.push((row) => scored.has(at(keys, row)));
    }
    const tag = this.tag.value;
    if (tag === "hits") {
      const perSample = this.search.hits.value?.perSample;
      if (perSample) tests.push((row) => (perSample[row] ?? 0) > 0);
    } else if (tag) {
      const entry = this.session.catalog.value.tags.find(({ name }) => name === tag.name);
      const tagged = new Set(entry?.samples);
      tests.push((row) => tagged.has(at(keys, row)) === tag.present);
    }
    const text = this.text.value.toLowerCase();
    if (text) {
      const containing = this.containing.value;
      const answered = containing.text === this.text.value;
      tests.push(
        (row) =>
          (answered && containing.keys.has(at(keys, row))) ||
          `${ids[row]}\n${previews[row]}`.toLowerCase().includes(text),
      );
    }
    return tests;
  }

  private comparison(): ((a: number, b: number) => number) | null {
    const { ids, lengths, scores } = this.session.samples.value;
    const by = (values: ArrayLike<number>, sign: number) => {
      // Samples without a value come last either way.
      const value = (row: number) => {
        const found = values[row] ?? Number.NaN;
        return Number.isNaN(found) ? Number.MAX_VALUE : sign * found;
      };
      return (a: number, b: number) => value(a) - value(b);
    };
    switch (this.order.value) {
      case "document":
        return null;
      case "id":
        return (a, b) => byName(at(ids, a), at(ids, b));
      case "shortest":
        return by(lengths, 1);
      case "longest":
        return by(lengths, -1);
      case "lowest":
        return by(scores, 1);
      case "highest":
        return by(scores, -1);
      case "hits":
        return by(this.search.hits.value?.perSample ?? [], -1);
    }
  }
}
