/** The columns of an analysis store, of which the text shows one slice at a time. */
import { computed, type ReadonlySignal, signal } from "@preact/signals";
import { Inquiry } from "./inquiry";
import type { Heat, StoredView } from "./protocol";
import type { Session } from "./session";

/** A label or index along an axis, or a summary of the axis such as "mean". */
export type Pick = string | number;

export interface Slice {
  view: StoredView;
  /** One for each axis. With one more, a column of pairs shows that source and follows no pointer. */
  picks: Pick[];
  /** Each value is drawn on the token after its own. */
  shifted: boolean;
}

/** How the keys of all its slices begin. */
export const keyPrefix = (view: StoredView) => view.reference;

/** Whether it shows the sources of the token that is pointed at. */
export const followsPointer = ({ view, picks }: Slice) =>
  view.pairs && picks.length === view.axes.length;

/** The expression that names a slice. Only Python reads one. */
export function keyOf({ view, picks, shifted }: Slice): string {
  const listed = picks.map((pick) => JSON.stringify(pick)).join(", ");
  const key = keyPrefix(view) + (listed && `(${listed})`);
  return shifted ? `prev(${key})` : key;
}

export const initialSlice = (view: StoredView): Slice => ({
  view,
  picks: view.axes.map((axis) => axis.initial),
  shifted: view.predictsNext && !view.pairs,
});

export class Stored {
  /** `pointed` is the token whose sources are lit. */
  constructor(
    private readonly session: Session,
    private readonly pointed: ReadonlySignal<number | null>,
  ) {}

  readonly note = this.session.options.value.store;
  readonly views = this.note?.views ?? [];

  private readonly stamp = computed(() => this.session.tokens.value?.stamp);

  /** A store never changes, so its answers hold for as long as the tokens do. */
  readonly inquiry = computed(() => {
    void this.stamp.value;
    return new Inquiry(this.session.host, 64);
  });

  /** The slice that was last asked for here, so that the controls need not wait for Python. */
  private readonly asked = signal<Slice | null>(null);

  readonly slice = computed((): Slice | null => {
    const [key, asked] = [this.session.colorBy.value, this.asked.value];
    if (key === null) return null;
    if (asked && keyOf(asked) === key) return asked;
    const parsed = this.session.coloring.value?.slice;
    const view = this.views.find((it) => it.name === parsed?.column);
    return parsed && view ? { view, picks: parsed.picks, shifted: parsed.shifted } : null;
  });

  private last: { inquiry: Inquiry; heat: Heat | null } | null = null;

  /** What colours the text. Sources stay until the next ones have come, so that nothing flickers. */
  readonly heat = computed(() => {
    const [own, slice] = [this.session.heat.value, this.slice.value];
    if (own || !slice || !followsPointer(slice)) return own;
    const [key, position] = [this.session.colorBy.value, this.pointed.value];
    const [sample, inquiry] = [this.session.tokens.value?.sample, this.inquiry.value];
    if (key === null || sample === undefined || position === null) return null;
    const { answer, error } = inquiry.get({ kind: "sources", sample, key, position });
    if (answer !== undefined || error) this.last = { inquiry, heat: answer ?? null };
    return this.last?.inquiry === inquiry ? this.last.heat : null;
  });

  show(slice: Slice): void {
    this.asked.value = slice;
    void this.session.dispatch({ kind: "color", key: keyOf(slice) });
  }
}
