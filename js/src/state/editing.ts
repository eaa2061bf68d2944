import { computed } from "@preact/signals";
import type { Labels } from "./labels";
import type { Edit, EditSpan, Place, Span, Target, ValueType } from "./protocol";
import { overlaps, type Ranges, subtract } from "./ranges";
import type { Selection } from "./selection";
import type { Session } from "./session";

/** What an edit applies to, and the part of it that is on screen. */
export interface Subject {
  target: Target;
  place: Place | null;
}

export interface ExtraDraft {
  key: string;
  type: ValueType;
  text: string;
}

/** The type that a typed value most likely has. */
export function guessType(text: string): ValueType {
  const value = text.trim();
  if (/^(true|false)$/i.test(value)) return "boolean";
  if (/^[-+]?((\d+\.?\d*|\.\d+)(e[-+]?\d+)?|nan|inf|infinity)$/i.test(value)) return "number";
  // What opens like an object is meant as one, and a slip in it should be pointed out.
  return /^[[\s]*\{\s*"/.test(value) || (/^([[{]|null$)/.test(value) && isJson(value))
    ? "json"
    : "text";
}

/** As Python reads it, where NaN and Infinity are numbers. */
function isJson(text: string): boolean {
  try {
    JSON.parse(text.replace(/\b(NaN|Infinity)\b/g, "0"));
    return true;
  } catch {
    return false;
  }
}

const subjectAt = (place: Place | null): Subject | null => place && { target: place, place };

export class Editing {
  constructor(
    private readonly session: Session,
    private readonly selection: Selection,
    private readonly labels: Labels,
  ) {}

  private readonly selected = computed(() => subjectAt(this.selection.place.value));

  readonly canUndo = computed(() => this.session.next.value.undo !== null);
  readonly canRedo = computed(() => this.session.next.value.redo !== null);

  /** The visible tags that touch the selection, and can be taken off it. */
  readonly selectedTags = computed(() =>
    this.touchingSelection(this.labels.visibleTags.value)
      .map((tag) => tag.name)
      .filter((name) => !this.labels.isProtected(name)),
  );

  readonly selectedSpans = computed(() =>
    this.touchingSelection(this.session.annotations.value.spans),
  );

  /** One token of the shown sample, whatever is selected. */
  token(position: number): Subject | null {
    return subjectAt(this.session.placeOf([[position, position + 1]]));
  }

  tag(name: string, subject = this.selected.value): void {
    if (!subject || !this.mayChange(name)) return;
    this.labels.setHidden(name, false);
    void this.apply({ kind: "tag", target: subject.target, name }, subject.place);
  }

  untag(names = this.selectedTags.value, subject = this.selected.value): void {
    if (!subject || !this.allowed() || !names.every((name) => this.mayChange(name))) return;
    if (names.length > 0)
      void this.apply({ kind: "untag", target: subject.target, names }, subject.place);
    else if (this.session.catalog.value.protected?.length)
      this.session.inform(
        "There is no tag to take off. Only Python can change chat roles and padding.",
      );
  }

  /** In one sample, or with null in all. Says whether the new name can be used. */
  renameTag(name: string, to: string, sample: number | null): boolean {
    if (!this.mayChange(to)) return false;
    const isNew = !this.labels.names.value.includes(to);
    // The old name stays hidden too, for the samples that keep it and for an undo.
    if (isNew) this.labels.setHidden(to, this.session.hidden.value.includes(name));
    void this.apply({ kind: "rename_tag", sample, name, to });
    return true;
  }

  deleteTag(name: string, sample: number | null): void {
    // The next click would bring it back.
    if (this.labels.armed.value === name && this.labels.isOnlyIn(name, sample))
      this.labels.disarm();
    void this.apply({ kind: "delete_tag", sample, name });
  }

  /** Tags the selection or, with nothing selected, arms the label. */
  useLabel(name: string): void {
    if (this.selected.value) this.tag(name);
    else if (this.allowed() && this.mayChange(name)) this.labels.toggleArmed(name);
  }

  applyArmed(): void {
    const name = this.labels.armed.value;
    const tagged =
      this.session.annotations.value.tags.find((tag) => tag.name === name)?.ranges ?? [];
    // The second click of a double click often selects nothing new.
    if (name !== null && subtract(this.selection.ranges.value, tagged).length > 0) this.tag(name);
  }

  async setExtra(draft: ExtraDraft, subject = this.selected.value): Promise<boolean> {
    if (!subject) return false;
    return this.apply({ kind: "set_extra", target: subject.target, ...draft }, subject.place);
  }

  removeExtra(key: string, subject = this.selected.value): void {
    if (!subject) return;
    void this.apply({ kind: "remove_extra", target: subject.target, key }, subject.place);
  }

  addSpan(name: string): void {
    const target = this.selection.place.value;
    if (target) void this.apply({ kind: "add_span", target, name }, target);
  }

  async editSpan({ key }: Span, changes: Omit<EditSpan, "kind" | "sample" | "key">) {
    const sample = this.session.tokens.value?.sample;
    if (sample === undefined) return false;
    return this.apply({ kind: "edit_span", sample, key, ...changes }, changes.target ?? null);
  }

  deleteSpan({ key }: Span): void {
    const sample = this.session.tokens.value?.sample;
    if (sample !== undefined) void this.apply({ kind: "delete_span", sample, key });
  }

  undo(): void {
    const edit = this.session.next.value.undo;
    if (edit !== null) void this.apply({ kind: "undo", edit });
  }

  redo(): void {
    const edit = this.session.next.value.redo;
    if (edit !== null) void this.apply({ kind: "redo", edit });
  }

  /** Says so if the document is read-only. */
  allowed(): boolean {
    const { readOnly } = this.session.options.value;
    if (readOnly) this.session.inform("This explorer is read-only.");
    return !readOnly;
  }

  async apply(edit: Edit, place: Place | null = null): Promise<boolean> {
    if (!this.allowed()) return false;
    this.session.notice.value = null;
    this.selection.stopKeeping();
    return this.session.dispatch(edit, place ?? undefined);
  }

  /** Says why not, if Python would refuse to change the tag. */
  private mayChange(name: string): boolean {
    if (!this.labels.isProtected(name)) return true;
    this.session.report(
      `“${name}” marks a chat role or padding, which only Python can change. Choose another name.`,
    );
    return false;
  }

  private touchingSelection<T extends { ranges: Ranges }>(annotations: T[]): T[] {
    const pairs = this.selection.pairs.value;
    return annotations.filter(({ ranges }) => pairs.some((pair) => overlaps(ranges, ...pair)));
  }
}
