/**
 * What the lists that are decided by key have in common. A decision names the tokens of the row
 * that was on screen, and nothing that Python sends moves the cursor off a row.
 */
import { batch, effect, signal, untracked } from "@preact/signals";
import type { Editing } from "./editing";
import type { Edit, Place } from "./protocol";
import type { Session } from "./session";

/** A key that is pressed sooner than this after a row has appeared was not meant for that row. */
const READING_MS = 300;

/** How many rows after the current one are kept in view. */
export const ROWS_AHEAD = 2;

export const rowKey = (sample: number, start: number) => `${sample}:${start}`;
export const placeKey = ({ sample, ranges }: Place) => rowKey(sample, ranges[0]?.[0] ?? 0);

interface Decision<V> {
  key: string;
  value: V;
}

export class Worklist<V> {
  /** The key of the current row. */
  readonly cursor = signal<string | null>(null);
  /** Whether the current row has only just appeared. */
  readonly isNew = signal(false);

  /** The decisions that Python's last answer does not include. */
  private readonly recent = signal<readonly Decision<V>[]>([]);
  private readonly byEdit = new Map<string, Decision<V> & { before: V }>();
  private reading: ReturnType<typeof setTimeout> | undefined;
  private isAsking = false;
  private isDue = false;

  /** `ask` puts the question to Python, and gives the function that takes in the answer, if there is one. */
  constructor(
    private readonly session: Session,
    private readonly editing: Editing,
    private readonly ask: () => Promise<(() => void) | null>,
  ) {}

  /** By the key of the row. They go over what Python said. */
  unconfirmed(): Map<string, V> {
    return new Map(this.recent.value.map(({ key, value }) => [key, value]));
  }

  /** Puts the cursor on a row that the user has not seen yet. */
  arriveAt(key: string | null): void {
    this.cursor.value = key;
    this.isNew.value = key !== null;
    clearTimeout(this.reading);
    this.reading = setTimeout(() => {
      this.isNew.value = false;
    }, READING_MS);
  }

  /** Says whether the edit was sent. */
  decide(edit: Edit & { target: Place }, value: V, before: V): boolean {
    if (this.isNew.value || !this.editing.allowed()) return false;
    const { pending } = this.session.host;
    const decision = { key: placeKey(edit.target), value };
    void this.editing.apply(edit, edit.target).then((isMade) => {
      if (!isMade) this.recent.value = this.recent.value.filter((it) => it !== decision);
      void this.refresh();
    });
    const sent = pending.value.at(-1);
    if (sent?.command !== edit || !sent.id) return false;
    this.byEdit.set(sent.id, { ...decision, before });
    this.recent.value = [...this.recent.value, decision];
    return true;
  }

  forget(): void {
    this.byEdit.clear();
    this.recent.value = [];
    this.cursor.value = null;
  }

  /** One question is in flight at a time, so that a decision never queues behind several. */
  async refresh(): Promise<void> {
    this.isDue = true;
    if (this.isAsking) return;
    this.isAsking = true;
    // A reader of signals may have called this, and asking can write them.
    await null;
    while (this.isDue) {
      this.isDue = false;
      const included = new Set(this.recent.value);
      const takeIn = await this.ask();
      if (!takeIn) continue;
      batch(() => {
        this.recent.value = this.recent.value.filter((it) => !included.has(it));
        takeIn();
      });
    }
    this.isAsking = false;
  }

  /** An undo goes back to its row at once, and not whenever Python gets round to it. */
  followUndo(onReturn: () => void): () => void {
    const seen = new WeakSet(this.session.edits.peek());
    return effect(() => {
      for (const edit of this.session.edits.value) {
        const { command } = edit;
        if (seen.has(edit) || (command.kind !== "undo" && command.kind !== "redo")) continue;
        seen.add(edit);
        const made = this.byEdit.get(command.edit);
        if (!made) continue;
        const value = command.kind === "undo" ? made.before : made.value;
        this.recent.value = [...this.recent.peek(), { key: made.key, value }];
        this.cursor.value = made.key;
        untracked(onReturn);
        void this.refresh();
      }
    });
  }
}
