import { computed, signal } from "@preact/signals";
import type { Grouping } from "./analysis";
import { Inquiry } from "./inquiry";
import type { Lens } from "./lens";
import { LensData } from "./lensData";
import { at } from "./ranges";
import type { SampleList } from "./samples";
import type { Session } from "./session";
import { keyPrefix } from "./stored";

export type Subject = "groups" | "text" | "lens";

/** As in inif/analysis/stats/comparison.py. */
const LENS_VALUES = ["target_prob", "correct", "rank", "prob", "entropy", "kl", "depth"];
const TAG_MEASURES = ["any", "count", "share"] as const;
/** `assistant` comes second, because it takes in the worked examples of a prompt. */
const ANSWERS = ["generated", "assistant"];
/** A menu of every sample could hold more elements than the page should. */
const OFFERED_SAMPLES = 100;

/** Which of the measures of a tag a value is, if any. */
export const tagMeasureOf = (value: string) =>
  TAG_MEASURES.find((measure) => value.startsWith(`tag.${measure}(`));

/** Where a token lies on the other side: at its equal, or as far past the last equal before it. */
export function partnerOf(partners: Int32Array, position: number, otherLength: number): number {
  let anchor = position;
  while (anchor >= 0 && (partners[anchor] ?? -1) < 0) anchor--;
  return Math.max(0, Math.min((partners[anchor] ?? -1) + position - anchor, otherLength - 1));
}

/** What the Compare tab compares. Python works out every number. */
export class Compare {
  constructor(
    private readonly session: Session,
    private readonly lens: Lens,
    private readonly samples: SampleList,
  ) {}

  readonly subject = signal<Subject>("groups");
  readonly chosenOther = signal<number | null>(null);
  private readonly chosen = signal<Partial<Grouping>>({});

  /** Forgets its answers whenever the document changes. */
  readonly inquiry = computed(() => {
    void this.session.revision.value;
    return new Inquiry(this.session.host, 8);
  });

  readonly values = computed(() => [
    ...(this.lens.inDocument.value ? LENS_VALUES.map((name) => `lens.${name}`) : []),
    ...this.session.catalog.value.extras.filter((it) => it.scalar).map((it) => it.key),
    ...(this.session.options.value.store?.views ?? [])
      .filter((view) => !view.pairs && !view.latents)
      .map(keyPrefix),
    ...this.session.catalog.value.tags.flatMap(({ name }) =>
      TAG_MEASURES.map((measure) => `tag.${measure}(${JSON.stringify(name)})`),
    ),
  ]);

  /** Null if there is no value to compare. */
  readonly grouping = computed((): Grouping | null => {
    const { value: wanted = "", ...chosen } = this.chosen.value;
    const value = this.values.value.includes(wanted) ? wanted : this.values.value[0];
    if (value === undefined) return null;
    return { ...this.defaultsFor(value), ...chosen };
  });

  /** How often a tag is used is a question about answers, and no tag's own tokens are a fair group. */
  private defaultsFor(value: string): Grouping {
    const { tags, scorers, annotations } = this.session.catalog.value;
    const ofTag = tagMeasureOf(value) !== undefined;
    const byTag = !ofTag && (tags.length > 1 || (tags.length > 0 && scorers.length === 0));
    return {
      value,
      tags: byTag ? tags.slice(0, 2).map((tag) => tag.name) : null,
      score: null,
      verdict: !byTag && scorers.length > 0,
      within: (ofTag && ANSWERS.find((name) => annotations.includes(name))) || null,
      predicting: this.predictsNext(value),
    };
  }

  /** The samples of the list that are nearest to the shown one, by key and id. */
  readonly others = computed(() => {
    const { keys, ids } = this.session.samples.value;
    const start = Math.max(0, this.samples.current.value - OFFERED_SAMPLES / 2);
    const rows = this.samples.rows.value.slice(start, start + OFFERED_SAMPLES);
    const chosen = keys.indexOf(this.chosenOther.value ?? -1);
    return [...new Set(chosen < 0 ? rows : [...rows, chosen])]
      .map((row): [number, string] => [at(keys, row), at(ids, row)])
      .filter(([key]) => key !== this.session.sample.value);
  });

  readonly other = computed(() => {
    const keys = this.others.value.map(([key]) => key);
    return keys.find((key) => key === this.chosenOther.value) ?? keys[0];
  });

  readonly otherLens = computed(() => {
    void this.session.revision.value;
    const other = this.other.value;
    return other === undefined ? null : new LensData(this.session.host, other);
  });

  predictsNext(value: string): boolean {
    const views = this.session.options.value.store?.views ?? [];
    return (
      value.startsWith("lens.") || views.some((it) => it.predictsNext && keyPrefix(it) === value)
    );
  }

  /** The defaults are fixed by the first choice, so that a new tag does not change the groups. */
  choose(change: Partial<Grouping>): void {
    this.chosen.value = { ...this.grouping.value, ...change };
  }

  /** A lens is about the next token and an extra about its own, so each kind starts where it is meant. */
  chooseValue(value: string): void {
    const before = this.grouping.value?.value ?? "";
    if (!tagMeasureOf(value) !== !tagMeasureOf(before)) this.choose(this.defaultsFor(value));
    else if (this.predictsNext(value) === this.predictsNext(before)) this.choose({ value });
    else this.choose({ value, predicting: this.predictsNext(value) });
  }

  toggleTag(name: string): void {
    const before = this.grouping.value?.tags ?? [];
    const tags = before.includes(name) ? before.filter((it) => it !== name) : [...before, name];
    this.choose({ tags: tags.length > 0 ? tags : null });
  }
}
