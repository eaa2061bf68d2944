import { batch, computed, signal } from "@preact/signals";
import { LensData, SCALES } from "./lensData";
import { likePlace } from "./likePlace";
import type { Candidate, Measure, Tokens } from "./protocol";
import { overlaps, type Ranges, subtract } from "./ranges";
import type { Selection } from "./selection";
import type { Session } from "./session";
import { stable } from "./stable";
import { holds, type Pin, type Plot } from "./trajectories";

export const LENS_KEY = "logit_lens";
/** Stands for whichever tracked token is each sample's own target. */
export const SAMPLE_TARGET: Candidate = { key: "target", token: "" };

export const rankName = ({ key, token }: Candidate) =>
  `rank of ${key === SAMPLE_TARGET.key ? "the sample’s target" : `“${token}”`}`;

/** How an expression names a lens. */
const referenceTo = (name: string) => (name === LENS_KEY ? "lens" : name);

/** The first of these tokens that predicts some text, since a chat template's markers tell little. */
export function startOfLens(first: number, last: number, template: Ranges): number {
  const predicted = subtract([first + 1, last + 2], template)[0];
  return predicted === undefined ? first : predicted - 1;
}

/** What is pointed at, in the grid or in a list of candidates. */
export interface Preview {
  position: number;
  layer?: number;
  candidate: Candidate | undefined;
  /** The lens, which may be the one beside the chosen one. */
  name?: string | undefined;
}

/** How the shown sample's lens is looked at. Choices and pins outlive a change of sample. */
export class Lens {
  constructor(
    private readonly session: Session,
    private readonly selection: Selection,
  ) {}

  readonly measure = signal<Measure>("prob");
  /** The tracked token whose rank the cells show in place of the measure. */
  readonly ranked = signal<Candidate | null>(null);
  readonly shading = computed(() => {
    const ranked = this.ranked.value;
    return ranked ? { ...SCALES.rank, name: rankName(ranked) } : SCALES[this.measure.value];
  });
  /** Null for as many as fit. */
  readonly layerCount = signal<number | null>(null);
  /** The layer that the inspector and the labels read. Null for the last. */
  readonly layer = signal<number | null>(null);
  readonly plot = signal<Plot>("linear");
  readonly pins = signal<Pin[]>([]);
  /** Outlives its box, so that a look at another tab does not lose it. */
  readonly prompt = signal({ text: "", tokens: 0, chat: false, every: 1 });
  readonly preview = signal<Preview | null>(null);

  private readonly sample = computed(() => this.session.tokens.value?.sample);
  private readonly version = computed(() => this.session.lens.value?.version);

  /** The lens or array that was asked for, where samples have several. */
  readonly chosen = signal(LENS_KEY);
  private readonly paired = signal<string[]>([]);

  /** The lenses of the shown sample, in its extras or in the store. */
  readonly names = stable(() => {
    const note = this.session.lens.value;
    return note ? (note.names ?? [LENS_KEY]) : [];
  });

  readonly name = computed(() => {
    const [names, chosen] = [this.names.value, this.chosen.value];
    return names.includes(chosen) ? chosen : (names[0] ?? LENS_KEY);
  });

  /** Its columns of numbers by layer, which the grid draws too. */
  readonly arrays = stable(() => this.session.lens.value?.arrays ?? []);

  readonly hasOthers = computed(() =>
    [...this.names.value, ...this.arrays.value].some((name) => name !== LENS_KEY),
  );

  private opened: LensData[] = [];
  private readonly all = computed(() => {
    const sample = this.sample.value;
    if (sample === undefined || this.version.value === undefined) return [];
    const before = this.opened.filter((it) => it.sample === sample);
    this.opened = [...this.names.value, ...this.arrays.value].map((name) => {
      const data = this.open(sample, name);
      data.lastOutline = before.find((it) => it.name === name)?.lastOutline;
      return data;
    });
    return this.opened;
  });

  readonly data = computed(() => this.dataOf(this.name.value));

  /** The lenses in the grid: the chosen one, perhaps with another beside it. */
  readonly shown = computed(() => {
    const pair = this.all.value.filter(({ name }) => this.paired.value.includes(name));
    const data = this.data.value;
    return data ? (pair.includes(data) ? pair : [data]) : [];
  });

