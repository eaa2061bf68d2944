import { computed, signal } from "@preact/signals";
import {
  clamp,
  countOf,
  firstEndingAfter,
  type Pair,
  pairAt,
  type Ranges,
  toPairs,
  union,
} from "./ranges";
import type { Session } from "./session";
import { stable } from "./stable";
import { textOf } from "./text";

/** How a selection was made: the ranges that stay, and the unit that the last one grows from. */
interface Gesture {
  kept: Ranges;
  anchor: Pair;
  cursor: number;
  ranges: Pair[];
}

export type Combine = "replace" | "extend" | "add";

export class Selection {
  constructor(private readonly session: Session) {}

  /** A drag is drawn here and reaches Python when it ends. */
  private readonly drag = signal<(Gesture & { stamp: number }) | null>(null);
  private last: Gesture | null = null;
  private keeping: Ranges = [];

  private awaitedSteps: [direction: 1 | -1, extend: boolean][] = [];
  private readonly fetched = signal<{ stamp: number; sentences: Ranges } | null>(null);

  /** Those of a long sample are fetched when they are first needed. */
  private readonly sentences = computed(() => {
    const fetched = this.fetched.value;
    const isCurrent = fetched && fetched.stamp === this.session.tokens.value?.stamp;
    return this.session.sentences.value ?? (isCurrent ? fetched.sentences : null);
  });

  private readonly live = computed(() => {
    const drag = this.drag.value;
    return drag && drag.stamp === this.session.tokens.value?.stamp ? drag : null;
  });

  readonly dragging = computed(() => this.live.value !== null);

  readonly pairs = stable(() => {
    if (this.session.switching.value) return [];
    return this.live.value?.ranges ?? this.session.view.value.selection;
  });

  readonly ranges = computed<Ranges>(() => this.pairs.value.flat());

  readonly cursor = computed(() => {
    if (this.session.switching.value) return null;
    return this.live.value?.cursor ?? this.session.view.value.cursor;
  });

  readonly place = computed(() =>
    this.pairs.value.length > 0 ? this.session.placeOf(this.pairs.value) : null,
  );

  /** Separate ranges are joined by line breaks. */
  text(): string {
    const tokens = this.session.tokens.value;
    return tokens ? this.pairs.value.map((pair) => textOf(tokens, pair)).join("\n") : "";
  }

  press(unit: Pair, combine: Combine): void {
    const stamp = this.session.tokens.value?.stamp;
    if (stamp !== undefined) this.drag.value = { ...this.begin(unit, combine), stamp };
  }

  dragTo(unit: Pair): void {
    const drag = this.live.value;
    if (!drag) return;
    const next = grow(drag.kept, drag.anchor, unit);
    if (next.cursor !== drag.cursor) this.drag.value = { ...next, stamp: drag.stamp };
  }

  release(): void {
    const drag = this.live.value;
    if (drag) this.commit(drag);
    this.drag.value = null;
  }

  select(unit: Pair, combine: Combine = "replace"): void {
    this.commit(this.begin(unit, combine));
  }

  moveTo(position: number, extend: boolean): void {
    const length = this.session.tokens.value?.codes.length ?? 0;
    if (length === 0) return;
    const target = clamp(position, 0, length - 1);
    this.select([target, target + 1], extend ? "extend" : "replace");
  }

  /** Selects the sentence under the cursor or, once that is selected, its neighbour. */
  stepSentence(direction: 1 | -1, extend: boolean): void {
    const sentences = this.sentences.value;
    if (!sentences || this.awaitedSteps.length > 0) {
      if (this.awaitedSteps.push([direction, extend]) === 1) void this.fetchSentences();
      return;
    }
    const last = countOf(sentences) - 1;
    if (last < 0) return;
    const cursor = this.cursor.value ?? 0;
    let index = Math.min(firstEndingAfter(sentences, cursor), last);
    const [start, end] = pairAt(sentences, index);
    if (this.pairs.value.some((pair) => pair[0] <= start && end <= pair[1])) index += direction;
    else if (direction < 0 && cursor < start) index--;
    this.select(pairAt(sentences, clamp(index, 0, last)), extend ? "extend" : "replace");
  }

  /** The selection is about to move to a sentence, so no edit may use it yet. */
  get awaitsSentences(): boolean {
    return this.awaitedSteps.length > 0;
  }

  /** The keyboard's Ctrl-click: what is selected now stays while the cursor moves on. */
  keep(): void {
    this.last = this.gesture();
    this.keeping = this.ranges.value;
  }

  /** Lets the next move start afresh. */
  stopKeeping(): void {
    this.keeping = [];
  }

  set(pairs: Pair[], cursor = pairs[0]?.[0] ?? null): void {
    const target = this.session.placeOf(pairs);
    if (target) void this.session.dispatch({ kind: "select", target, cursor });
  }

  clear(): void {
    this.stopKeeping();
    this.set([], this.cursor.value);
  }

  private async fetchSentences(): Promise<void> {
    const { session } = this;
    const [place, pairs] = [session.placeOf([]), this.pairs.value];
    try {
      if (place) {
        const sentences = await session.host.ask({ kind: "sentences", sample: place.sample });
        this.fetched.value = { stamp: place.stamp, sentences };
      }
    } catch (error) {
      session.report(error);
    }
    const steps = this.awaitedSteps.splice(0);
    if (this.sentences.value && pairs === this.pairs.value)
      for (const step of steps) this.stepSentence(...step);
  }

  /** The gesture behind the selection; one is made up if Python or a jump has set it. */
  private gesture(): Gesture | null {
    const pairs = this.pairs.value;
    if (String(this.last?.ranges) === String(pairs)) return this.last;
    this.stopKeeping();
    const final = pairs.at(-1);
    if (!final) return null;
    const [start, end] = final;
    const anchor: Pair = this.cursor.value === start ? [end - 1, end] : [start, start + 1];
    return { kept: pairs.slice(0, -1).flat(), anchor, cursor: start, ranges: pairs };
  }

  private begin(unit: Pair, combine: Combine): Gesture {
    const before = this.gesture();
    if (combine === "extend" && before) return grow(before.kept, before.anchor, unit);
    return grow(combine === "add" ? this.ranges.value : this.keeping, unit, unit);
  }

  private commit(gesture: Gesture): void {
    this.last = gesture;
    this.set(gesture.ranges, gesture.cursor);
  }
}

function grow(kept: Ranges, anchor: Pair, unit: Pair): Gesture {
  const range = [Math.min(anchor[0], unit[0]), Math.max(anchor[1], unit[1])];
  const cursor = unit[0] < anchor[0] ? unit[0] : unit[1] - 1;
  return { kept, anchor, cursor, ranges: toPairs(union(kept, range)) };
}
