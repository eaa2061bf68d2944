import { batch, computed, signal } from "@preact/signals";
import { Agreement } from "./agreement";
import { Compare } from "./compare";
import { Editing, type ExtraDraft } from "./editing";
import type { Figure } from "./figures";
import { Focus, type FocusTarget } from "./focus";
import { Graph } from "./graph";
import { Guesses } from "./guesses";
import { HitList } from "./hitList";
import type { Host } from "./host";
import { Labelling } from "./labelling";
import { Labels } from "./labels";
import { Lens } from "./lens";
import type { Pair } from "./ranges";
import { SampleList } from "./samples";
import { Search } from "./search";
import { Selection } from "./selection";
import { Session } from "./session";
import { Stored } from "./stored";
import type { WhatIfParts } from "./whatIfParts";

/** The bar beside the selection: just offered, or open on one of its forms. */
export type Bar = "offer" | "tag" | "extra" | "span" | "whatIf";
export type Dialog =
  | { kind: "keys" }
  | { kind: "details" }
  | { kind: "tag"; name: string }
  | { kind: "sample"; sample: number; id: string }
  | { kind: "dropped"; sample: number; text: number };
export type Tab = "lens" | "patching" | "hits" | "agreement" | "compare" | "graph" | "history";

/** In a lower widget, a lens that opened by itself would leave no room for the text. */
const MIN_LENS_HEIGHT = 400;
const AWAITING_HIT = "Python has not found the next match yet.";
const AWAITING_SENTENCE = "Python has not found the sentences yet.";

/** Everything that one view of the explorer knows. */
export class ExplorerState {
  constructor(
    readonly host: Host,
    private readonly makeWhatIf?: (state: ExplorerState) => WhatIfParts,
  ) {}

  readonly session = new Session(this.host);
  readonly selection = new Selection(this.session);
  readonly labels = new Labels(this.session);
  readonly editing = new Editing(this.session, this.selection, this.labels);
  readonly search = new Search(this.session);
  readonly hitList = new HitList(this.session, this.search);
  readonly samples = new SampleList(this.session, this.search);
  readonly lens = new Lens(this.session, this.selection);
  readonly compare = new Compare(this.session, this.lens, this.samples);
  readonly hovered = signal<number | null>(null);
  readonly stored = new Stored(
    this.session,
    computed(() => this.hovered.value ?? this.selection.cursor.value),
  );
  readonly graph = new Graph(this.session);
  readonly agreement = new Agreement(this.session, this.editing);
  readonly guesses = new Guesses(this.session, this.editing);

  /** What is on the page that can be saved as a picture. */
  readonly figures = signal<Figure[]>([]);

  readonly keyFocus = new Focus();
  readonly labelling = new Labelling(
    this.session,
    this.selection,
    this.editing,
    this.samples,
    this.keyFocus,
  );

  private readonly openedBar = signal<{ kind: Bar; pairs: Pair[] } | null>(null);
  /** The bar goes with its selection, so that what is typed into it cannot reach other tokens. */
  readonly bar = computed(() => {
    const bar = this.openedBar.value;
    return bar?.pairs === this.selection.pairs.value && this.selection.place.value ? bar : null;
  });
  /** Whether the matches' actions show the form for an extra. */
  readonly bulkExtra = signal(false);
  /** Outlives its form, so that a refused value can be mended and a key reused. */
  readonly extraDraft = signal<ExtraDraft>({ key: "", type: "number", text: "" });
  extraFocus: "name" | "value" = "name";
  readonly dialog = signal<Dialog | null>(null);
  private closed = this.session.options.value.height < MIN_LENS_HEIGHT || this.labelling.isOn.value;
  readonly tab = signal(this.restingTab());
  /** The side panel that is pulled out, at widths where they fold away. */
  readonly panel = signal<"samples" | "inspector" | null>(null);

  /** Undefined without a model, and in a read-only view. */
  readonly whatIf = this.lens.canCompute.value ? this.makeWhatIf?.(this) : undefined;

  focus(target: FocusTarget): void {
    this.keyFocus.moveTo(target);
  }