  /** What the grid draws in place of a lens. */
  readonly array = computed(() => {
    const [arrays, chosen] = [this.arrays.value, this.chosen.value];
    if (arrays.includes(chosen)) return this.dataOf(chosen);
    return this.data.value ? null : this.dataOf(arrays[0]);
  });

  /** Every lens that an expression can read, by its name there. */
  readonly references = stable(() => {
    const usual = this.inDocument.value ? [LENS_KEY] : [];
    return [...new Set([...usual, ...this.names.value])].map(referenceTo);
  });

  /** Those of the shown sample that follow its target. */
  readonly targeted = stable(() => (this.session.lens.value?.targeted ?? []).map(referenceTo));

  open(sample: number, name: string): LensData {
    return new LensData(this.session.host, sample, name, () => this.ranked.value?.key);
  }

  dataOf(name: string | undefined): LensData | null {
    return this.all.value.find((it) => it.name === name) ?? null;
  }

  /** One lens or array, or two lenses. Text that one lens colours gets its colours from the new one. */
  show(names: string[]): void {
    const before = `${referenceTo(this.name.value)}.`;
    batch(() => {
      this.paired.value = names;
      if (!names.includes(this.chosen.value)) this.chosen.value = names[0] ?? LENS_KEY;
    });
    const [coloring, after] = [this.session.coloring.value, `${referenceTo(this.name.value)}.`];
    const measure = coloring?.name.startsWith(before) && coloring.name.slice(before.length);
    if (!coloring || !measure || !/^\w+$/.test(measure) || after === before) return;
    const { layer } = coloring;
    const kept = layer === null ? "" : `(${this.data.value?.layers.includes(layer) ? layer : -1})`;
    void this.session.dispatch({ kind: "color", key: after + measure + kept });
  }

  readonly chooseLayer = (layer: number) => {
    this.layer.value = layer;
  };

  /** The usual lens is in some sample's extras, or in the store. */
  readonly inDocument = computed(
    () =>
      this.session.options.value.store?.lens === true ||
      this.session.catalog.value.extras.some(({ key }) => key === LENS_KEY),
  );

  readonly canCompute = computed(() => {
    const { model, readOnly } = this.session.options.value;
    return model !== null && !readOnly;
  });

  /** There is something to see or to do in the lens tab. */
  readonly offered = computed(
    () => Boolean(this.session.lens.value?.readable) || this.canCompute.value,
  );

  /** Where the cursor last was, in whichever sample. */
  private last: { tokens: Tokens; cursor: number } | null = null;

  /** The cursor. Without one, the like of its place in the sample before, or where the lens starts. */
  readonly position = computed(() => {
    const [tokens, cursor] = [this.session.tokens.value, this.selection.cursor.value];
    if (tokens && cursor !== null) this.last = { tokens, cursor };
    if (cursor !== null) return cursor;
    const { first = 0, last = Infinity } =
      (this.array.value ?? this.data.value)?.outline.answer ?? {};
    const like = tokens && this.last && likePlace(this.last.tokens, this.last.cursor, tokens);
    return like !== null && first <= like && like <= last
      ? like
      : startOfLens(first, last, this.session.template.value);
  });

  /** Inside the selection only the cursor moves, so that a selected phrase can be walked through. */
  moveTo(position: number): void {
    const { selection } = this;
    if (overlaps(selection.ranges.value, position, position + 1))
      selection.set(selection.pairs.value, position);
    else selection.moveTo(position, false);
  }

  /** Where the chosen layer is among these, or else the last is. */
  rowIn(layers: number[], layer = this.layer.value): number {
    const row = layers.indexOf(layer ?? -1);
    return row < 0 ? layers.length - 1 : row;
  }

  isPinned(candidate: Candidate): boolean {
    return this.pins.value.some((pin) => holds(pin, candidate));
  }

  togglePin(candidate: Candidate): void {
    const pins = this.pins.value;
    this.pins.value = this.isPinned(candidate)
      ? pins.filter((pin) => !holds(pin, candidate))
      : [...pins, [candidate]];
  }

  /** Makes one group of the pins that are in none. */
  group(): void {
    const pins = this.pins.value;
    const singles = pins.filter((pin) => pin.length === 1).flat();
    if (singles.length > 1) this.pins.value = [...pins.filter((pin) => pin.length > 1), singles];
  }

  ungroup(): void {
    this.pins.value = this.pins.value.flat().map((candidate) => [candidate]);
  }
}
