import { computed, type ReadonlySignal, signal } from "@preact/signals";
import type { Host } from "./host";
import { annotationsWith, heatWith, isEdit, nextInHistory, rangesOf, viewWith } from "./pending";
import type { Command, ListedEdit, Place, Snapshot, Span } from "./protocol";
import { NO_RANGES, type Pair, type Ranges, union } from "./ranges";
import { undecided } from "./spans";
import { sameItems, stable } from "./stable";

export interface Notice {
  tone: "error" | "info";
  text: string;
}

/** The document as it should be drawn now, and the one path by which it changes. */
export class Session {
  constructor(readonly host: Host) {}

  readonly options = this.part("options");
  readonly samples = this.part("samples");
  readonly catalog = this.part("catalog");
  readonly tokens = this.part("tokens");
  readonly messages = this.part("messages");
  readonly lens = this.part("lens");
  readonly coloring = this.part("coloring");
  readonly details = this.part("details");
  readonly inspected = this.part("inspected");
  readonly hits = this.part("hits");
  private readonly wholeHistory = this.part("history");
  readonly saving = this.part("saving");
  readonly sentences = this.part("sentences");
  readonly review = this.part("review");
  private readonly givenCodebook = this.part("codebook");
  readonly codebook = computed(() => this.givenCodebook.value ?? []);
  readonly by = computed(() => this.options.value.by ?? null);
  private readonly confirmedAnnotations = this.part("annotations");
  private readonly confirmedHeat = this.part("heat");

  readonly exported = this.options.value.exported === true;

  readonly notice = signal<Notice | null>(null);

  /** Counts jumps, which bring the selection into view even if it has not changed. */
  readonly jumps = signal(0);

  readonly edits = stable(() => this.host.pending.value.filter(isEdit), sameItems);

  /** The ids of the edits to undo and to redo, if there are any. */
  readonly next = computed(() => nextInHistory(this.history.value, this.edits.value));

  readonly view = computed(() =>
    viewWith(this.host.snapshot.value.status.view, this.host.pending.value, this.tokens.value),
  );
  readonly sample = computed(() => this.view.value.sample);
  readonly colorBy = computed(() => this.view.value.colorBy);
  readonly sharedScale = computed(() => this.view.value.sharedScale);
  readonly ticks = stable(() => this.view.value.ticks);
  readonly revision = computed(() => this.view.value.revision);
  readonly hidden = stable(() => this.view.value.hidden);
  readonly query = stable(() => this.view.value.query);

  /** Another sample has been asked for, and the tokens on screen are still the old one's. */
  readonly switching = computed(() => this.sample.value !== (this.tokens.value?.sample ?? null));

  readonly editable = computed(
    () => !this.options.value.readOnly && this.host.link.value !== "lost",
  );

  /** In an export that is one to label in, spans can be changed, but no tag and no extra. */
  readonly editsTokens = computed(() => this.editable.value && !this.exported);

  readonly template = stable(() => this.confirmedAnnotations.value.template);

  /** In a review, others' labels are hidden until they are asked for. */
  readonly showsOthers = signal(false);
  readonly isBlind = computed(() => Boolean(this.review.value) && !this.showsOthers.value);

  /** The explorers of a document share its history, whoever their authors are. */
  readonly history = computed(() => {
    const history = this.wholeHistory.value;
    if (!this.isBlind.value) return history;
    const masked = (edit: ListedEdit) =>
      edit.by && edit.by !== this.by.value ? { ...edit, text: `An edit by ${edit.by}` } : edit;
    return { ...history, done: history.done.map(masked), undone: history.undone.map(masked) };
  });

  /** With everybody's labels. What is drawn comes from `annotations`. */
  readonly allAnnotations = computed(() => {
    const tokens = this.tokens.value;
    const annotations = this.confirmedAnnotations.value;
    const who = { by: this.by.value, codebook: this.codebook.value };
    return tokens ? annotationsWith(annotations, this.edits.value, tokens, who) : annotations;
  });

  readonly annotations = computed(() => {
    const all = this.allAnnotations.value;
    const by = this.by.value;
    const spans = undecided(all.spans, by);
    if (!this.isBlind.value) return spans === all.spans ? all : { ...all, spans };
    const isFair = (span: Span) =>
      span.by === undefined
        ? span.status === "suggested" || !this.isConcealed(span.name)
        : span.by === by && !span.settles;
    const tags = all.tags.filter(({ name }) => !this.isConcealed(name));
    return { ...all, tags, spans: spans.filter(isFair) };
  });

  /** A tag, or a span without an author, that has a name of the codebook is somebody's label too. */
  isConcealed(name: string): boolean {
    return this.isBlind.value && this.codebook.value.some((code) => code.name === name);
  }

  readonly heat = computed(() => {
    const tokens = this.tokens.value;
    const heat = this.confirmedHeat.value;
    return tokens && heat ? heatWith(heat, this.edits.value, tokens) : null;
  });

  /** The shown tokens with an edit on its way. */
  readonly unconfirmed = computed(() => {
    const tokens = this.tokens.value;
    if (!tokens) return NO_RANGES;
    return this.edits.value.reduce<Ranges>(
      (all, edit) => union(all, rangesOf(edit, tokens)),
      NO_RANGES,
    );
  });

  placeOf(ranges: Pair[]): Place | null {
    const tokens = this.tokens.value;
    if (!tokens || this.switching.value) return null;
    return { sample: tokens.sample, stamp: tokens.stamp, ranges };
  }

  /** Resolves with whether Python accepted the command. A refusal becomes the notice. */
  async dispatch(command: Command, place?: Place): Promise<boolean> {
    try {
      const answer = this.host.send(command, place);
      if (command.kind === "show") this.jumps.value++;
      const note = await answer;
      if (note) this.inform(note);
      return true;
    } catch (error) {
      this.report(error);
      return false;
    }
  }

  inform(text: string): void {
    // An error stays until it is dismissed, or a lost edit could go unnoticed.
    if (this.notice.value?.tone !== "error") this.notice.value = { tone: "info", text };
  }

  report(error: unknown): void {
    const text = error instanceof Error ? error.message : String(error);
    this.notice.value = { tone: "error", text };
  }

  private part<K extends keyof Snapshot>(name: K): ReadonlySignal<Snapshot[K]> {
    return computed(() => this.host.snapshot.value[name]);
  }
}
