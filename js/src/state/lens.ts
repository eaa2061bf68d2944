import { computed, signal } from "@preact/signals";
import { LensData } from "./lensData";
import { likePlace } from "./likePlace";
import type { Candidate, Measure, Tokens } from "./protocol";
import { overlaps, type Ranges, subtract } from "./ranges";
import type { Selection } from "./selection";
import type { Session } from "./session";
import { stable } from "./stable";
import { holds, type Pin, type Plot } from "./trajectories";

export const LENS_KEY = "logit_lens";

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
}

/** How the shown sample's lens is looked at. Choices and pins outlive a change of sample. */
export class Lens {
  constructor(
    private readonly session: Session,
    private readonly selection: Selection,
  ) {}

  readonly measure = signal<Measure>("prob");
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

  /** The lens that was asked for, where samples have several. */
  readonly chosen = signal(LENS_KEY);

  /** The extras of the shown sample that hold a lens. */
  readonly names = stable(() => {
    const note = this.session.lens.value;
    return note ? (note.names ?? [LENS_KEY]) : [];
  });

  readonly name = computed(() => {
    const [names, chosen] = [this.names.value, this.chosen.value];
    return names.includes(chosen) ? chosen : (names[0] ?? LENS_KEY);
  });

  readonly data = computed(() => {
    const [sample, name] = [this.sample.value, this.name.value];
    if (sample === undefined || this.version.value === undefined) return null;
    return new LensData(this.session.host, sample, name === LENS_KEY ? undefined : name);
  });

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
    const { first = 0, last = Infinity } = this.data.value?.outline.answer ?? {};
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
