import { signal } from "@preact/signals";
import { ExplorerState } from "../src/state/explorer";
import type { Host, Link, Pending } from "../src/state/host";
import type { Answers, Command, Place, Question, Snapshot, Tokens } from "../src/state/protocol";

export const WORDS = ["The", " Col", "osseum", " is", " old", ".", " It", " stands", "\n", "Yes"];

export function tokensOf(pieces: string[]): Tokens {
  const strings = [...new Set(pieces)];
  const codes = Uint16Array.from(pieces, (piece) => strings.indexOf(piece));
  return {
    sample: 0,
    stamp: 7,
    length: pieces.length,
    codes,
    strings,
    ids: strings.map(() => "1"),
  };
}

export function snapshotOf(parts: Partial<Snapshot> = {}): Snapshot {
  const query = { mode: "text", text: "", everywhere: true, within: null, by: null } as const;
  return {
    options: {
      height: 640,
      readOnly: false,
      labels: [],
      predicates: [],
      whereNames: [],
      model: null,
      canPrompt: true,
      saveName: null,
    },
    samples: {
      total: 4,
      keys: Int32Array.of(0, 1, 2, 3),
      ids: ["q10", "q9", "q2", "q1"],
      previews: ["Rome", "Paris", "Lima", "Oslo"],
      lengths: Int32Array.of(10, 40, 20, 30),
      verdicts: Uint8Array.of(1, 2, 0, 2),
      scores: Float32Array.of(1, 0, Number.NaN, 0.5),
    },
    catalog: { tags: [], annotations: [], extras: [], scorers: [] },
    tokens: tokensOf(WORDS),
    messages: [],
    annotations: { tags: [], spans: [], template: [], shared: [] },
    sentences: [0, 6, 6, 8, 9, 10],
    codebook: [],
    review: null,
    experiment: null,
    heat: null,
    coloring: null,
    lens: null,
    details: null,
    inspected: null,
    hits: null,
    history: { skipped: 0, done: [], undone: [], renames: [], unsaved: 0 },
    saving: {
      name: null,
      saved: null,
      pythonChanged: false,
      restored: 0,
      journalError: null,
      kept: [],
      conflict: null,
    },
    status: {
      version: 1,
      handled: {},
      view: {
        sample: 0,
        selection: [],
        cursor: null,
        colorBy: null,
        query,
        ticks: null,
        sharedScale: false,
        hidden: [],
        revision: 0,
      },
    },
    ...parts,
  };
}

/** A host whose kernel is busy until a test answers for it. */
export class BusyHost implements Host {
  readonly snapshot = signal(snapshotOf());
  readonly pending = signal<readonly Pending[]>([]);
  readonly link = signal<Link>("live");
  readonly progress = signal(null);
  readonly asked: Question[] = [];
  readonly sent: Command[] = [];
  answers: Partial<Answers> = {};
  private readonly waiting: ((refusal?: string) => void)[] = [];

  send(command: Command, place?: Place): Promise<string | null> {
    this.sent.push(command);
    this.pending.value = [
      ...this.pending.value,
      { command, id: `test:${this.sent.length}`, place: place ?? null },
    ];
    return new Promise((resolve, reject) =>
      this.waiting.push((refusal) => (refusal ? reject(new Error(refusal)) : resolve(null))),
    );
  }

  async ask<Q extends Question>(question: Q): Promise<Answers[Q["kind"]]> {
    this.asked.push(question);
    return this.answers[question.kind] as Answers[Q["kind"]];
  }

  publish(parts: Partial<Snapshot>, view: Partial<Snapshot["status"]["view"]> = {}): void {
    const { status } = this.snapshot.value;
    const next = { ...status, view: { ...status.view, ...view } };
    this.snapshot.value = { ...this.snapshot.value, ...parts, status: next };
  }

  /** Answers the oldest command, and lets whatever awaits it run. */
  async answer(refusal?: string): Promise<void> {
    this.pending.value = this.pending.value.slice(1);
    this.waiting.shift()?.(refusal);
    await new Promise((resolve) => setTimeout(resolve));
  }
}

export function stateWith(parts: Partial<Snapshot> = {}) {
  const host = new BusyHost();
  host.publish(parts);
  return { host, state: new ExplorerState(host) };
}
