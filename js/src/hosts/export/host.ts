/** The host for an exported page. It has the whole document, answers at once and changes nothing. */
import { computed, signal } from "@preact/signals";
import type { Host, Link } from "../../state/host";
import { LENS_KEY } from "../../state/lens";
import { viewWith } from "../../state/pending";
import type {
  Answers,
  Command,
  Extra,
  Options,
  Question,
  Snapshot,
  View,
} from "../../state/protocol";
import { at } from "../../state/ranges";
import { plural } from "../../state/text";
import { type Exported, edgesIn, edgesOf, pageOf } from "./data";
import { Corpus, Found } from "./find";
import { Lenses, valuesTile } from "./lenses";
import { sentencesIn } from "./sentences";
import { extraAt, heatIn } from "./values";

export const HEIGHT = 640;
const NO_ANNOTATIONS = { tags: [], spans: [], template: [], shared: [] };
const NO_MESSAGES: Snapshot["messages"] = [];
const NO_HISTORY = { skipped: 0, done: [], undone: [], renames: [], unsaved: 0 };

export class ExportHost implements Host {
  constructor(readonly data: Exported) {}

  readonly pending = signal([]);
  readonly link = signal<Link>("live");
  readonly progress = signal(null);
  address?: () => string;

  readonly view = signal<View>({
    sample: this.data.samples.total > 0 ? 0 : null,
    selection: [],
    cursor: null,
    colorBy: this.data.colorBy,
    query: { mode: "text", text: "", everywhere: true, within: null, by: null },
    ticks: null,
    sharedScale: false,
    hidden: [],
    revision: 0,
    ...this.data.opening,
  });

  readonly corpus = new Corpus(this.data);
  private readonly lenses = new Map(
    Object.entries(this.data.lenses).map(([key, cells]) => [
      key,
      new Lenses(cells, this.data.tokens),
    ]),
  );
  readonly heatMaps = new Map(this.data.heatMaps.map((it) => [it.key, it]));
  private readonly options: Options = {
    height: HEIGHT,
    readOnly: true,
    labels: [],
    predicates: [],
    whereNames: [],
    model: null,
    canPrompt: false,
    saveName: null,
    exported: true,
    compact: this.data.compact,
  };
  /** Without annotations to search within, the menu for that is not offered. */
  private readonly catalog = { ...this.data.catalog, annotations: [] };
  private searches = 0;

  private readonly sample = this.part("sample");
  private readonly cursor = this.part("cursor");
  private readonly colorBy = this.part("colorBy");
  private readonly sharedScale = this.part("sharedScale");
  private readonly query = this.part("query");
  private readonly range = computed(() =>
    this.sample.value === null ? null : this.corpus.rangeOf(this.sample.value),
  );

  private readonly page = computed(() =>
    this.sample.value === null ? null : pageOf(this.data, this.sample.value),
  );

  private readonly tokens = computed(() => {
    const [sample, range] = [this.sample.value, this.range.value];
    if (sample === null || !range) return null;
    const codes = this.data.tokens.codes.subarray(...range);
    return { ...this.data.tokens, sample, stamp: sample, length: codes.length, codes };
  });

  private readonly sentenceEdges = this.data.sentenceSteps && edgesOf(this.data.sentenceSteps);
  private readonly sentences = computed(
    () =>
      this.sentenceEdges && edgesIn(this.sentenceEdges, this.data.offsets, this.sample.value ?? 0),
  );

  private readonly coloring = computed((): Snapshot["coloring"] => {
    const key = this.colorBy.value;
    if (key === null) return null;
    const { name = key, layer = null, extras = [] } = this.heatMaps.get(key) ?? {};
    return { key, name, layer, extras, slice: null, note: null };
  });

  private readonly heat = computed(() => {
    const [key, range] = [this.colorBy.value, this.range.value];
    const map = key === null ? undefined : this.heatMaps.get(key);
    const scale = this.sharedScale.value ? this.data.samples.total : (this.sample.value ?? 0);
    return map && range ? heatIn(map, range, scale) : null;
  });

