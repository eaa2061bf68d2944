/** The host of a page to label in. It makes one person's span edits itself, and no other edit. */
import { batch, computed, signal } from "@preact/signals";
import type { Host } from "../../state/host";
import { isEdit } from "../../state/pending";
import type {
  Answers,
  Command,
  EditSpan,
  History,
  ListedEdit,
  Question,
  Review,
  Snapshot,
} from "../../state/protocol";
import { countOf, type Pair, type Ranges } from "../../state/ranges";
import { spansWith } from "../../state/spans";
import { spansByUnit } from "../../state/units";
import { edgesIn, edgesOf } from "../export/data";
import type { LessonHost } from "./host";
import type { KeptWork } from "./keeping";
import type { CollectData, Handed, Work } from "./work";

interface Step extends ListedEdit {
  sample: number;
  before: Work;
  after: Work;
}

const OWN_FIELDS = ["by", "at", "note", "settles"];
const DESCRIPTIONS: Partial<Record<Command["kind"], string>> = {
  label: "Give a label",
  unlabel: "Take a label off",
  edit_span: "Change a label",
  delete_span: "Delete a label",
  finish: "Finish or reopen",
};

const latestTime = ({ spans }: Work) =>
  spans.reduce((latest, { at = "" }) => (at > latest ? at : latest), "");

function checkMetadata(text: string): void {
  let fields: unknown;
  try {
    fields = JSON.parse(text.trim() || "{}");
  } catch {}
  if (Object.prototype.toString.call(fields) !== "[object Object]")
    throw new Error('That must be a JSON object, such as {"confidence": 0.8}.');
  const own = OWN_FIELDS.find((key) => key in (fields as object));
  if (own) throw new Error(`A label’s “${own}” cannot be set here.`);
}

export class CollectingHost implements Host {
  constructor(
    private readonly base: LessonHost,
    readonly work: KeptWork,
  ) {
    // An undo would put back all of a sample, and so drop what the other tab has done in it.
    work.onOtherTab = (sample) => {
      for (const steps of [this.done, this.undone])
        steps.value = steps.peek().filter((it) => it.sample !== sample);
    };
  }

  readonly pending = this.base.pending;
  readonly link = this.base.link;
  readonly progress = this.base.progress;

  private readonly data = this.base.data as CollectData;
  private readonly unitEdges = edgesOf(this.data.collect.unitSteps);
  private readonly options = {
    ...this.base.snapshot.peek().options,
    readOnly: false,
    by: this.work.by,
  };
  private readonly done = signal<Step[]>([]);
  private readonly undone = signal<Step[]>([]);
  private steps = 0;

  private readonly sample = computed(() => this.base.snapshot.value.status.view.sample ?? 0);
  private readonly units = computed(() => this.unitsOf(this.sample.value));
  private readonly structure = computed(() => this.base.snapshot.value.annotations);
  private readonly annotations = computed(() => ({
    ...this.structure.value,
    spans: this.work.of(this.sample.value).spans,
  }));

  private readonly review = computed((): Review => {
    const { unit, within } = this.data.collect;
    const all = [...this.work.all.value];
    const elsewhere = new Map<string, number>();
    for (const [sample, { spans }] of all)
      for (const { name } of sample === this.sample.value ? [] : spans)
        elsewhere.set(name, (elsewhere.get(name) ?? 0) + 1);
    return {
      ...{ unit, within, units: this.units.value, version: 0 },
      finished: Int32Array.from(all.flatMap(([sample, { finished }]) => (finished ? sample : []))),
      elsewhere: Object.fromEntries(elsewhere),
    };
  });

  private readonly history = computed(
    (): History => ({
      ...{ skipped: 0, renames: [], unsaved: 0 },
      done: this.done.value,
      undone: this.undone.value,
    }),
  );

  readonly snapshot = computed(
    (): Snapshot => ({
      ...this.base.snapshot.value,
      options: this.options,
      annotations: this.annotations.value,
      review: this.review.value,
      history: this.history.value,
    }),
  );

