/** An export that also has the answers that Python worked out for it beforehand. */
import { computed } from "@preact/signals";
import { describeValue } from "../../state/heat";
import type { Host } from "../../state/host";
import type {
  Answers,
  AskStored,
  Command,
  Excerpt,
  Options,
  Question,
  Snapshot,
  StoredFact,
} from "../../state/protocol";
import { at } from "../../state/ranges";
import { initialSlice, keyOf } from "../../state/stored";
import type { ExportHost } from "../export/host";
import { heatIn } from "../export/values";
import type { LessonData, SavedAgreement } from "./data";

const CONTEXT_TOKENS = 64;
const EXCERPT_CHARS = 400;

export class LessonHost implements Host {
  constructor(private readonly base: ExportHost) {}

  readonly data = this.base.data as LessonData;
  readonly pending = this.base.pending;
  readonly link = this.base.link;
  readonly progress = this.base.progress;
  address = this.base.address;

  private readonly lesson = this.data.lesson;
  private readonly options: Options = {
    ...this.base.snapshot.peek().options,
    store: {
      views: this.lesson.views,
      lens: false,
      graphs: Object.keys(this.lesson.graphs).length > 0,
      model: this.lesson.model,
    },
  };

  private readonly plainColoring = computed(() => this.base.snapshot.value.coloring);
  private readonly coloring = computed(() => {
    const coloring = this.plainColoring.value;
    return coloring && { ...coloring, slice: this.sliceOf(coloring.key) ?? null };
  });

  private readonly plainLens = computed(() => this.base.snapshot.value.lens);
  private readonly lens = computed(() => {
    const [note, { isStored, storedLenses }] = [this.plainLens.value, this.lesson];
    return note && isStored[this.base.view.peek().sample ?? -1]
      ? { ...note, stored: storedLenses }
      : note;
  });

  readonly snapshot = computed(
    (): Snapshot => ({
      ...this.base.snapshot.value,
      options: this.options,
      coloring: this.coloring.value,
      lens: this.lens.value,
    }),
  );

  async send(command: Command): Promise<null> {
    const key = command.kind === "color" ? command.key : null;
    // Drawn with no values, it would look like a finding.
    if (
      key &&
      /^(prev\()?store[.[]/.test(key) &&
      !this.base.heatMaps.has(key) &&
      !this.sliceOf(key)
    )
      throw new Error(`This page does not hold ${key}.`);
    return this.base.send(command);
  }

  async ask<Q extends Question>(question: Q): Promise<Answers[Q["kind"]]> {
    const answer = this.answer(question);
    return answer === undefined ? this.base.ask(question) : (answer as Answers[Q["kind"]]);
  }

  private answer(question: Question): Answers[Question["kind"]] | undefined {
    const { graphs, sources, agreement } = this.lesson;
    if (question.kind === "graph")
      return graphs[question.sample]?.[Math.round(100 * question.threshold)] ?? null;
    if (question.kind === "sources")
      return sources[question.key]?.samples[question.sample]?.[question.position] ?? null;
    if (question.kind === "stored") return this.storedAt(question);
    if (!agreement) return undefined;
    if (question.kind === "disputes") return agreement.disputes;
    if (question.kind === "excerpts") return question.rows.map((it) => this.excerpt(agreement, it));
    if (question.kind !== "confusion") return undefined;
    const isAsked = (it: { first: number; second: number }) =>
      it.first === question.first && it.second === question.second;
    return agreement.confusions[agreement.disputes.measurement.pairs.findIndex(isAsked)];
  }

  private sliceOf(key: string) {
    return (this.base.heatMaps.get(key) ?? this.lesson.sources[key])?.slice;
  }

  /** A token's value in each column: in the shown slice, or else in the first. */
  private storedAt({ sample, key: shown, position }: AskStored): StoredFact[] {
    const start = this.base.corpus.rangeOf(sample)[0] + position;
    return this.lesson.views.flatMap((view) => {
      const isShown = shown !== null && this.sliceOf(shown)?.column === view.name;
      const key = isShown ? shown : keyOf(initialSlice(view));
      const map = this.base.heatMaps.get(key);
      const heat = map && heatIn(map, [start, start + 1], sample);
      const text = heat && describeValue(heat, 0);
      return text ? { label: key.replace(view.reference, view.name), text, key } : [];
    });
  }

  private excerpt({ disputes: { measurement }, ends }: SavedAgreement, row: number): Excerpt {
    const [sample, start, end] = [measurement.samples, measurement.starts, ends].map((it) =>
      at(it, row),
    ) as [number, number, number];
    const { match, ...context } = this.base.corpus.around(
      sample,
      start,
      end,
      CONTEXT_TOKENS,
      EXCERPT_CHARS,
    );
    return {
      place: { sample, stamp: sample, ranges: [[start, end]] },
      id: at(this.data.samples.ids, sample),
      text: match,
      ...context,
    };
  }
}
