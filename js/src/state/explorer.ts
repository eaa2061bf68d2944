import { batch, computed, signal } from "@preact/signals";
import { Compare } from "./compare";
import { Editing, type ExtraDraft } from "./editing";
import { Graph } from "./graph";
import type { Host } from "./host";
import { Labels } from "./labels";
import { Lens } from "./lens";
import { Review } from "./review";
import { SampleList } from "./samples";
import { Search } from "./search";
import { Selection } from "./selection";
import { Session } from "./session";
import { Stored } from "./stored";

/** The bar beside the selection: just offered, or open on one of its forms. */
export type Bar = "offer" | "tag" | "extra" | "span";
export type Dialog =
  | { kind: "keys" }
  | { kind: "details" }
  | { kind: "tag"; name: string }
  | { kind: "dropped"; sample: number; text: number };
export type Tab = "lens" | "hits" | "compare" | "graph" | "history";
export type Focus = "tokens" | "find" | "tagAll" | "lens";

/** In a lower widget, a lens that opened by itself would leave no room for the text. */
const MIN_LENS_HEIGHT = 400;

/** Everything that one view of the explorer knows. */
export class ExplorerState {
  constructor(readonly host: Host) {}

  readonly session = new Session(this.host);
  readonly selection = new Selection(this.session);
  readonly labels = new Labels(this.session);
  readonly editing = new Editing(this.session, this.selection, this.labels);
  readonly search = new Search(this.session);
  readonly review = new Review(this.session, this.search);
  readonly samples = new SampleList(this.session, this.search);
  readonly lens = new Lens(this.session, this.selection);
  readonly compare = new Compare(this.session, this.lens, this.samples);
  readonly hovered = signal<number | null>(null);
  readonly stored = new Stored(
    this.session,
    computed(() => this.hovered.value ?? this.selection.cursor.value),
  );
  readonly graph = new Graph(this.session);

  readonly bar = signal<Bar | null>(null);
  /** Outlives its form, so that a refused value can be mended and a key reused. */
  readonly extraDraft = signal<ExtraDraft>({ key: "", type: "number", text: "" });
  extraFocus: "name" | "value" = "name";
  readonly dialog = signal<Dialog | null>(null);
  private closed = this.session.options.value.height < MIN_LENS_HEIGHT;
  readonly tab = signal(this.restingTab());
  /** The side panel that is pulled out, at widths where they fold away. */
  readonly panel = signal<"samples" | "inspector" | null>(null);
  private readonly focusers: Partial<Record<Focus, () => void>> = {};
  private awaitedFocus: Focus | null = null;

  focus(target: Focus): void {
    const focuser = this.focusers[target];
    if (focuser) focuser();
    else this.awaitedFocus = target;
  }

  /** A control says how to focus it for as long as it is on screen. */
  offerFocus(target: Focus, focuser: () => void): () => void {
    this.focusers[target] = focuser;
    if (this.awaitedFocus === target) {
      this.awaitedFocus = null;
      focuser();
    }
    return () => delete this.focusers[target];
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

  openBar(bar: Bar): void {
    if (!this.editing.allowed()) return;
    if (this.selection.place.value) this.bar.value = bar;
    else this.session.inform("Select some tokens first.");
  }

  closeBar(): void {
    this.bar.value = null;
    this.focus("tokens");
  }

  findSelection(): void {
    const text = this.selection.text().trim();
    if (text === "" || this.selection.pairs.value.length > 1) {
      this.session.inform("Select one run of text to find it.");
      return;
    }
    batch(() => {
      this.search.update({ mode: "text", text, literal: true });
      this.tab.value = "hits";
      this.closeBar();
    });
  }

  tagHits(): void {
    if (!this.search.active.value || !this.editing.allowed()) return;
    this.tab.value = "hits";
    this.focus("tagAll");
  }

  /** Escape backs out of one thing at a time. */
  dismiss(): void {
    const { session, selection, labels, search } = this;
    if (session.notice.value?.tone === "error") session.notice.value = null;
    else if (this.panel.value) this.panel.value = null;
    else if (selection.pairs.value.length > 0) selection.clear();
    else if (labels.armed.value !== null) labels.armed.value = null;
    else if (search.active.value) search.clear();
  }
}
