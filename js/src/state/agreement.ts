/** The Agreement tab: the figures of one measurement, and its queue of disputed units. */
import { batch, computed, effect, signal } from "@preact/signals";
import { tagColors } from "./colors";
import type { Editing } from "./editing";
import { Inquiry } from "./inquiry";
import type { AskDisputes, Disputes, Excerpt, Measurement } from "./protocol";
import { at } from "./ranges";
import type { Session } from "./session";
import { ROWS_AHEAD, rowKey, Worklist } from "./worklist";

/** The names that a unit is settled as, or null while it is open. */
export type Ruling = string[] | null;
export type Scope = Pick<AskDisputes, "unit" | "within">;

/** A label that a unit was given, and by whom. */
export interface Vote {
  names: string[];
  authors: string[];
}

const PAGE = 50;
/** Python is asked only in a pause of the labelling. */
const PAUSE_MS = 250;
export const DIGITS = [..."1234567890"];

export class Agreement {
  constructor(
    private readonly session: Session,
    private readonly editing: Editing,
  ) {}

  private readonly asked = this.session.options.value.collected ?? this.session.review.value;
  readonly scope = signal<Scope>({
    unit: this.asked?.unit ?? "sentence",
    within: this.asked?.within ?? null,
  });
  readonly measurement = signal<Measurement | null>(null);
  readonly disputes = signal<Disputes | null>(null);
  readonly error = signal<string | null>(null);
  readonly list = new Worklist<Ruling>(this.session, this.editing, () => this.ask());
  /** Which half shows where there is no room for both. */
  readonly half = signal<"queue" | "figures">("queue");
  /** The two authors of the confusion table. */
  readonly chosenPair = signal<string[]>([]);
  /** The labels of the table's cell that the queue is narrowed to. */
  readonly cell = signal<[number, number] | null>(null);

  private readonly inquiry = new Inquiry(this.session.host);
  /** By row, so that the text stays on screen while a new measurement's is fetched. */
  private readonly excerpts = new Map<string, Excerpt>();
  private wantsUpdate = false;
  /** The document's revision when Python was last asked. */
  private askedAt = -1;

  readonly offered = computed(
    () => !this.session.exported && (this.session.catalog.value.authors?.length ?? 0) > 1,
  );

  readonly pair = computed(() => {
    const { pairs = [], authors = [] } = this.measurement.value ?? {};
    const [first, second] = this.chosenPair.value;
    const chosen = pairs.find((it) => authors[it.first] === first && authors[it.second] === second);
    return chosen ?? pairs[0] ?? null;
  });

  /** The queue, as indices into the measurement's disputes. */
  readonly rows = computed(() => {
    const { starts = [], votes = [] } = this.measurement.value ?? {};
    const [cell, pair] = [this.cell.value, this.pair.value];
    const all = Array.from(starts, (_, row) => row);
    if (!cell || !pair) return all;
    return all.filter(
      (row) => votes[pair.first]?.[row] === cell[0] && votes[pair.second]?.[row] === cell[1],
    );
  });

  private readonly places = computed(
    () => new Map(this.rows.value.map((row, index) => [this.keyOf(row), index])),
  );
  readonly current = computed(() => this.places.value.get(this.list.cursor.value ?? "") ?? -1);

  /** One for each row of the queue. */
  readonly rulings = computed(() => {
    const { labels = [], rulings = [] } = this.disputes.value ?? {};
    const known = this.rows.value.map((row): Ruling => labels[rulings[row] ?? -1] ?? null);
    for (const [key, ruling] of this.list.unconfirmed()) {
      const index = this.places.value.get(key);
      if (index !== undefined) known[index] = ruling;
    }
    return known;
  });
  readonly openCount = computed(() => this.rulings.value.filter((it) => it === null).length);

  /** The codebook's keys. Other names get the free ones, and keep them for as long as the view lasts. */
  private readonly given = new Map<string, string>();
  readonly keys = computed(() => {
    const codes = this.session.codebook.value;
    const keys = new Map(codes.flatMap(({ key, name }) => (key ? [[key, name] as const] : [])));
    for (const { name } of this.measurement.value?.names ?? []) {
      const free = DIGITS.find((key) => !keys.has(key) && !this.given.has(key));
      if (free && ![...keys.values(), ...this.given.values()].includes(name))
        this.given.set(free, name);
    }
    return new Map([...this.given, ...keys]);
  });

  /** Without a codebook, spans are grey in the text, but a queue is much easier to read in colour. */
  readonly colors = computed(() =>
    tagColors(
      this.session.codebook.value.length > 0 ? [] : (this.session.catalog.value.spans ?? []),
      [],
    ),
  );

  confusion() {
    const [measurement, pair] = [this.measurement.value?.id, this.pair.value];
    if (measurement === undefined || !pair) return undefined;
    const { first, second } = pair;
    return this.inquiry.get({ kind: "confusion", measurement, first, second }).answer;
  }