  offerFocus(target: FocusTarget, focuser: () => void): () => void {
    return this.keyFocus.offer(target, focuser);
  }

  /** What the drawer shows when nothing else is wanted: the lens or a graph, unless it was shut. */
  restingTab(): Tab | null {
    return this.closed ? null : this.mainTab();
  }

  mainTab(): Tab | null {
    if (this.graph.offered && !this.session.lens.value?.readable) return "graph";
    return this.lens.offered.value ? "lens" : null;
  }

  showTab(tab: Tab | null): void {
    if (tab === "lens" || tab === "graph" || (tab === null && this.mainTab()))
      this.closed = tab === null;
    this.tab.value = tab;
  }

  /** Shows the bar without taking the keys from the text. */
  offerBar(): void {
    if (!this.session.options.value.readOnly && !this.session.exported)
      this.openedBar.value = { kind: "offer", pairs: this.selection.pairs.value };
  }

  /** Opens one of the bar's forms, which takes the focus as it is drawn. */
  openBar(kind: Exclude<Bar, "offer">): void {
    if (!this.editing.allowed()) return;
    if (this.hitList.waiting) this.keyFocus.refuse(AWAITING_HIT);
    else if (this.selection.awaitsSentences) this.keyFocus.refuse(AWAITING_SENTENCE);
    else if (!this.selection.place.value) this.keyFocus.refuse("Select some tokens first.");
    else {
      this.keyFocus.setTyping(true);
      this.panel.value = null;
      this.openedBar.value = { kind, pairs: this.selection.pairs.value };
    }
  }

  hideBar(): void {
    this.openedBar.value = null;
  }

  /** Leaves whichever form is open, and gives the keys back to the text. */
  closeBar(): void {
    this.hideBar();
    this.bulkExtra.value = false;
    this.focus("tokens");
  }

  closeDialog(): void {
    this.keyFocus.setTyping(false);
    this.dialog.value = null;
  }

  /** After `n`, an edit is meant for the next hit, and must not reach the selection before it. */
  selectionIsReady(): boolean {
    if (this.hitList.waiting) this.session.inform(AWAITING_HIT);
    else if (this.selection.awaitsSentences) this.session.inform(AWAITING_SENTENCE);
    return !this.hitList.waiting && !this.selection.awaitsSentences;
  }

  findSelection(): void {
    const text = this.selection.text().trim();
    if (text === "" || this.selection.pairs.value.length > 1) {
      this.session.inform("Select one run of text to find it.");
      return;
    }
    batch(() => {
      this.search.update({ mode: "text", text });
      this.tab.value = "hits";
      this.closeBar();
    });
  }

  /** Lists the guesses for a name in the Matches tab, in place of any search. */
  guessLike(name: string): void {
    batch(() => {
      if (this.search.active.value) this.search.clear();
      this.guesses.startLike(name);
      this.openList("hits");
    });
  }

  /** Opens a tab whose list is decided by key, and gives it the keys. */
  openList(tab: "hits" | "agreement"): void {
    this.hideBar();
    this.panel.value = null;
    this.agreement.half.value = "queue";
    this.showTab(tab);
    // Until the next draw, the list may be hidden or be that of the other tab.
    queueMicrotask(() => this.focus("list"));
  }

  tagHits(): void {
    if (!this.editing.allowed()) return;
    if (!this.search.active.value)
      this.keyFocus.refuse("There are no matches to tag. Search first.");
    else if (!this.session.editable.value) this.keyFocus.refuse("Python cannot take edits.");
    else {
      this.tab.value = "hits";
      this.bulkExtra.value = false;
      // In a narrow widget a side panel hides the box until the next draw.
      this.panel.value = null;
      queueMicrotask(() => this.focus("tagAll"));
    }
  }

  /** Escape backs out of one thing at a time. */
  dismiss(): void {
    const { session, selection, labels, search } = this;
    if (session.notice.value?.tone === "error") session.notice.value = null;
    else if (this.panel.value) this.panel.value = null;
    else if (selection.pairs.value.length > 0) selection.clear();
    else if (labels.armed.value !== null) labels.disarm();
    else if (search.active.value) search.clear();
  }
}
