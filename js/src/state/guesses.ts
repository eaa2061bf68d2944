/** "More like this": a probe's guesses, as a list that is accepted or rejected from the top down. */
import { batch, computed, effect, signal } from "@preact/signals";
import type { Editing } from "./editing";
import type { Guesses as Answer, AskGuesses, Excerpt } from "./protocol";
import { overlaps } from "./ranges";
import type { Session } from "./session";
import { placeKey, Worklist } from "./worklist";

export type Decided = Answer["decisions"][number];
export type Wanted = Pick<AskGuesses, "name" | "unit" | "within">;

/** Whoever decides quickly reads one row ahead, so that row stays too when the rest are ranked anew. */
const KEPT_AHEAD = 1;
/** More are fetched when the cursor comes this near to the end. */
const NEAR_END = 10;

export class Guesses {
  constructor(
    private readonly session: Session,
    private readonly editing: Editing,
  ) {}

  readonly wanted = signal<Wanted | null>(null);
  readonly answer = signal<Answer | null>(null);
  readonly error = signal<string | null>(null);
  readonly rows = signal<readonly Excerpt[]>([]);
  readonly list = new Worklist<Decided>(this.session, this.editing, () => this.ask());
  private readonly confirmed = signal(new Map<string, Decided>());

  readonly offered = computed(
    () => Boolean(this.session.options.value.canGuess) && !this.session.options.value.readOnly,
  );

  /** The names that there are examples of. */
  readonly names = computed(() => {
    const { tags, spans = [], protected: roles = [] } = this.session.catalog.value;
    const names = new Set([...tags.map(({ name }) => name), ...spans]);
    return [...names].filter((name) => !roles.includes(name));
  });

  /** -1 while there is no row, or once the last one is decided. */
  readonly current = computed(() =>
    this.rows.value.findIndex(({ place }) => placeKey(place) === this.list.cursor.value),
  );

  private readonly decisions = computed(
    () => new Map([...this.confirmed.value, ...this.list.unconfirmed()]),
  );

  decisionOn({ place }: Excerpt): Decided {
    return this.decisions.value.get(placeKey(place)) ?? null;
  }

  /** What "more like this" means here: a name under the cursor, or else the one that is under way. */
  nameAt(cursor: number | null): string | undefined {
    const { tags, spans } = this.session.annotations.value;
    const names = this.names.value;
    const here = [...spans.filter(({ status }) => !status), ...tags].find(
      ({ name, ranges }) =>
        cursor !== null && names.includes(name) && overlaps(ranges, cursor, cursor + 1),
    );
    return here?.name ?? this.wanted.value?.name ?? (names.length === 1 ? names[0] : undefined);
  }

  /** A name that is under way goes on where it was. A review's own names keep its units. */
  startLike(name: string): void {
    if (name === this.wanted.value?.name && !this.error.value) return;
    const isCode = this.session.codebook.value.some((code) => code.name === name);
    const review = isCode ? this.session.review.value : null;
    this.start({ name, unit: review?.unit ?? null, within: review?.within ?? null });
  }

  /** With null, it ends. */
  start(wanted: Wanted | null): void {
    batch(() => {
      this.wanted.value = wanted;
      this.answer.value = this.error.value = null;
      this.rows.value = [];
      this.confirmed.value = new Map();
      this.list.forget();
    });
  }

  moveTo(index: number): void {
    const row = this.rows.value[index];
    this.list.cursor.value = row ? placeKey(row.place) : null;
    if (index + NEAR_END >= this.rows.value.length) void this.list.refresh();
  }

  decide(status: NonNullable<Decided>): void {
    const index = this.current.value;
    const row = this.rows.value[index];
    const name = this.wanted.value?.name;
    if (!row || name === undefined) return;
    const edit = { kind: "label", target: row.place, name, status, source: "suggest" } as const;
    const before = this.decisionOn(row);
    if (before !== status && !this.list.decide(edit, status, before)) return;
    this.moveTo(this.rows.value.findIndex((it, at) => at > index && !this.decisionOn(it)));
  }

  /** Keeps the list up to date, until the result is called. */
  watch(): () => void {
    return effect(() => {
      void [this.wanted.value, this.session.revision.value, this.session.isBlind.value];
      void this.list.refresh();
    });
  }

  retry(): void {
    this.error.value = null;
    void this.list.refresh();
  }

  /** The rows that stay where they are: those that were decided or passed, and those being read. */
  private kept(): Excerpt[] {
    const rows = this.rows.value;
    const current = this.current.value;
    const last = current < 0 ? rows.length : current + KEPT_AHEAD;
    const lastDecided = rows.map((row) => this.decisionOn(row) !== null).lastIndexOf(true);
    return rows.slice(0, Math.max(last, lastDecided) + 1);
  }

  private async ask(): Promise<(() => void) | null> {
    const wanted = this.wanted.value;
    // A run of the model that was stopped must not start again by itself.
    if (!wanted || this.error.value) return null;
    const listed = this.kept().map(({ place }) => place);
    const unit = wanted.unit ?? this.answer.value?.unit ?? null;
    const everybody = !this.session.isBlind.value;
    const outcome = await this.session.host
      .ask({ kind: "guesses", ...wanted, unit, listed, everybody })
      .catch((error: Error) => error.message);
    if (this.wanted.value !== wanted) return null;
    if (typeof outcome === "string") {
      this.error.value = outcome;
      return null;
    }
    return () => {
      const decisions = listed.map(
        (it, at) => [placeKey(it), outcome.decisions[at] ?? null] as const,
      );
      this.confirmed.value = new Map(decisions);
      this.takeIn(outcome);
    };
  }

  private takeIn(answer: Answer): void {
    const kept = this.kept();
    const keys = new Set(kept.map(({ place }) => placeKey(place)));
    const fresh = answer.rows.filter(({ place }) => !keys.has(placeKey(place)));
    this.answer.value = answer;
    this.rows.value = [...kept, ...fresh];
    if (this.current.value < 0 && fresh[0]) this.list.arriveAt(placeKey(fresh[0].place));
  }
}