  /** Undefined until it has been fetched. */
  excerptAt(index: number): Excerpt | undefined {
    const [measurement, row] = [this.measurement.value?.id, this.rows.value[index]];
    if (measurement === undefined || row === undefined) return undefined;
    const first = index - (index % PAGE);
    const rows = this.rows.value.slice(first, first + PAGE);
    const excerpt = this.inquiry.get({ kind: "excerpts", measurement, rows }).answer?.[
      index - first
    ];
    if (excerpt) this.excerpts.set(this.keyOf(row), excerpt);
    return this.excerpts.get(this.keyOf(row));
  }

  votesAt(index: number): Vote[] {
    const { authors = [], votes = [] } = this.measurement.value ?? {};
    const byLabel = new Map<number, Vote>();
    for (const [number, author] of authors.entries()) {
      const label = votes[number]?.[this.rows.value[index] ?? -1] ?? -1;
      const names = this.disputes.value?.labels[label];
      if (names)
        byLabel.set(label, { names, authors: [...(byLabel.get(label)?.authors ?? []), author] });
    }
    return [...byLabel.values()];
  }

  moveTo(index: number): void {
    const row = this.rows.value[index];
    if (row !== undefined) this.list.cursor.value = this.keyOf(row);
  }

  /** The next open row in that direction, going round at the end. -1 if there is none. */
  nextOpen(from: number, step: 1 | -1): number {
    const rulings = this.rulings.value;
    const near =
      step > 0 ? rulings.indexOf(null, from + 1) : rulings.slice(0, from).lastIndexOf(null);
    return near >= 0 ? near : step > 0 ? rulings.indexOf(null) : rulings.lastIndexOf(null);
  }

  /** Settles the current row and goes on or, with null, opens it again. */
  settle(names: Ruling): void {
    const index = this.current.value;
    const target = this.excerpts.get(this.list.cursor.value ?? "")?.place;
    const [disputed] = this.votesAt(index).flatMap((vote) => vote.names);
    if (!target || disputed === undefined) return;
    const edit = { kind: "settle", target, names, disputed } as const;
    if (!this.list.decide(edit, names, this.rulings.value[index] ?? null) || !names) return;
    const next = this.nextOpen(index, 1);
    // A row further on was out of sight, so the key after this one is not for it.
    if (next > index && next <= index + ROWS_AHEAD) this.moveTo(next);
    else this.arriveAt(next);
  }

  setScope(change: Partial<Scope>): void {
    batch(() => {
      this.scope.value = { ...this.scope.value, ...change };
      this.measurement.value = this.disputes.value = this.cell.value = this.error.value = null;
      this.excerpts.clear();
      this.list.forget();
    });
    this.update();
  }

  narrow(cell: [number, number] | null, pair = this.chosenPair.value): void {
    batch(() => {
      this.cell.value = cell;
      this.chosenPair.value = pair;
      if (cell || this.current.value < 0) this.arriveAt(this.nextOpen(-1, 1));
    });
  }

  /** Measures again if any label has changed, however large the document is. */
  update(): void {
    this.wantsUpdate = true;
    this.error.value = null;
    void this.list.refresh();
  }

  /** Keeps the tab up to date, until the result is called. */
  watch(): () => void {
    const known = this.disputes.value;
    // While the tab was shut, anything may have been labelled.
    if (known && this.askedAt !== this.session.revision.value)
      this.disputes.value = { ...known, stale: true };
    this.update();
    return effect(() => {
      if (this.session.revision.value === this.askedAt) return;
      const timer = setTimeout(() => void this.list.refresh(), PAUSE_MS);
      return () => clearTimeout(timer);
    });
  }

  private arriveAt(index: number): void {
    const row = this.rows.value[index];
    this.list.arriveAt(row === undefined ? null : this.keyOf(row));
  }

  private keyOf(row: number): string {
    const { samples = [], starts = [] } = this.measurement.value ?? {};
    return rowKey(at(samples, row), at(starts, row));
  }

  private async ask(): Promise<(() => void) | null> {
    if (this.error.value) return null;
    const [scope, update] = [this.scope.value, this.wantsUpdate];
    this.wantsUpdate = false;
    this.askedAt = this.session.revision.value;
    const outcome = await this.session.host
      .ask({ kind: "disputes", ...scope, known: this.measurement.value?.id ?? null, update })
      .catch((error: Error) => error.message);
    if (this.scope.value !== scope) return null;
    if (typeof outcome === "string") {
      this.error.value = outcome;
      return null;
    }
    return () => {
      // A cell is two numbers, which stand for other labels once the names have changed.
      const labels = this.cell.value?.map(
        (label) => [label, this.disputes.value?.labels[label]] as const,
      );
      if (labels?.some(([label, names]) => `${outcome.labels[label]}` !== `${names}`))
        this.cell.value = null;
      this.disputes.value = outcome;
      if (outcome.measurement) this.measurement.value = outcome.measurement;
      if (this.current.value < 0) this.arriveAt(this.nextOpen(-1, 1));
    };
  }
}
