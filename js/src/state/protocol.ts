/** What Python publishes and what it accepts. Every position is an expanded one. */
import type { AnalysisAnswers, AnalysisQuestion } from "./analysis";
import type { GraphQuestion, PrunedGraph } from "./graphProtocol";
import type { Pair, Ranges } from "./ranges";
import type { StoredAnswers, StoredQuestion, StoreNote } from "./stored";
import type { Tokens } from "./tokensProtocol";

export interface Options {
  height: number;
  readOnly: boolean;
  labels: string[];
  predicates: string[];
  whereNames: string[];
  model: string | null;
  canPrompt: boolean;
  saveName: string | null;
  /** What there is beside the document. */
  store?: (StoreNote & { model?: string | null }) | null;
  /** An exported page, where whatever needs a kernel is not offered. */
  exported?: boolean;
  /** The side panels start folded away at any width. */
  compact?: boolean;
}

export const Verdict = { none: 0, pass: 1, fail: 2, error: 3 } as const;

/** One column per field. Ids may repeat, so a sample is known by its key. */
export interface SampleTable {
  total: number;
  keys: Int32Array;
  ids: string[];
  previews: string[];
  lengths: Int32Array;
  verdicts: Uint8Array;
  scores: Float32Array;
}

export interface Catalog {
  tags: { name: string; count: number; samples: Int32Array }[];
  annotations: string[];
  extras: { key: string; scalar: boolean }[];
  scorers: string[];
  /** Chat roles and padding, which no edit from the page may change. */
  protected?: string[];
}

export type { Tokens };

export interface Section {
  start: number;
  end: number;
  label: string;
}

export interface Message extends Section {
  generated: boolean;
  folds: Section[];
  note?: string;
  failure?: string;
  /** What the chat template left out, and the message's place among the sample's texts. */
  dropped?: string;
  text?: number;
}

export interface Tag {
  name: string;
  ranges: Ranges;
  metadata: string;
}

export interface Span {
  /** Null until Python has confirmed the span. */
  key: string | null;
  name: string;
  ranges: Ranges;
}

export interface Annotations {
  tags: Tag[];
  spans: Span[];
  template: Ranges;
  shared: Ranges;
  padding?: Ranges;
}

export interface Heat {
  key: string;
  /** NaN where a token has no value; an index into `categories` where there are any. */
  values: Float32Array;
  categories: string[] | null;
  low: number;
  high: number;
  logarithmic?: boolean;
}

/** That the shown sample has a lens. Its values are fetched, and hold for one version. */
export interface LensNote {
  version: number;
  readable: boolean;
  /** The extras that hold one. */
  names?: string[];
}

export type ValueType = "number" | "text" | "boolean" | "json";

/** Values travel as text, because JSON would spoil NaN and big integers. */
export interface Extra {
  key: string;
  type: ValueType;
  text: string;
  summary: string;
  truncated: boolean;
}

export interface Inspected {
  position: number;
  extras: Extra[];
}

export interface Fact {
  label: string;
  text: string;
}

export interface Details {
  id: string;
  error: string | null;
  brief: Fact[];
  /** For each extra, the model that made it. */
  makers?: Record<string, string>;
  /** Reasons to doubt that the tokens are what the model saw. */
  notices?: string[];
  sections: { title: string; facts: Fact[] }[];
}

export type Mode = "auto" | "text" | "regex" | "token_regex" | "where" | "predicate";

export interface Query {
  mode: Mode;
  text: string;
  everywhere: boolean;
  within: string | null;
}

export interface HitRow {
  sample: number;
  id: string;
  start: number;
  end: number;
  before: string;
  match: string;
  after: string;
  /** How many matches start in this token. They are ticked together. */
  together: number;
}

export interface Hits {
  search: number;
  query: Query;
  /** What the query stands for, if its mode is `auto`. */
  meant?: { mode: Mode; text: string };
  /** Why a name found nothing. */
  why?: string | null;
  error: { message: string; offset: number | null } | null;
  count: number;
  sampleCount: number;
  perSample: Int32Array;
  /** The hits in the shown sample, and how many come before them. */
  here: Ranges;
  earlier: number;
  rows: HitRow[];
}

