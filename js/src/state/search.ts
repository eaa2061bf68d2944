import { computed, signal } from "@preact/signals";
import type { Mode, Query } from "./protocol";
import type { Session } from "./session";

/** The find box. In text mode it also understands `/regex/` and `where ...`, unless `literal`. */
export interface Draft extends Query {
  literal: boolean;
}

export function interpret({ literal, ...query }: Draft): Query {
  if (query.mode !== "text" || literal) return query;
  const pattern = /^\/(.+)\/$/s.exec(query.text)?.[1];
  if (pattern) return { ...query, mode: "regex", text: pattern };
  // Without an operator or a call, "where is" is more likely prose.
  const expression = /^where (.*[<>=([].*)$/s.exec(query.text)?.[1];
  return expression ? { ...query, mode: "where", text: expression } : query;
}

const sameQuery = (a: Query, b: Query) =>
  a.mode === b.mode && a.text === b.text && a.everywhere === b.everywhere && a.within === b.within;

export class Search {
  constructor(private readonly session: Session) {}

  private readonly typed = signal<Draft | null>(null);
  private readonly sending = signal(false);

  /** What was typed, until Python or another view sets a different query. */
  readonly draft = computed<Draft>(() => {
    const typed = this.typed.value;
    const query = this.session.query.value;
    if (typed && (this.sending.value || sameQuery(interpret(typed), query))) return typed;
    return { ...query, literal: query.text !== "" };
  });

  readonly query = computed(() => interpret(this.draft.value));
  readonly active = computed(() => this.query.value.text !== "");

  /** The matches on show belong to an earlier query. */
  readonly stale = computed(() => {
    const hits = this.session.hits.value;
    return this.active.value && !(hits && sameQuery(hits.query, this.query.value));
  });

  readonly hits = computed(() => (this.active.value ? this.session.hits.value : null));

  /** Resolves once Python has run the latest query. */
  settled: Promise<void> = Promise.resolve();

  update(change: Partial<Draft>): void {
    const draft = { ...this.draft.value, ...change };
    if (change.text === "") draft.literal = false;
    if (this.session.exported) draft.literal = true;
    this.typed.value = draft;
    if (!this.sending.value) this.settled = this.send();
  }

  setMode(mode: Mode): void {
    const { mode: before, text } = mode === "text" ? this.draft.value : this.query.value;
    this.update({ mode, text: before === "predicate" ? "" : text, literal: mode === "text" });
  }

  clear(): void {
    this.update(this.draft.value.mode === "predicate" ? { mode: "text", text: "" } : { text: "" });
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
