import { computed, signal } from "@preact/signals";
import { countOf } from "./ranges";
import type { Session } from "./session";
import { stable } from "./stable";

const PALETTE = [
  "#0d9488",
  "#8b5cf6",
  "#db2777",
  "#2563eb",
  "#3f9b1f",
  "#c2570c",
  "#dc2626",
  "#0891b2",
  "#a17a06",
  "#c026d3",
] as const;

/** The first colours differ most from each other and from the heat map, so they go first. */
const DISTINCT = 5;

export interface Label {
  name: string;
  color: string;
  /** The number key that applies it. */
  digit: number | null;
}

function hash(text: string): number {
  let value = 0;
  for (const character of text) value = (value * 31 + (character.codePointAt(0) ?? 0)) >>> 0;
  return value;
}

/** A name picks its own colour, and moves on to a free one only if that is taken. */
function colorFor(name: string, taken: Set<string>): string {
  const first = hash(name) % DISTINCT;
  const choices = [...PALETTE.slice(first, DISTINCT), ...PALETTE];
  return choices.find((color) => !taken.has(color)) ?? (choices[0] as string);
}

export function colorsFor(names: readonly string[]): string[] {
  const colors: string[] = [];
  for (const name of names) colors.push(colorFor(name, new Set(colors)));
  return colors;
}

/** Names keep their number and colour for as long as they exist, so that a key keeps its meaning. */
export function assignLabels(before: readonly Label[], names: readonly string[]): Label[] {
  const wanted = new Set(names);
  const labels = before.filter((label) => wanted.delete(label.name));
  const colors = new Set(labels.map((label) => label.color));
  const digits = [1, 2, 3, 4, 5, 6, 7, 8, 9].filter((digit) =>
    labels.every((label) => label.digit !== digit),
  );
  for (const name of wanted) {
    const color = colorFor(name, colors);
    colors.add(color);
    labels.push({ name, color, digit: digits.shift() ?? null });
  }
  return labels.sort((a, b) => (a.digit ?? 10) - (b.digit ?? 10));
}

export class Labels {
  constructor(private readonly session: Session) {}

  private assigned: Label[] = [];

  /** The label that every new selection gets. */
  readonly armed = signal<string | null>(null);

  readonly all = stable(() => {
    const { options, catalog, annotations } = this.session;
    const tags = [...catalog.value.tags, ...annotations.value.tags].map((tag) => tag.name);
    this.assigned = assignLabels(this.assigned, [...options.value.labels, ...tags]);
    return this.assigned;
  });

  readonly names = computed(() => this.all.value.map((label) => label.name));

  private readonly colors = computed(
    () => new Map(this.all.value.map((label) => [label.name, label.color])),
  );

  readonly visibleTags = computed(() =>
    this.session.annotations.value.tags.filter(
      (tag) => !this.session.hidden.value.includes(tag.name),
    ),
  );

  colorOf(name: string): string {
    return this.colors.value.get(name) ?? PALETTE[0];
  }

  countHere(name: string): number {
    return countOf(
      this.session.annotations.value.tags.find((tag) => tag.name === name)?.ranges ?? [],
    );
  }

  toggleArmed(name: string): void {
    this.armed.value = this.armed.value === name ? null : name;
  }

  toggleHidden(name: string): void {
    const hidden = this.session.hidden.value;
    const names = hidden.includes(name) ? hidden.filter((it) => it !== name) : [...hidden, name];
    void this.session.dispatch({ kind: "hide", names });
  }
}
