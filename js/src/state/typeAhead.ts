import { effect } from "@preact/signals";
import type { Session } from "./session";

/** Whoever has typed for longer than this without seeing the text did not mean those keys for it. */
const PATIENCE_MS = 1500;

/** Keeps the keys that are pressed while the next sample is on its way. */
export class TypeAhead {
  constructor(private readonly session: Session) {}

  private readonly waiting: { time: number; action(): void }[] = [];

  run(action: () => void): void {
    if (!this.session.switching.value && this.waiting.length === 0) action();
    else if (this.waiting.push({ time: performance.now(), action }) === 1) void this.catchUp();
  }

  private async catchUp(): Promise<void> {
    const { session, waiting } = this;
    for (let first = waiting[0]; first; first = waiting[0]) {
      const sample = session.sample.value;
      await this.arrival();
      if (performance.now() - first.time > PATIENCE_MS || sample !== session.sample.value) {
        waiting.length = 0;
        session.report("The keys that you pressed before this sample appeared were not used.");
      }
      while (waiting.length > 0 && !session.switching.value) waiting.shift()?.action();
    }
  }

  private async arrival(): Promise<void> {
    let stop = () => {};
    await new Promise<void>((resolve) => {
      stop = effect(() => void (this.session.switching.value || resolve()));
    });
    stop();
  }
}
