/** The tag names on offer, each with the number key that applies it. */
import { computed, signal } from "@preact/signals";
import { codeColors, tagColors } from "./colors";
import type { History } from "./protocol";
import { countOf } from "./ranges";
import type { Session } from "./session";
import { stable } from "./stable";

export interface Label {
  /** Stays the same when the label is renamed. */
  id: number;
  name: string;
  /** The number key that applies it. */
  digit: number | null;
}

type Rename = History["renames"][number];

const DIGITS = [1, 2, 3, 4, 5, 6, 7, 8, 9];

export class Labels {
  constructor(private readonly session: Session) {}

  private assigned: Label[] = [];
  private nextId = 0;
  /** The renames that `assigned` has been through, each with the label that took the new name. */
  private readonly followed: { rename: Rename; label: number | null }[] = [];
  /** A name that comes back, as after an undo, gets its old key if that is still free. */
  private readonly lastDigits = new Map<string, number>();
  private readonly armedId = signal<number | null>(null);

  private readonly pendingRenames = computed(() =>
    this.session.edits.value.flatMap(({ command }): Rename[] =>
      command.kind === "rename_tag" ? [command] : [],
    ),
  );

  /** Labels keep their key for as long as they exist, so that a key keeps its meaning. */
  readonly all = stable(() => {
    const { options, catalog, annotations, history } = this.session;
    const pending = this.pendingRenames.value;
    if (this.nextId === 0) this.offer(options.value.labels);
    this.follow([...history.value.renames, ...pending]);

    const renamed = this.followed.filter(({ label }) => label !== null).map((it) => it.rename);
    const given = options.value.labels.map((first) =>
      renamed.reduce((name, rename) => (name === rename.name ? rename.to : name), first),
    );
    const inDocument = catalog.value.tags
      .map(({ name }) => name)
      .filter((name) => !pending.some((it) => it.name === name && this.isOnlyIn(name, it.sample)));
    const inSample = annotations.value.tags.map(({ name }) => name);
    const armed = this.assigned.filter(({ id }) => id === this.armedId.value).map((it) => it.name);
    this.offer([...given, ...inDocument, ...inSample, ...pending.map(({ to }) => to), ...armed]);
    return this.assigned.filter(({ name }) => !this.session.isConcealed(name));
  });

  readonly names = computed(() => this.all.value.map((label) => label.name));

  /** The names that an edit may use. */
  readonly editableNames = computed(() => this.names.value.filter((it) => !this.isProtected(it)));

  /** The label that every new selection gets. */
  readonly armed = computed(
    () => this.all.value.find(({ id }) => id === this.armedId.value)?.name ?? null,
  );

  private readonly namesInDocument = stable(() =>
    this.session.catalog.value.tags.map(({ name }) => name),
  );

  private readonly codeColors = computed(() => codeColors(this.session.codebook.value));
  private readonly colors = computed(() => tagColors(this.namesInDocument.value, this.names.value));

  readonly visibleTags = computed(() =>
    this.session.annotations.value.tags.filter(
      (tag) => !this.session.hidden.value.includes(tag.name),
    ),
  );

  colorOf(name: string): string {
    return this.codeColors.value.get(name) ?? this.colors.value.get(name) ?? "gray";
  }

  colorOfSpan(name: string): string {
    return this.codeColors.value.get(name) ?? "var(--inif-muted)";
  }

  countHere(name: string): number {
    return countOf(
      this.session.annotations.value.tags.find((tag) => tag.name === name)?.ranges ?? [],
    );
  }

  /** Whether the name marks a chat role or padding, which only Python can change. */
  isProtected(name: string): boolean {
    return this.session.catalog.value.protected?.includes(name) ?? false;
  }

  /** Whether no sample but this one has the tag. Null stands for all samples. */
  isOnlyIn(name: string, sample: number | null): boolean {
    const holders = this.session.catalog.value.tags.find((tag) => tag.name === name)?.samples;
    return sample === null || !holders?.some((key) => key !== sample);
  }

  toggleArmed(name: string): void {
    const label = this.all.value.find((it) => it.name === name);
    this.armedId.value = label && this.armed.value !== name ? label.id : null;
  }

  disarm(): void {
    this.armedId.value = null;
  }

  setHidden(name: string, hide: boolean): void {
    const hidden = this.session.hidden.value;
    if (hidden.includes(name) === hide) return;
    const names = hide ? [...hidden, name] : hidden.filter((it) => it !== name);
    void this.session.dispatch({ kind: "hide", names });
  }

  /** Drops the labels that are not among `names`, and gives the new ones the free keys. */
  private offer(names: readonly string[]): void {
    const wanted = new Set(names);
    const labels = this.assigned.filter(({ name }) => wanted.delete(name));
    const free = new Set(DIGITS.filter((digit) => labels.every((it) => it.digit !== digit)));
    for (const name of wanted) {
      // In a review, the number keys are the codebook's.
      const choices =
        this.isProtected(name) || this.session.review.peek()
          ? []
          : [this.lastDigits.get(name), ...free];
      const digit = choices.find((it) => it !== undefined && free.delete(it)) ?? null;
      labels.push({ id: this.nextId++, name, digit });
    }
    for (const { name, digit } of labels) if (digit !== null) this.lastDigits.set(name, digit);
    this.assigned = labels.sort((a, b) => (a.digit ?? 10) - (b.digit ?? 10));
  }

  /** Takes back the renames that were undone or refused, and then makes the new ones. */
  private follow(renames: Rename[]): void {
    const stale = this.followed.findIndex(
      ({ rename }, index) =>
        rename.name !== renames[index]?.name || rename.to !== renames[index].to,
    );
    for (const { rename, label } of stale < 0 ? [] : this.followed.splice(stale).reverse())
      if (label !== null) this.rename(label, rename.name);
    for (const rename of renames.slice(this.followed.length)) {
      const label = this.labelToRename(rename);
      if (label !== null) this.rename(label, rename.to);
      this.followed.push({ rename, label });
    }
  }

  /** An armed label always follows. Another stays if its name lives on, or the new one has a key. */
  private labelToRename({ name, to, sample }: Rename): number | null {
    const id = this.assigned.find((label) => label.name === name)?.id;
    if (id === undefined) return null;
    const isNew = this.assigned.every((label) => label.name !== to);
    return id === this.armedId.value || (isNew && this.isOnlyIn(name, sample)) ? id : null;
  }

  private rename(id: number, name: string): void {
    if (this.assigned.every((label) => label.id !== id)) return;
    this.assigned = this.assigned
      .filter((label) => label.id === id || label.name !== name)
      .map((label) => (label.id === id ? { ...label, name } : label));
  }
}