export interface History {
  /** How many older edits are not listed. */
  skipped: number;
  done: { id: string; text: string }[];
  undone: { id: string; text: string }[];
  renames: { name: string; to: string; sample: number | null }[];
  unsaved: number;
}

export interface ParsedColor {
  key: string;
  name: string;
  layer: number | null;
  slice: { column: string; picks: (string | number)[]; shifted: boolean } | null;
  note: string | null;
  /** The extras that it reads. */
  extras?: string[];
}

export interface Ticks {
  mode: Mode;
  text: string;
  only: boolean;
  listed: Pair[];
}

export interface View {
  sample: number | null;
  selection: Pair[];
  cursor: number | null;
  colorBy: string | null;
  query: Query;
  ticks: Ticks | null;
  sharedScale: boolean;
  hidden: string[];
  revision: number;
}

export interface KeptJournal {
  name: string;
  state: "unfit" | "unreadable" | "open";
  edits: number;
  reason: string;
}

export interface Saving {
  name: string | null;
  saved: boolean | null;
  pythonChanged: boolean;
  restored: number;
  journalError: string | null;
  kept: KeptJournal[];
  conflict: { reason: string; copyName: string } | null;
}

export interface Status {
  version: number;
  /** For each client, the last request whose effect these parts include. */
  handled: Record<string, number>;
  view: View;
}

export interface Snapshot {
  options: Options;
  samples: SampleTable;
  catalog: Catalog;
  tokens: Tokens | null;
  messages: Message[];
  annotations: Annotations;
  heat: Heat | null;
  coloring: ParsedColor | null;
  lens: LensNote | null;
  details: Details | null;
  inspected: Inspected | null;
  hits: Hits | null;
  history: History;
  saving?: Saving;
  status: Status;
}

export interface Place {
  sample: number;
  stamp: number;
  ranges: Pair[];
}

/** The hits of a search apart from `listed`, or only those. Each is [sample, start]. */
export interface Ticked {
  query: Query;
  /** The sample to search, unless the query is for all. */
  sample: number | null;
  /** The hits on screen, of whichever query. */
  search: number | null;
  only: boolean;
  listed: Pair[];
}

export type Target = Place | Ticked;

export type Edit =
  | { kind: "tag"; target: Target; name: string }
  | { kind: "untag"; target: Target; names: string[] }
  | { kind: "set_extra"; target: Target; key: string; type: ValueType; text: string }
  | { kind: "remove_extra"; target: Target; key: string }
  | { kind: "add_span"; target: Place; name: string }
  | { kind: "delete_span"; sample: number; key: string }
  | { kind: "rename_tag"; sample: number | null; name: string; to: string }
  | { kind: "delete_tag"; sample: number | null; name: string }
  | { kind: "set_metadata"; sample: number; name: string; text: string }
  | { kind: "compute_lens"; target: Place; every: number }
  | { kind: "prompt"; text: string; tokens: number; chat: boolean; every: number }
  | { kind: "undo"; edit: string }
  | { kind: "redo"; edit: string };

export type Navigation =
  | { kind: "show"; sample: number; ranges: Pair[] }
  | { kind: "select"; target: Place; cursor: number | null }
  | { kind: "color"; key: string | null; shared?: boolean }
  | { kind: "tick"; ticks: Ticks | null }
  | { kind: "hide"; names: string[] }
  | { kind: "search"; query: Query };

export type Command = Edit | Navigation | FileCommand;

export type FileCommand =
  | { kind: "save"; answer?: "replace" | "copy" | "cancel" }
  | { kind: "discard" }
  | { kind: "keep_restored" }
  | { kind: "settle_journal"; name: string; action: "apply" | "delete" | "hide" };

export type Question =
  | { kind: "rows"; search: number; start: number; stop: number }
  | { kind: "count_ticked"; target: Ticked }
  | { kind: "containing"; text: string }
  | { kind: "score_groups" }
  | { kind: "dropped"; sample: number; text: number }
  | AnalysisQuestion
  | StoredQuestion
  | GraphQuestion
  | { kind: "script" };

export interface Answers extends AnalysisAnswers, StoredAnswers {
  graph: PrunedGraph | null;
  rows: HitRow[];
  count_ticked: number;
  containing: Int32Array;
  score_groups: { label: string; keys: Int32Array }[];
  dropped: Fact[];
  script: string;
}
