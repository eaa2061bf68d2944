import { signal } from "@preact/signals";
import type { Host } from "./host";
import type { Answers, Question } from "./protocol";

export interface Outcome<Q extends Question> {
  answer?: Answers[Q["kind"]];
  error?: string;
  /** It failed for want of a kernel, and is worth asking again once that is back. */
  lost?: boolean;
}

/** Older questions are for what has since scrolled away. If not, the next draw asks again. */
const MAX_WAITING = 4;

/**
 * Answers that are fetched when they are first read, and then kept. One question is in flight at
 * a time, so that an edit never queues behind many.
 */
export class Inquiry {
  private readonly known = new Map<string, Outcome<Question>>();
  private readonly arrivals = signal(0);
  private waiting: Question[] = [];
  private asking = false;

  /** `ahead` lists what is worth fetching once nothing is waiting. */
  constructor(
    private readonly host: Host,
    private readonly capacity = 50,
    private readonly ahead: () => Iterable<Question> = () => [],
  ) {}

  /** Empty until Python has answered, and then the caller's signal updates. */
  get<Asked extends Question>(question: Asked): Outcome<Asked> {
    void this.arrivals.value;
    const key = JSON.stringify(question);
    if (this.known.get(key)?.lost && this.host.link.value === "live") this.known.delete(key);
    const outcome = this.known.get(key);
    if (!outcome) {
      const others = this.waiting.filter((it) => JSON.stringify(it) !== key);
      this.waiting = [question, ...others].slice(0, MAX_WAITING);
      this.start();
    }
    return (outcome ?? {}) as Outcome<Asked>;
  }

  start(): void {
    if (this.asking) return;
    this.asking = true;
    // Asking can write signals, which a reader of signals must not do.
    queueMicrotask(() => void this.work());
  }

  private next(): Question | undefined {
    if (this.waiting.length > 0) return this.waiting[0];
    for (const question of this.ahead())
      if (!this.known.has(JSON.stringify(question))) return question;
    return undefined;
  }

  private async work(): Promise<void> {
    for (let question = this.next(); question; question = this.next()) {
      const outcome = await this.host.ask(question).then(
        (answer) => ({ answer }),
        (error: Error) => ({ error: error.message, lost: this.host.link.value === "lost" }),
      );
      this.known.set(JSON.stringify(question), outcome);
      const awaited = this.waiting.length > 0;
      this.waiting = this.waiting.filter((it) => !this.known.has(JSON.stringify(it)));
      const [oldest = ""] = this.known.keys();
      if (this.known.size > this.capacity) this.known.delete(oldest);
      if (awaited) this.arrivals.value++;
    }
    this.asking = false;
  }
}
