import { computed, signal } from "@preact/signals";
import type { Mode, Query } from "./protocol";
import type { Session } from "./session";

/** What is searched for, whatever the scope. */
export type Wanted = Pick<Query, "mode" | "text">;

export const sameWanted = (a: Wanted, b: Wanted) => a.mode === b.mode && a.text === b.text;

const sameQuery = (a: Query, b: Query) =>
  sameWanted(a, b) && a.everywhere === b.everywhere && a.within === b.within && a.by === b.by;

/** The find box. In its default mode, "auto", Python decides whether the text is more than text. */
export class Search {
  constructor(private readonly session: Session) {}

  private readonly typed = signal<Query | null>(null);
  private readonly sending = signal(false);
  /** The user has said that this text is plain, although it may look like a pattern. */
  private literal = false;

  /** What was typed, until Python or another view sets a different query. */
  readonly query = computed<Query>(() => {
    const typed = this.typed.value;
    return typed && this.sending.value ? typed : this.session.query.value;
  });

  readonly active = computed(() => this.query.value.text !== "");

  /** The hits on show belong to an earlier query. */
  readonly stale = computed(() => {
    const hits = this.session.hits.value;
    return this.active.value && !(hits && sameQuery(hits.query, this.query.value));
  });

  readonly hits = computed(() => (this.active.value ? this.session.hits.value : null));

  /** What the box stands for. Until Python has read it, "auto" is taken for plain text. */
  readonly meant = computed<Wanted>(() => {
    const { mode, text } = this.query.value;
    const hits = this.hits.value;
    if (hits?.meant && sameWanted(hits.query, this.query.value)) return hits.meant;
    return { mode: mode === "auto" ? "text" : mode, text };
  });

  /** The mode to show. It holds still between one key and Python's answer to it. */
  readonly mode = computed<Mode>(() => {
    const { mode } = this.query.value;
    const hits = this.hits.value;
    if (mode !== "auto") return mode;
    return (hits?.query.mode === "auto" && hits.meant?.mode) || "text";
  });

  /** Resolves once Python has run the latest query. */
  settled: Promise<void> = Promise.resolve();

  update(change: Partial<Query>): void {
    this.typed.value = { ...this.query.value, ...change };
    if (!this.sending.value) this.settled = this.send();
  }

  /** The user has changed the text in the box. */
  type(text: string): void {
    const { mode } = this.query.value;
    if (text === "") this.literal = false;
    const plain = this.literal || this.session.exported ? "text" : "auto";
    this.update({ text, mode: mode === "text" || mode === "predicate" ? plain : mode });
  }

  setMode(mode: Mode): void {
    const { mode: before, text } = mode === "text" ? this.query.value : this.meant.value;
    const kept = before === "predicate" ? "" : text;
    this.literal = mode === "text" && kept !== "";
    this.update({ mode, text: kept });
  }

  clear(): void {
    this.type("");
  }

  /** One search is in flight at a time, so that typing never queues slow ones. */
  private async send(): Promise<void> {
    this.sending.value = true;
    let sent: Query | undefined;
    while (!sent || !sameQuery(sent, this.query.value)) {
      sent = this.query.value;
      if (!(await this.session.dispatch({ kind: "search", query: sent }))) break;
    }
    this.sending.value = false;
  }
}
