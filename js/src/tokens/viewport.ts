import { computed, signal } from "@preact/signals";
import type { ExplorerState } from "../state/explorer";
import { at, bisect, clamp } from "../state/ranges";
import { Geometry } from "./geometry";
import type { Stretch } from "./lanes";
import { Layout, rowTokensFor } from "./layout";
import { spanMarks } from "./spanMarks";
import { type Metrics, Typeset } from "./typeset";

const NONE_FOLDED: ReadonlySet<number> = new Set();
/** Kept clear above a token that is brought into view, and below it for the selection bar. */
const ROOM_ABOVE = 30;
const ROOM_BELOW = 56;

/** Which part of the shown sample is in view. */
export class Viewport {
  constructor(private readonly state: ExplorerState) {}

  readonly width = signal(0);
  readonly height = signal(0);
  /** Null until the widget has been on screen, where it can be measured. */
  readonly metrics = signal<Metrics | null>(null);

  private readonly folds = signal({ stamp: -1, starts: NONE_FOLDED });
  private readonly scrolled = signal<{ layout: Layout; top: number } | null>(null);

  private readonly folded = computed(() => {
    const { stamp, starts } = this.folds.value;
    return stamp === this.state.session.tokens.value?.stamp ? starts : NONE_FOLDED;
  });

  private readonly typeset = computed(() => {
    const tokens = this.state.session.tokens.value;
    const metrics = this.metrics.value;
    return tokens && metrics && new Typeset(tokens, metrics);
  });

  readonly layout = computed(() => {
    const typeset = this.typeset.value;
    const messages = this.state.session.messages.value;
    const rowTokens = rowTokensFor(this.state.session.options.value.height);
    return typeset && new Layout(typeset, messages, this.width.value, this.folded.value, rowTokens);
  });

  readonly annotations = computed((): Stretch[] => {
    const { labels, session } = this.state;
    const tags = labels.visibleTags.value.map(
      ({ name, ranges }): Stretch => ({ kind: "tag", name, ranges, color: labels.colorOf(name) }),
    );
    const spans = spanMarks(session.annotations.value.spans, (name) => labels.colorOfSpan(name));
    return [...tags, ...spans];
  });

  readonly geometry = computed(() => {
    const layout = this.layout.value;
    return layout && new Geometry(layout, this.annotations.value, this.height.value);
  });

  /** The same text stays at the top when rows are broken anew. */
  readonly top = computed(() => {
    const geometry = this.geometry.value;
    const scrolled = this.scrolled.value;
    if (!geometry || !scrolled) return 0;
    const { layout } = geometry;
    if (layout === scrolled.layout) return Math.min(scrolled.top, geometry.lastTop);
    const old = scrolled.layout.rows[Math.floor(scrolled.top)];
    if (!old || layout.typeset.tokens.sample !== scrolled.layout.typeset.tokens.sample) return 0;
    const row =
      old.kind === "text"
        ? layout.rowOf(old.start)
        : bisect(layout.rows.length, (index) => at(layout.rows, index).start >= old.start);
    return clamp(row + (scrolled.top % 1), 0, geometry.lastTop);
  });

  scrollTo(top: number): void {
    const geometry = this.geometry.value;
    if (!geometry) return;
    this.scrolled.value = { layout: geometry.layout, top: clamp(top, 0, geometry.lastTop) };
  }

  centre(row: number): void {
    this.scrollTo(this.geometry.value?.placeAbove(row, this.height.value / 3) ?? 0);
  }

  /** Unfolds and scrolls as little as it takes to show a token, or centres one that is far off. */
  reveal(position: number): void {
    const holder = this.layout.value?.rows[this.layout.value.rowOf(position)];
    if (holder?.kind === "fold") this.toggleFold(holder.start);
    const geometry = this.geometry.value;
    if (!geometry) return;
    const row = geometry.layout.rowOf(position);
    const top = this.top.value;
    const highest = geometry.placeAbove(row, ROOM_ABOVE);
    const lowest = geometry.placeAbove(row + 1, Math.max(1, geometry.height - ROOM_BELOW));
    const nearest = Math.min(Math.max(top, lowest), highest);
    if (Math.abs(nearest - top) > 5) this.centre(row);
    else if (nearest !== top) this.scrollTo(nearest);
  }

  toggleFold(start: number): void {
    const starts = new Set(this.folded.value);
    if (!starts.delete(start)) starts.add(start);
    this.folds.value = { stamp: this.state.session.tokens.value?.stamp ?? -1, starts };
  }
}