  /** As in inif/editor/review.py: the sample of the latest label or, once that is finished, the next. */
  resume(): void {
    let [latest, last] = ["", 0];
    for (const [sample, work] of this.work.all.peek()) {
      const time = latestTime(work);
      if (time > latest || (time === latest && sample > last)) [latest, last] = [time, sample];
    }
    const { keys } = this.data.samples;
    const isWaiting = (it: number) => !this.work.of(it).finished && this.unitsOf(it).length > 0;
    const sample = keys.subarray(last).find(isWaiting) ?? keys.find(isWaiting) ?? last;
    void this.base.send({ kind: "show", sample, ranges: [] });
  }

  /** A sample that has a later label here stays as it is, so an old file takes no work away. */
  takeFile({ browsers, all }: Handed): void {
    this.work.addBrowsers(browsers);
    for (const [sample, work] of all)
      if (latestTime(work) >= latestTime(this.work.of(sample)))
        this.record("Take the labels of a file", sample, work);
  }

  async send(command: Command): Promise<null> {
    if (!isEdit({ command, place: null })) return this.base.send(command);
    batch(() => {
      if (command.kind === "undo" || command.kind === "redo")
        this.reverse(command.kind, command.edit);
      else this.edit(command);
    });
    return null;
  }

  async ask<Q extends Question>(question: Q): Promise<Answers[Q["kind"]]> {
    if (question.kind !== "tallies") return this.base.ask(question);
    const tallies = question.samples.map((sample): Pair => {
      const units = this.unitsOf(sample);
      return [spansByUnit(this.work.of(sample).spans, units).size, countOf(units)];
    });
    return tallies as Answers[Q["kind"]];
  }

  private unitsOf(sample: number): Ranges {
    return edgesIn(this.unitEdges, this.data.offsets, sample);
  }

  private edit(command: Command): void {
    const text = DESCRIPTIONS[command.kind];
    if (!text) throw new Error("Only labels can be changed in this page.");
    const place =
      "target" in command && command.target && "ranges" in command.target && command.target;
    const sample = (place ? place.sample : "sample" in command && command.sample) || 0;
    const after = this.edited(this.work.of(sample), command, place ? place.ranges.flat() : []);
    this.record(text, sample, after);
  }

  private record(what: string, sample: number, after: Work): void {
    const before = this.work.of(sample);
    if (JSON.stringify(after) === JSON.stringify(before)) return;
    const step = { id: String(++this.steps), text: `${what} in ${this.data.samples.ids[sample]}` };
    this.done.value = [...this.done.value, { ...step, sample, before, after }];
    this.undone.value = [];
    this.work.set(sample, after);
  }

  private edited(work: Work, command: Command, ranges: Ranges): Work {
    if (command.kind === "finish") return { ...work, finished: command.finished };
    if (command.kind === "edit_span") this.check(command);
    const who = { by: this.work.by, codebook: this.data.codebook };
    const spans = spansWith(work.spans, command, ranges, who);
    // Spans with one key are one record, as they would be once merged.
    const distinct = [...new Map(spans.map((it) => [it.key, it])).values()];
    if (command.kind === "edit_span" && distinct.length < spans.length)
      throw new Error("Those tokens have that label already.");
    return { ...work, spans: distinct };
  }

  private check({ name, metadata }: EditSpan): void {
    const names = this.data.codebook.map((code) => code.name);
    if (name && !names.includes(name)) throw new Error(`The labels are ${names.join(", ")}.`);
    if (metadata) checkMetadata(metadata);
  }

  private reverse(kind: "undo" | "redo", id: string): void {
    const [done, undone] = [this.done.value, this.undone.value];
    const step = kind === "undo" ? done.at(-1) : undone[0];
    if (step?.id !== id) return;
    this.done.value = kind === "undo" ? done.slice(0, -1) : [...done, step];
    this.undone.value = kind === "undo" ? [step, ...undone] : undone.slice(1);
    this.work.set(step.sample, kind === "undo" ? step.before : step.after);
  }
}
