/** The review of a sample unit by unit. Its row is the selection, so it is shared with the token view. */
import { batch, computed, signal } from "@preact/signals";
import type { Editing } from "./editing";
import type { Focus } from "./focus";
import { ReviewProgress } from "./progress";
import type { Edit, Place, Span } from "./protocol";
import { clamp, countOf, firstEndingAfter, type Pair, pairAt, toPairs } from "./ranges";
import type { SampleList } from "./samples";
import type { Selection } from "./selection";
import type { Session } from "./session";
import { isLabelBy, spansWith, touches } from "./spans";
import { TypeAhead } from "./typeAhead";
import { resumingRow } from "./units";

export class Labelling {
  constructor(
    private readonly session: Session,
    private readonly selection: Selection,
    private readonly editing: Editing,
    private readonly samples: SampleList,
    private readonly focus: Focus,
  ) {}

  readonly progress = new ReviewProgress(this.session, this.samples);
  readonly typeAhead = new TypeAhead(this.session);

  readonly isOn = computed(() => Boolean(this.session.review.value));
  readonly wantsRows = signal(true);
  readonly showsRows = computed(() => this.isOn.value && this.wantsRows.value);
  readonly count = computed(() => countOf(this.progress.units.value));

  /** The key of the span whose note is being typed in its row. */
  readonly noting = signal<string | null>(null);
  /** The selection with which the last row was left. A further key must not change that row. */
  private readonly pastEnd = signal<Pair[] | null>(null);
  /** The row that was just labelled and left, for as long as the selection stays. */
  private behind: { row: number; pairs: Pair[] } | null = null;
  private readonly placesOfEdits = new Map<string | null, Place>();

  /** The current unit, or `count` after the last. */
  readonly row = computed(() => {
    const { units, byUnit, isFinished } = this.progress;
    const pairs = this.selection.pairs.value;
    const position = pairs[0]?.[0] ?? this.selection.cursor.value;
    if (this.pastEnd.value === pairs) return this.count.value;
    if (position !== null)
      return clamp(firstEndingAfter(units.value, position), 0, this.count.value - 1);
    return isFinished.value ? 0 : resumingRow(byUnit.value, units.value, this.session.by.value);
  });

  /** What a label goes on: the current unit or, in the token view, the selection. */
  readonly place = computed(() => {
    if (!this.showsRows.value) return this.selection.place.value;
    const row = this.row.value;
    return row < this.count.value ? this.placeOf(row) : null;
  });

  readonly spansHere = computed(() => {
    if (this.showsRows.value) return this.progress.byUnit.value.get(this.row.value) ?? [];
    return this.editing.selectedSpans.value;
  });

  readonly suggestion = computed(() =>
    this.spansHere.value.find((it) => it.status === "suggested"),
  );

  moveTo(row: number): void {
    const count = this.count.value;
    if (count === 0) return;
    batch(() => {
      this.noting.value = null;
      this.selection.set([pairAt(this.progress.units.value, clamp(row, 0, count - 1))]);
      this.pastEnd.value = row >= count ? this.selection.pairs.value : null;
    });
  }

  label(name: string, stay = false): void {
    const [target, row] = [this.place.value, this.row.value];
    if (!this.editing.allowed()) return;
    if (!target) {
      const hint = "That was the last one. Press d to finish this sample.";
      this.session.inform(this.showsRows.value ? hint : "Select some tokens first.");
      return;
    }
    batch(() => {
      this.change({ kind: "label", target, name }, target);
      if (this.showsRows.value) this.leave(row, stay);
    });
  }

  /** The decision is a span of one's own, and the suggestion stays as its maker left it. */
  decide(span: Span, status: "labelled" | "rejected"): void {
    const target = this.session.placeOf(toPairs(span.ranges));
    const row = this.row.value;
    if (!target || !this.editing.allowed()) return;
    batch(() => {
      this.change({ kind: "label", target, name: span.name, status }, target);
      if (this.showsRows.value) this.leave(row, status === "rejected");
    });
  }

  /** Says whether the author had a label to take off. */
  unlabel(): boolean {
    this.returnToLabel();
    const target = this.place.value;
    const { annotations, by } = this.session;
    const ranges = target?.ranges.flat() ?? [];
    const isOwn = (span: Span) => isLabelBy(span, by.value) && touches(span, ranges);
    if (!target || (this.isForeseen && !annotations.value.spans.some(isOwn))) return false;
    this.change({ kind: "unlabel", target }, target);
    return true;
  }

  openNote(): void {
    if (!this.editing.allowed()) return;
    this.returnToLabel();
    const own = this.session.switching.value ? undefined : this.ownLabel();
    if (own) {
      this.focus.setTyping(true);
      this.noting.value = own.key;
    } else this.focus.refuse("A note goes with your label, so label this one first.");
  }

  finish(): void {
    if (!this.editing.allowed()) return;
    this.setFinished(true);
    const next = this.progress.nextUnfinished();
    if (next === null) this.session.inform("Every sample in the list is done.");
    else this.samples.show(next);
  }

  setFinished(finished: boolean): void {
    const place = this.place.value ?? this.session.placeOf([]);
    if (place && (finished !== this.progress.isFinished.value || !this.isForeseen))
      this.change({ kind: "finish", sample: place.sample, finished }, place);
  }

  /** The rows go back to the edit, which may be in a sample that has been left. */
  undo(): void {
    const place = this.placesOfEdits.get(this.session.next.value.undo);
    this.editing.undo();
    if (!place || !this.showsRows.value) return;
    this.pastEnd.value = null;
    void this.session.dispatch({ kind: "show", sample: place.sample, ranges: place.ranges });
  }

  /** Whether the page shows what Python will have. It cannot foresee what an undo does. */
  private get isForeseen(): boolean {
    const kinds = ["undo", "redo", "discard"];
    return this.session.edits.value.every(({ command }) => !kinds.includes(command.kind));
  }

  private placeOf(row: number): Place | null {
    return this.session.placeOf([pairAt(this.progress.units.value, row)]);
  }

  private ownLabel(): Span | undefined {
    return this.spansHere.value.find((span) => isLabelBy(span, this.session.by.value));
  }

  private leave(row: number, stay: boolean): void {
    this.moveTo(stay ? row : row + 1);
    this.behind = { row, pairs: this.selection.pairs.value };
  }

  /** A key for a label, pressed on an empty row, is meant for the label that was just given. */
  private returnToLabel(): void {
    if (!this.showsRows.value) return;
    const { behind } = this;
    const isMeant = behind?.pairs === this.selection.pairs.value && !this.ownLabel();
    this.moveTo(isMeant ? behind.row : this.row.value);
    this.behind = null;
  }

  /** An edit that changes nothing is not sent, so that the next undo names a real one. */
  private change(edit: Edit, place: Place): void {
    const { allAnnotations, by, codebook, next } = this.session;
    const { spans } = allAnnotations.value;
    if (edit.kind === "label" && this.isForeseen) {
      const who = { by: by.value, codebook: codebook.value };
      const after = spansWith(spans, edit, place.ranges.flat(), who);
      if (after.length === spans.length && after.every((it, index) => it === spans[index])) return;
    }
    const latest = next.value.undo;
    void this.editing.apply(edit, edit.kind === "finish" ? null : place);
    if (next.value.undo !== latest) this.placesOfEdits.set(next.value.undo, place);
  }
}
