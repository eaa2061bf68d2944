/** How far the author of a review has come, counting the edits that are on their way. */
import { computed } from "@preact/signals";
import { Inquiry } from "./inquiry";
import { at, countOf, NO_RANGES, type Pair } from "./ranges";
import type { SampleList } from "./samples";
import type { Session } from "./session";
import { isLabelBy } from "./spans";
import { spansByUnit } from "./units";

const ASKED_TOGETHER = 12;

export class ReviewProgress {
  constructor(
    private readonly session: Session,
    private readonly samples: SampleList,
  ) {}

  readonly units = computed(() => this.session.review.value?.units ?? NO_RANGES);
  readonly byUnit = computed(() =>
    spansByUnit(this.session.annotations.value.spans, this.units.value),
  );

  readonly finished = computed(() => {
    const keys = new Set(this.session.review.value?.finished);
    for (const { command } of this.session.edits.value)
      if (command.kind === "finish") keys[command.finished ? "add" : "delete"](command.sample);
    return keys;
  });

  readonly isFinished = computed(() =>
    this.finished.value.has(this.session.tokens.value?.sample ?? -1),
  );

  /** The shown sample's labelled units, and all its units. */
  readonly tally = computed((): Pair => {
    const by = this.session.by.value;
    const labelled = [...this.byUnit.value.values()].filter((spans) =>
      spans.some((span) => isLabelBy(span, by)),
    );
    return [labelled.length, countOf(this.units.value)];
  });

  /** How often the author has given each name. */
  readonly counts = computed(() => {
    const { review, annotations, by } = this.session;
    const counts = new Map(Object.entries(review.value?.elsewhere ?? {}));
    for (const span of annotations.value.spans)
      if (isLabelBy(span, by.value)) counts.set(span.name, (counts.get(span.name) ?? 0) + 1);
    return counts;
  });

  private readonly inquiry = computed(() => {
    void this.session.review.value;
    return new Inquiry(this.session.host);
  });
  /** The last answer stands in for the next, so the list holds still. */
  private readonly known = new Map<number, Pair>();

  /** For a row of the sample list. It is fetched when first read. */
  tallyAt(index: number): Pair | undefined {
    const { keys } = this.session.samples.value;
    const first = index - (index % ASKED_TOGETHER);
    const rows = this.samples.rows.value.slice(first, first + ASKED_TOGETHER);
    const samples = rows.map((row) => at(keys, row));
    const key = at(samples, index - first);
    const tally =
      key === this.session.tokens.value?.sample
        ? this.tally.value
        : this.inquiry.value.get({ kind: "tallies", samples }).answer?.[index - first];
    if (tally) this.known.set(key, tally);
    return this.known.get(key);
  }

  /** The next row of the sample list that is not finished, going round at the end. */
  nextUnfinished(): number | null {
    const { keys } = this.session.samples.value;
    const rows = this.samples.rows.value;
    for (let step = 1; step <= rows.length; step++) {
      const index = (this.samples.current.value + step) % rows.length;
      if (!this.finished.value.has(at(keys, at(rows, index)))) return index;
    }
    return null;
  }
}
