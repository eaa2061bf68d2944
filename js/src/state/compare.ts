import { computed, signal } from "@preact/signals";
import { Inquiry } from "./inquiry";
import type { Lens } from "./lens";
import type { AskGroups } from "./protocol";
import { at } from "./ranges";
import type { SampleList } from "./samples";
import type { Session } from "./session";

/** The arguments of `inif.analysis.compare`. */
export type Grouping = Required<Omit<AskGroups, "kind" | "pair">>;

export type Subject = "groups" | "text" | "lens";

/** Those that are numbers, with the one that most people want first. */
const LENS_VALUES = ["target_prob", "correct", "rank", "prob", "entropy", "kl", "depth"];
const TARGET_VALUES = ["prob", "correct", "rank", "first_layer"];
const TAG_MEASURES = ["any", "count", "share"] as const;
/** `assistant` comes second, because it takes in the worked examples of a prompt. */
const ANSWERS = ["generated", "assistant"];
/** A menu of every sample could hold more elements than the page should. */
const OFFERED_SAMPLES = 100;

/** An entry in the menu of values. */
interface Offer {
  value: string;
  /** Whether the value is about the token after its own. */
  predictsNext?: boolean;
  /** Whether it is about each sample's target, which Python reads at the end of the prompt. */
  ofTarget?: boolean;
  ofTag?: (typeof TAG_MEASURES)[number];
  /** The tag or the spans that it measures. */
  name?: string;
}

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
  /** The two groups whose difference is shown, if not the first two. */
  readonly pair = signal<[string, string] | null>(null);
  private readonly chosen = signal<Partial<Grouping>>({});
  /** What the user has set, which no change of value takes away. */
  private own: Partial<Grouping> = {};

  /** Forgets its answers whenever the document changes. */
  readonly inquiry = computed(() => {
    void this.session.revision.value;
    return new Inquiry(this.session.host, 8);
  });

  /** The names of the tags, and then those of the spans. */
  readonly names = computed(() => {
    const { tags, spans = [] } = this.session.catalog.value;
    return [...new Set([...tags.map((tag) => tag.name), ...spans])];
  });

  readonly offers = computed((): Offer[] => {
    const { extras } = this.session.catalog.value;
    return [
      ...this.lens.targeted.value.flatMap((lens) =>
        TARGET_VALUES.map((name) => ({ value: `${lens}.${name}(target)`, ofTarget: true })),
      ),
      ...this.lens.references.value.flatMap((lens) =>
        LENS_VALUES.map((name) => ({ value: `${lens}.${name}`, predictsNext: true })),
      ),
      ...extras.filter((it) => it.scalar).map((it) => ({ value: it.key })),
      ...(this.session.options.value.store?.views ?? [])
        .filter((view) => !view.pairs && !view.latents)
        .map(({ reference, predictsNext }) => ({ value: reference, predictsNext })),
      ...this.names.value.flatMap((name) =>
        TAG_MEASURES.map((ofTag) => ({
          value: `tag.${ofTag}(${JSON.stringify(name)})`,
          ofTag,
          name,
        })),
      ),
    ];
  });

  readonly offer = computed(() => {
    const offers = this.offers.value;
    return offers.find((it) => it.value === this.chosen.value.value) ?? offers[0];
  });

  /** Null if there is no value to compare. */
  readonly grouping = computed((): Grouping | null => {
    const offer = this.offer.value;
    if (!offer) return null;
    // Where the chosen value has gone, how it was read does not fit the one that takes its place.
    const grouping = {
      ...this.defaultsFor(offer),
      ...(offer.value === this.chosen.value.value ? this.chosen.value : this.own),
    };
    return this.usesSpans(grouping) ? grouping : { ...grouping, authors: false, by: null };
  });

  /** Authors start apart. Together, a sentence that two of them have labelled would count twice. */
  private get whose(): Pick<Grouping, "authors" | "by"> {
    const { authors = [] } = this.session.catalog.value;
    return { authors: authors.length > 1, by: null };
  }

  /** Only spans have authors to choose among. */
  usesSpans({ tags, within }: Grouping): boolean {
    const used = [this.offer.value?.name, within, ...(tags ?? [])];
    return Boolean(this.session.catalog.value.spans?.some((name) => used.includes(name)));
  }

  /** How often a tag is used is a question about answers, and no tag's own tokens are a fair group. */
  private defaultsFor({ value, ofTag, ofTarget, predictsNext = false }: Offer): Grouping {
    const { scorers, annotations } = this.session.catalog.value;
    const tags = this.names.value;
    const byTag =
      !ofTag && !ofTarget && (tags.length > 1 || (tags.length > 0 && scorers.length === 0));
    return {
      value,
      tags: byTag ? tags.slice(0, 2) : null,
      score: null,
      verdict: !byTag && scorers.length > 0,
      metadata: null,
      ...this.whose,
      within: (ofTag && ANSWERS.find((name) => annotations.includes(name))) || null,
      predicting: predictsNext,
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
    return other === undefined ? null : this.lens.open(other, this.lens.name.value);
  });

  /** The defaults are fixed by the first choice, so that a new tag does not change the groups. */
  choose(change: Partial<Grouping>): void {
    const grouping = this.grouping.value;
    if (!grouping) return;
    const { tags, score, verdict, metadata, within, authors, by } = { ...grouping, ...change };
    if ("within" in change) this.own = { ...this.own, within };
    if ("authors" in change) this.own = { ...this.own, authors, by };
    if ("tags" in change || "verdict" in change)
      this.own = { ...this.own, tags, score, verdict, metadata };
    // The choice of authors is kept while no span is in use.
    this.chosen.value = { ...grouping, ...this.whose, ...this.own, ...change };
  }

  /** A lens is about the next token and an extra about its own, so each kind starts where it is meant. */
  chooseValue(value: string): void {
    const [before, offer] = [this.offer.value, this.offers.value.find((it) => it.value === value)];
    if (!before || !offer) return;
    const defaults = this.defaultsFor(offer);
    if (!offer.ofTag !== !before.ofTag || offer.ofTarget !== before.ofTarget)
      this.chosen.value = { ...defaults, ...this.own };
    else if (!offer.predictsNext === !before.predictsNext) this.choose({ value });
    else this.choose({ value, predicting: defaults.predicting });
  }

  toggleTag(name: string): void {
    const before = this.grouping.value?.tags ?? [];
    const tags = before.includes(name) ? before.filter((it) => it !== name) : [...before, name];
    this.choose({ tags: tags.length > 0 ? tags : null });
  }
}