  private readonly lens = computed(() => {
    const range = this.range.value;
    const notes = [...this.lenses].flatMap(([name, lenses]) => {
      const note = range && lenses.noteFor(range);
      return note ? { name, ...note } : [];
    });
    const [names, readable] = [notes.map((it) => it.name), notes.some((it) => it.readable)];
    const arrays = Object.keys(this.data.arrays[this.sample.value ?? -1] ?? {});
    return names.length + arrays.length > 0 ? { names, arrays, readable, version: 0 } : null;
  });

  private readonly inspected = computed(() => {
    const [position, range] = [this.cursor.value, this.range.value];
    if (position === null || !range) return null;
    const extras = this.data.extras.flatMap((column): Extra | [] => {
      const { key } = column;
      const layers = this.lenses.get(key)?.layerCount(range, position);
      if (!layers) return extraAt(column, this.heatMaps.get(key), range[0] + position) ?? [];
      const text = plural(layers, "layer");
      return { key, type: "json", text, summary: text, truncated: true };
    });
    return { position, extras };
  });

  private readonly scope = computed(() => (this.query.value.everywhere ? null : this.sample.value));
  private readonly found = computed(() => {
    const query = this.query.value;
    return query.text ? new Found(this.corpus, ++this.searches, query, this.scope.value) : null;
  });
  private readonly hits = computed(
    () => this.found.value?.seenFrom(this.sample.value ?? 0) ?? null,
  );

  readonly snapshot = computed((): Snapshot => {
    const page = this.page.value;
    return {
      options: this.options,
      samples: this.data.samples,
      catalog: this.catalog,
      tokens: this.tokens.value,
      messages: page?.messages ?? NO_MESSAGES,
      annotations: page?.annotations ?? NO_ANNOTATIONS,
      heat: this.heat.value,
      coloring: this.coloring.value,
      lens: this.lens.value,
      details: page?.details ?? null,
      inspected: this.inspected.value,
      hits: this.hits.value,
      history: NO_HISTORY,
      codebook: this.data.codebook,
      sentences: this.sentences.value,
      status: { version: 0, handled: {}, view: this.view.value },
    };
  });

  /** Only a command that moves the view does anything, and no control sends another. */
  async send(command: Command): Promise<null> {
    this.view.value = viewWith(this.view.peek(), [{ command, place: null }], this.tokens.peek());
    return null;
  }

  async ask<Q extends Question>(question: Q): Promise<Answers[Q["kind"]]> {
    return this.answer(question) as Answers[Q["kind"]];
  }

  private answer(question: Question): Answers[Question["kind"]] {
    const { corpus } = this;
    const lenses = this.lenses.get(("name" in question && question.name) || LENS_KEY);
    if (question.kind === "rows")
      return this.found.peek()?.rows(question.start, question.stop) ?? [];
    if (question.kind === "containing") return corpus.containing(question.text);
    if (question.kind === "sentences") {
      const { codes, strings } = this.data.tokens;
      const own = codes.subarray(...corpus.rangeOf(question.sample));
      const page = pageOf(this.data, question.sample);
      const pieces = Array.from(own, (code) => at(strings, code));
      return sentencesIn(pieces, page.messages ?? NO_MESSAGES, page.annotations?.template ?? []);
    }
    if (question.kind === "dropped")
      return pageOf(this.data, question.sample).dropped?.[question.text] ?? [];
    if (question.kind === "outline" || question.kind === "values") {
      const array = this.data.arrays[question.sample]?.[question.name ?? ""];
      if (array?.outline)
        return question.kind === "values" ? valuesTile(array, question.start) : array.outline;
    }
    if (lenses && question.kind === "outline")
      return lenses.outline(corpus.rangeOf(question.sample));
    if (lenses && question.kind === "tile")
      return lenses.tile(
        corpus.rangeOf(question.sample),
        question.start,
        question.layers,
        question.tracked,
      );
    if (lenses && question.kind === "prediction")
      return lenses.prediction(corpus.rangeOf(question.sample), question.position);
    throw new Error("That needs Python, which an exported page does not have.");
  }

  private part<K extends keyof View>(name: K) {
    return computed(() => this.view.value[name]);
  }
}
