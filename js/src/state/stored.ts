/** The columns of an analysis store, of which the text shows one slice at a time. */
import { computed, type ReadonlySignal } from "@preact/signals";
import { Inquiry } from "./inquiry";
import type { Fact, Heat } from "./protocol";
import type { Session } from "./session";

/** A label or index along an axis, or a summary of the axis such as "mean". */
export type Pick = string | number;

export interface Axis {
  name: string;
  /** Null where there are too many to list, or where samples differ. */
  labels: Pick[] | null;
  size: number | null;
  summaries: string[];
  initial: Pick;
}

export interface StoredView {
  name: string;
  description: string;
  /** It has a value for each pair of tokens. */
  pairs: boolean;
  latents: boolean;
  predictsNext: boolean;
  axes: Axis[];
}

export interface StoreNote {
  views: StoredView[];
  lens: boolean;
  graphs: boolean;
}

export interface Slice {
  view: StoredView;
  picks: Pick[];
  /** Each value is drawn on the token after its own. */
  shifted: boolean;
}

export type StoredQuestion =
  | { kind: "sources"; sample: number; key: string; position: number }
  | { kind: "latents"; sample: number; key: string }
  | { kind: "stored"; sample: number; key: string | null; position: number };

export interface StoredAnswers {
  sources: Heat | null;
  /** The strongest in a sample, each with its peak. */
  latents: [number, number][];
  /** Each with the key that colours the text by it, if one does. */
  stored: (Fact & { key: string | null })[];
}

/** How the keys of all its slices begin. */
export const keyPrefix = ({ name }: StoredView) => `store.${name}`;

/** The other side of `parse_key` in inif/search/stored.py. */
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

/** `extras` hide the columns of their names, unless the key starts with "store.". */
export function parseKey(key: string, views: StoredView[], extras: string[]): Slice | null {
  const inner = /^prev\((.*)\)$/s.exec(key)?.[1];
  const [, called, listed = ""] = /^(.*?)\((.*)\)$/s.exec(inner ?? key) ?? [];
  const name = called ?? inner ?? key;
  const view = views.find(
    (it) => keyPrefix(it) === name || (it.name === name && !extras.includes(key)),
  );
  if (!view) return null;
  try {
    const given: Pick[] = JSON.parse(`[${listed.replace(/"[^"]*"|'([^']*)'/g, requoted)}]`);
    const picks = view.axes.map(({ labels, initial }, index) => {
      const pick = given[index] ?? initial;
      const fromEnd = typeof pick === "number" && pick < 0 && !labels?.includes(pick);
      return (fromEnd ? labels?.at(pick) : undefined) ?? pick;
    });
    return { view, picks, shifted: inner !== undefined };
  } catch {
    return null;
  }
}

const requoted = (text: string, single?: string) =>
  single === undefined ? text : JSON.stringify(single);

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

  readonly slice = computed(() => {
    const key = this.session.colorBy.value;
    if (key === null || this.views.length === 0) return null;
    const extras = this.session.catalog.value.extras.map((extra) => extra.key);
    return parseKey(key, this.views, extras);
  });

  private last: { inquiry: Inquiry; heat: Heat | null } | null = null;

  /** What colours the text. Sources stay until the next ones have come, so that nothing flickers. */
  readonly heat = computed(() => {
    const own = this.session.heat.value;
    if (own || !this.slice.value?.view.pairs) return own;
    const [key, position] = [this.session.colorBy.value, this.pointed.value];
    const [sample, inquiry] = [this.session.tokens.value?.sample, this.inquiry.value];
    if (key === null || sample === undefined || position === null) return null;
    const { answer, error } = inquiry.get({ kind: "sources", sample, key, position });
    if (answer !== undefined || error) this.last = { inquiry, heat: answer ?? null };
    return this.last?.inquiry === inquiry ? this.last.heat : null;
  });

  show(slice: Slice): void {
    void this.session.dispatch({ kind: "color", key: keyOf(slice) });
  }
}
