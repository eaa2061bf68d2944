import { signal } from "@preact/signals";
import type { Host } from "../state/host";
import type { Answers, Question } from "../state/protocol";

type AboutSample = Extract<Question, { sample: number }>;

export interface Reading<T> {
  answer?: T | undefined;
  error?: string | undefined;
  /** The answer is to an earlier question, or there is none yet. */
  stale: boolean;
}

/**
 * The answer to a question that keeps changing, as under a slider. One is in flight at a time, and
 * of those that come up meanwhile only the newest is asked.
 */
export class Newest<Q extends AboutSample> {
  private readonly last = signal<{
    key: string;
    sample: number;
    answer?: Answers[Q["kind"]];
    error?: string;
  } | null>(null);
  private wanted: { key: string; question: Q } | null = null;
  private asking = false;

  constructor(private readonly host: Host) {}

  /** `basis` is whatever else the answer depends on. While it is null, that is about to change. */
  get(question: Q, basis: unknown): Reading<Answers[Q["kind"]]> {
    const [key, last] = [JSON.stringify([question, basis]), this.last.value];
    this.wanted = basis === null ? null : { key, question };
    if (last?.key === key) return { ...last, stale: false };
    if (!this.asking) {
      this.asking = true;
      // Asking can write signals, which a reader of signals must not do.
      queueMicrotask(() => void this.work());
    }
    return { answer: last?.sample === question.sample ? last.answer : undefined, stale: true };
  }

  /** Asks again, as after Stop. */
  retry(): void {
    this.last.value = null;
  }

  private async work(): Promise<void> {
    while (this.wanted && this.wanted.key !== this.last.peek()?.key) {
      const { key, question } = this.wanted;
      const outcome = await this.host.ask(question).then(
        (answer) => ({ answer }),
        (error: Error) => ({ error: error.message }),
      );
      this.last.value = { key, sample: question.sample, ...outcome };
    }
    this.asking = false;
  }
}
