/** Generated from inif/editor/protocol by `python -m scripts.protocol_types`. Do not edit. */

export const PART_NAMES = ["options", "samples", "catalog", "tokens", "messages", "annotations", "heat", "coloring", "lens", "details", "inspected", "hits", "history", "saving", "codebook", "review", "sentences", "experiment", "status"] as const;

export const Verdict = { none: 0, pass: 1, fail: 2, error: 3 } as const;

export type Mode = "auto" | "text" | "regex" | "token_regex" | "where" | "predicate";

export type ValueType = "number" | "text" | "boolean" | "json";

export type Measure = "prob" | "entropy" | "kl" | "rank";

export type Target = Place | Ticked;

export type Edit = AddTag | Untag | SetExtra | RemoveExtra | AddSpan | SetLabel | Unlabel | EditSpan | DeleteSpan | Finish | Settle | RenameTag | DeleteTag | SetMetadata | RenameSample | MoveSample | DeleteSample | ComputeLens | Track | Prompt | AddIntervention | AdjustIntervention | RemoveIntervention | SetPair | ColorByPatching | AddBranch | Undo | Redo;

export type Navigation = Show | Select | Color | Hide | Find | Tick;

export type Command = AddTag | Untag | SetExtra | RemoveExtra | AddSpan | SetLabel | Unlabel | EditSpan | DeleteSpan | Finish | Settle | RenameTag | DeleteTag | SetMetadata | RenameSample | MoveSample | DeleteSample | ComputeLens | Track | Prompt | AddIntervention | AdjustIntervention | RemoveIntervention | SetPair | ColorByPatching | AddBranch | Undo | Redo | Save | Discard | KeepRestored | SettleJournal | Show | Select | Color | Hide | Find | Tick;

export type Question = AskRows | AskTickedCount | AskContaining | AskScoreGroups | AskMetadataKeys | AskTallies | AskSentences | AskOutline | AskTile | AskValues | AskPrediction | AskSources | AskLatents | AskStored | AskDisputes | AskExcerpts | AskConfusion | AskGraph | AskGroups | AskGuesses | AskDropped | AskPairing | AskScript | AskOdds | AskLenses | AskPatching | AskHeads;

export type Envelope = Request | Ping | Resend | Stop;

export type Incoming = PartsMessage | BulkMessage | ReplyMessage | ProgressMessage | PongMessage | RefusedMessage;

export type SocketMessage = WelcomeMessage | NoticeMessage | FailedMessage;

/** Ranges of one sample, and the stamp of the tokens that the user saw. */
export interface Place {
  sample: number;
  stamp: number;
  ranges: [number, number][];
}

/** The hits of `query` apart from `listed`, or only those. Each is a sample key and a start. */
export interface Ticked {
  query: Query;
  /** The sample to search, unless the query is for all. */
  sample: number | null;
  /** The hits that the page showed, of whichever query. */
  search: number | null;
  only: boolean;
  listed: [number, number][];
}

export interface Query {
  mode: Mode;
  text: string;
  everywhere: boolean;
  within: string | null;
  /** The author of the spans that `within` names. */
  by: string | null;
}

export interface AddTag {
  kind: "tag";
  target: Target;
  name: string;
}

export interface Untag {
  kind: "untag";
  target: Target;
  names: string[];
}

export interface SetExtra {
  kind: "set_extra";
  target: Target;
  key: string;
  type: ValueType;
  text: string;
}

export interface RemoveExtra {
  kind: "remove_extra";
  target: Target;
  key: string;
}

export interface AddSpan {
  kind: "add_span";
  target: Place;
  name: string;
}

/** Gives the tokens the author's own span, in place of those of the author's that it excludes. */
export interface SetLabel {
  kind: "label";
  target: Place;
  name: string;
  status?: "labelled" | "rejected";
  source?: "suggest" | null;
}

/** Takes the author's own labels off the tokens. */
export interface Unlabel {
  kind: "unlabel";
  target: Place;
}

/** What is left out stays as it is. */
export interface EditSpan {
  kind: "edit_span";
  sample: number;
  key: string;
  name?: string | null;
  target?: Place | null;
  note?: string | null;
  /** A JSON object of all but the author, the time and the note. */
  metadata?: string | null;
}

export interface DeleteSpan {
  kind: "delete_span";
  sample: number;
  key: string;
}

export interface Finish {
  kind: "finish";
  sample: number;
  finished: boolean;
}

/** Decides a disputed unit, in place of the author's earlier decision. Every label stays as it is. */
export interface Settle {
  kind: "settle";
  target: Place;
  /** Empty for no label. Null opens the dispute again. */
  names: string[] | null;
  /** A name that the unit was given. No label is recorded as a rejection of it. */
  disputed: string;
}

export interface RenameTag {
  kind: "rename_tag";
  sample: number | null;
  name: string;
  to: string;
}

export interface DeleteTag {
  kind: "delete_tag";
  sample: number | null;
  name: string;
}

export interface SetMetadata {
  kind: "set_metadata";
  sample: number;
  name: string;
  text: string;
}

export interface RenameSample {
  kind: "rename_sample";
  sample: number;
  to: string;
}

/** Puts it next to another sample, which is right even if the list has changed since. */
export interface MoveSample {
  kind: "move_sample";
  sample: number;
  side: "before" | "after";
  other: number;
}

export interface DeleteSample {
  kind: "delete_sample";
  sample: number;
}

/** With no ranges, for the whole sample. */
export interface ComputeLens {
  kind: "compute_lens";
  target: Place;
  every?: number;
}

/** Follow a word at every token of the target's sample that has this lens. */
export interface Track {
  kind: "track";
  target: Place;
  name: string;
  word: string;
}

export interface Prompt {
  kind: "prompt";
  text: string;
  tokens: number;
  chat: boolean;
  every?: number;
}

/** With no ranges, it acts at its tag or else everywhere. A patch takes the place of the last one. */
export interface AddIntervention {
  kind: "add_intervention";
  target: Place;
  recipe: WhatIfRecipe;
}

/** What an intervention does. `given` stands for one that the explorer's model came with. */
export interface WhatIfRecipe {
  action: "ablate" | "steer" | "patch" | "given";
  layer: number;
  part: "output" | "attention" | "mlp";
  head: number | null;
  /** Where it acts, if not at chosen tokens or at all of them. */
  tag: string | null;
  mean: "sample" | "document" | null;
  direction: Direction | null;
  scale: number;
}

/** A tag's difference of means, from the model or the store, or a vector of the given model. */
export interface Direction {
  source: "model" | "store" | "given";
  /** The tag, or the digest of the given intervention. */
  name: string;
  /** Of the given intervention. */
  index: number;
  /** The tag of the tokens that it is set against, if those are not all the others. */
  against: string | null;
}

export interface AdjustIntervention {
  kind: "adjust_intervention";
  sample: number;
  id: string;
  on: boolean;
  scale?: number | null;
}

export interface RemoveIntervention {
  kind: "remove_intervention";
  sample: number;
  id: string;
}

/** A token is its text or its id. Without an answer, the model's predictions suggest both. */
export interface SetPair {
  kind: "set_pair";
  sample: number;
  clean: number;
  answer: string | number | null;
  against: string | number | null;
}

export interface ColorByPatching {
  kind: "color_by_patching";
  sample: number;
  layer: number;
}

/** Continues after the last token of `target` with `token`, which is a text or an id. */
export interface AddBranch {
  kind: "branch";
  target: Place;
  token: string | number;
  intervened: boolean;
}

/** Does nothing unless `edit` is the latest one, so it cannot take back another in its place. */
export interface Undo {
  kind: "undo";
  edit: string;
}

export interface Redo {
  kind: "redo";
  edit: string;
}

export interface Show {
  kind: "show";
  sample: number;
  ranges: [number, number][];
}

export interface Select {
  kind: "select";
  target: Place;
  cursor: number | null;
}

export interface Color {
  kind: "color";
  key: string | null;
  shared?: boolean | null;
}

export interface Hide {
  kind: "hide";
  names: string[];
}

export interface Find {
  kind: "search";
  query: Query;
}

export interface Tick {
  kind: "tick";
  ticks: Ticks | null;
}

/** The ticks among the hits of one search. `listed` is as in `Ticked`. */
export interface Ticks {
  mode: Mode;
  text: string;
  only: boolean;
  listed: [number, number][];
}

export interface Save {
  kind: "save";
  /** To the question whether to replace the file. */
  answer?: "replace" | "copy" | "cancel" | null;
}

export interface Discard {
  kind: "discard";
}

export interface KeepRestored {
  kind: "keep_restored";
}

/** What to do with one of the journals that were reported as kept. */
export interface SettleJournal {
  kind: "settle_journal";
  name: string;
  action: "apply" | "delete" | "hide";
}

export interface AskRows {
  kind: "rows";
  search: number;
  start: number;
  stop: number;
}

export interface AskTickedCount {
  kind: "count_ticked";
  target: Ticked;
}

export interface AskContaining {
  kind: "containing";
  text: string;
}

export interface AskScoreGroups {
  kind: "score_groups";
}

export interface AskMetadataKeys {
  kind: "metadata_keys";
}

export interface AskTallies {
  kind: "tallies";
  samples: number[];
}

export interface AskSentences {
  kind: "sentences";
  sample: number;
}

export interface AskOutline {
  kind: "outline";
  sample: number;
  name?: string;
}

export interface AskTile {
  kind: "tile";
  sample: number;
  name?: string;
  start: number;
  layers: number[];
  /** The key of a tracked token, or `target`, for its ranks in place of the next token's. */
  tracked?: string | null;
}

/** A tile of an array: position by position, then head by head, then layer by layer. */
export interface AskValues {
  kind: "values";
  sample: number;
  name: string;
  start: number;
}

export interface AskPrediction {
  kind: "prediction";
  sample: number;
  name?: string;
  position: number;
}

/** `key` names a slice of the store, as for a heat map. */
export interface AskSources {
  kind: "sources";
  sample: number;
  key: string;
  position: number;
}

export interface AskLatents {
  kind: "latents";
  sample: number;
  key: string;
}

export interface AskStored {
  kind: "stored";
  sample: number;
  key: string | null;
  position: number;
}

export interface AskDisputes {
  kind: "disputes";
  unit: "sentence" | "word" | "token";
  within: string | null;
  /** The measurement that the page has. */
  known: number | null;
  /** Measure again if a label has changed, even in a large document. */
  update: boolean;
}

export interface AskExcerpts {
  kind: "excerpts";
  measurement: number;
  rows: number[];
}

export interface AskConfusion {
  kind: "confusion";
  measurement: number;
  first: number;
  second: number;
}

export interface AskGraph {
  kind: "graph";
  sample: number;
  threshold: number;
}

/** The arguments of `inif.analysis.compare`. */
export interface AskGroups {
  kind: "groups";
  value: string;
  tags: string[] | null;
  score: string | null;
  verdict: boolean;
  metadata?: string | null;
  authors?: boolean;
  within: string | null;
  by?: string | null;
  predicting: boolean;
  /** The groups whose difference is tested. By default, the first two. */
  pair?: [string, string] | null;
}

export interface AskGuesses {
  kind: "guesses";
  name: string;
  /** Null for the one that is most like the examples. */
  unit: "sentence" | "word" | "token" | null;
  within: string | null;
  /** Learn from others' spans too. */
  everybody: boolean;
  /** The guesses that stay in the page's list. */
  listed: Place[];
}

export interface AskDropped {
  kind: "dropped";
  sample: number;
  text: number;
}

export interface AskPairing {
  kind: "pairing";
  sample: number;
  other: number;
  width: number;
  most: number;
}

export interface AskScript {
  kind: "script";
}

export interface AskOdds {
  kind: "odds";
  sample: number;
  /** By default, where the interventions' effect is most likely of interest. */
  position: number | null;
  draft: SliderDraft | null;
}

/** Where a slider is while it is dragged. */
export interface SliderDraft {
  id: string;
  scale: number;
}

export interface AskLenses {
  kind: "lenses";
  sample: number;
  start: number;
  count: number;
  draft: SliderDraft | null;
}

export interface AskPatching {
  kind: "patching";
  sample: number;
}

export interface AskHeads {
  kind: "heads";
}

/** `body` is checked apart, so that a bad one still uses up its number and gets an answer. */
export interface Request {
  type: "request";
  client: string;
  seq: number;
  body: unknown;
}

export interface Ping {
  type: "ping";
  client: string;
  sent: number;
}

export interface Resend {
  type: "resend";
  client: string;
}

/** Stops the running jobs. It is no request, because those wait for them. */
export interface Stop {
  type: "stop";
  client: string;
}

/** The parts that have changed. A widget turns this into an update of its traits. */
export interface PartsMessage {
  type: "parts";
  parts: Record<string, Part>;
}

export interface Part {
  json: string;
  /** How many of the message's buffers are its own. They are in the order of the parts. */
  buffers: number;
}

/** A large value, for which a part has only the head and this id. */
export interface BulkMessage {
  type: "bulk";
  id: string;
  json: string;
}

export interface ReplyMessage {
  type: "reply";
  client: string;
  seq: number;
  /** That of the parts which show the request's effect. */
  version: number;
  json: string;
  error?: string;
}

export interface ProgressMessage {
  type: "progress";
  progress: Progress | null;
}

/** How far a long job has come. With no total, that is unknown. */
export interface Progress {
  task: string;
  done: number;
  total: number;
}

export interface PongMessage {
  type: "pong";
  client: string;
  sent: number;
  version: number;
  progress: Progress | null;
}

/** For a message that could not be read, and so has nobody to reply to. */
export interface RefusedMessage {
  type: "refused";
  error: string;
}

/** The first message. A page that names this tab when it connects again goes on where it was. */
export interface WelcomeMessage {
  type: "welcome";
  tab: string;
}

/** Something about the file that the user must know. */
export interface NoticeMessage {
  type: "notice";
  text: string;
}

/** The file could not be opened. The socket closes after it. */
export interface FailedMessage {
  type: "failed";
  error: string;
}

/** All parts by name. A widget has a trait for each. */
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
  codebook?: Code[];
  review?: Review | null;
  /** Null for a long sample, whose sentences are asked for when they are needed. */
  sentences?: ArrayLike<number> | null;
  /** Null without a model, and in a read-only view. */
  experiment?: Experiment | null;
  status: Status;
}

export interface Options {
  height: number;
  readOnly: boolean;
  labels: string[];
  predicates: string[];
  whereNames: string[];
  model: string | null;
  canPrompt: boolean;
  /** There is a model, or a store of hidden states. */
  canGuess?: boolean;
  saveName: string | null;
  /** The author of the spans that are made here. */
  by?: string | null;
  /** What agreement is first measured by. */
  collected?: Collected;
  /** What there is beside the document. */
  store?: StoreNote | null;
  /** An exported page, where whatever needs a kernel is not offered. */
  exported?: boolean;
  /** The side panels start folded away at any width. */
  compact?: boolean;
}

export interface Collected {
  unit: "sentence" | "word" | "token";
  within: string | null;
}

export interface StoreNote {
  views: StoredView[];
  lens: boolean;
  graphs: boolean;
  model?: string | null;
}

export interface StoredView {
  name: string;
  /** How an expression names it. */
  reference: string;
  description: string;
  /** It has a value for each pair of tokens. */
  pairs: boolean;
  latents: boolean;
  predictsNext: boolean;
  axes: Axis[];
}

export interface Axis {
  name: string;
  /** Null where there are too many to list, or where samples differ. */
  labels: (string | number)[] | null;
  size: number | null;
  summaries: string[];
  initial: string | number;
}

/** One column for each field. Ids may repeat, so a sample is known by its key. */
export interface SampleTable {
  total: number;
  keys: Int32Array;
  ids: string[];
  previews: string[];
  lengths: Int32Array;
  verdicts: Uint8Array;
  scores: Float32Array;
  /** The row of the sample that each is a branch of, or -1. Left out if there is no branch. */
  origins?: Int32Array;
}

export interface Catalog {
  tags: CatalogTag[];
  annotations: string[];
  extras: CatalogExtra[];
  scorers: string[];
  spans?: string[];
  /** Of labels. Suggestions, rejections and settlements are none. */
  authors?: string[];
  /** Chat roles and padding, which no edit from the page may change. */
  protected?: string[];
}

export interface CatalogTag {
  name: string;
  count: number;
  samples: Int32Array;
}

export interface CatalogExtra {
  key: string;
  scalar: boolean;
}

export interface Tokens {
  sample: number;
  /** Changes whenever the sample's tokens do, so that an edit can say which ones the user saw. */
  stamp: number;
  /** More than there are `codes` while only the first screen has arrived. */
  length: number;
  codes: Uint16Array | Int32Array;
  strings: string[];
  ids: Int32Array | string[];
}

export interface Message {
  start: number;
  end: number;
  label: string;
  generated: boolean;
  folds: Fold[];
  note?: string;
  failure?: string;
  /** What the chat template left out. */
  dropped?: string;
  /** The message's place among the sample's texts. */
  text?: number;
}

export interface Fold {
  start: number;
  end: number;
  label: string;
  kind?: string;
}

export interface Annotations {
  tags: Tag[];
  spans: Span[];
  template: ArrayLike<number>;
  shared: ArrayLike<number>;
  padding?: ArrayLike<number>;
}

export interface Tag {
  name: string;
  ranges: ArrayLike<number>;
  metadata: string;
}

export interface Span {
  /** The JSON list of its name, author, ranges and `settles`, and then a number if that repeats. */
  key: string;
  name: string;
  ranges: ArrayLike<number>;
  by?: string;
  status?: "suggested" | "rejected";
  settles?: boolean;
  at?: string;
  note?: string;
  confidence?: string;
  /** The rest of it, as JSON. */
  metadata?: string;
}

export interface Heat {
  key: string;
  /** NaN where a token has no value. An index into `categories` where there are any. */
  values: Float32Array;
  categories: string[] | null;
  low: number;
  high: number;
  logarithmic?: boolean;
}

export interface ParsedColor {
  /** The one spelling of this value, such as `lens.kl(-1)` for `lens.kl`. */
  key: string;
  /** Its entry in the Colour menu, which is the key without a layer or picks. */
  name: string;
  /** Null unless it is one layer of a lens. */
  layer: number | null;
  slice: ParsedSlice | null;
  /** The extras that it reads, so that the legend can name the model behind them. */
  extras: string[];
  /** Why it has no values, if that is for want of a name. */
  note: string | null;
}

export interface ParsedSlice {
  column: string;
  /** One for each axis, and for a column of pairs perhaps one more for the source. */
  picks: (number | string)[];
  shifted: boolean;
}

/** What the grid can draw of the shown sample. The values are fetched, and hold for one version. */
export interface LensNote {
  version: number;
  readable: boolean;
  /** Its lenses. */
  names?: string[];
  /** Its columns of numbers by layer. */
  arrays?: string[];
  /** Those of either kind that come from the store. */
  stored?: string[];
  /** The lenses that follow the sample's target. */
  targeted?: string[];
}

export interface Details {
  id: string;
  error: string | null;
  brief: Fact[];
  /** For each extra, the model that made it. */
  makers?: Record<string, string>;
  /** Reasons to doubt that the tokens are what the model saw. */
  notices?: string[];
  sections: FactSection[];
}

export interface Fact {
  label: string;
  text: string;
}

export interface FactSection {
  title: string;
  facts: Fact[];
}

export interface Inspected {
  position: number;
  extras: Extra[];
}

/** Values travel as text, because JSON would spoil NaN and big integers. */
export interface Extra {
  key: string;
  type: ValueType;
  text: string;
  summary: string;
  truncated: boolean;
}

export interface Hits {
  search: number;
  query: Query;
  /** What the query stands for, if its mode is `auto`. */
  meant?: MeantQuery;
  /** Why a name found nothing. */
  why?: string | null;
  error: QueryError | null;
  count: number;
  sampleCount: number;
  perSample: Int32Array;
  /** The hits in the shown sample. */
  here: ArrayLike<number>;
  /** How many come before those. */
  earlier: number;
  rows: HitRow[];
}

export interface MeantQuery {
  mode: Mode;
  text: string;
}

export interface QueryError {
  message: string;
  offset: number | null;
}

export interface HitRow {
  sample: number;
  id: string;
  start: number;
  end: number;
  before: string;
  match: string;
  after: string;
  /** How many hits start in this token. They are ticked together. */
  together: number;
}

export interface History {
  /** How many older edits are not listed. */
  skipped: number;
  done: ListedEdit[];
  undone: ListedEdit[];
  /** The renamings among all that are done, so that a label can keep its key and colour. */
  renames: Rename[];
  unsaved: number;
}

export interface ListedEdit {
  id: string;
  text: string;
  by?: string | null;
}

export interface Rename {
  name: string;
  to: string;
  sample: number | null;
}

export interface Saving {
  /** Of the file that the document came from or goes to. */
  name: string | null;
  /** Whether that file holds the document as it is now. Null if that is not known. */
  saved: boolean | null;
  pythonChanged: boolean;
  restored: number;
  journalError: string | null;
  kept: KeptJournal[];
  conflict: SaveConflict | null;
}

/** A journal beside the file whose edits are not in this document. */
export interface KeptJournal {
  name: string;
  /** `open`: another editor is writing it. `reopened`: a later document has taken over the file `name`. */
  state: "unfit" | "unreadable" | "open" | "reopened";
  edits: number;
  reason: string;
}

export interface SaveConflict {
  reason: string;
  copyName: string;
}

export interface Code {
  name: string;
  definition: string;
  key: string | null;
  color: string | null;
  /** Names of one group exclude each other. */
  group: string | null;
}

export interface Review {
  unit: "sentence" | "word" | "token";
  within: string | null;
  /** Those of the shown sample. Neighbours may touch. */
  units: ArrayLike<number>;
  /** The samples that the author has finished. */
  finished: Int32Array;
  /** How often the author has given each name in the other samples. */
  elsewhere: Record<string, number>;
  /** Changes whenever the tallies of the other samples may have. */
  version: number;
}

/** What is set up for the shown sample. */
export interface Experiment {
  interventions: ListedIntervention[];
  pair: PatchedPair | null;
  storedStates: boolean;
}

export interface ListedIntervention {
  setting: WhatIfSetting;
  label: string;
  where: string;
  scalable: boolean;
}

/** An entry in a sample's list of interventions, as its metadata holds it. */
export interface WhatIfSetting {
  action: "ablate" | "steer" | "patch" | "given";
  layer: number;
  part: "output" | "attention" | "mlp";
  head: number | null;
  tag: string | null;
  mean: "sample" | "document" | null;
  direction: Direction | null;
  scale: number;
  id: string;
  on: boolean;
  ranges: [number, number][];
  /** Of the tokens up to the end of the ranges, by which it is noticed that they have moved. */
  checksum: number;
}

export interface PatchedPair {
  /** Null if that sample has gone. */
  clean: number | null;
  answer: string | number;
  against: string | number | null;
  /** Changes whenever the tokens of either sample may have. */
  version: number;
}

export interface Status {
  version: number;
  /** For each page, the last request whose effect these parts include. */
  handled: Record<string, number>;
  view: View;
}

export interface View {
  sample: number | null;
  selection: [number, number][];
  cursor: number | null;
  colorBy: string | null;
  sharedScale: boolean;
  query: Query;
  ticks: Ticks | null;
  hidden: string[];
  revision: number;
}

/** By the kind of the question. A command is answered with a note for the user, or with Null. */
export interface Answers {
  rows: HitRow[];
  count_ticked: number;
  containing: Int32Array;
  score_groups: ScoreGroup[];
  dropped: Fact[];
  outline: Outline;
  tile: Tile;
  values: Float32Array;
  prediction: Prediction | null;
  pairing: Pairing;
  groups: Groups;
  disputes: Disputes;
  excerpts: Excerpt[];
  confusion: ConfusionTable;
  guesses: Guesses;
  /** Those that split the samples into a few groups. */
  metadata_keys: string[];
  sources: Heat | null;
  /** The strongest in a sample, each with its peak. */
  latents: [number, number][];
  stored: StoredFact[];
  graph: PrunedGraph | null;
  odds: Odds;
  lenses: LensShift;
  patching: Patching;
  /** How many each layer of the model has. */
  heads: number[];
  script: string;
  sentences: ArrayLike<number>;
  /** For each sample, how many of its units the author has labelled, and how many it has. */
  tallies: [number, number][];
}

export interface ScoreGroup {
  label: string;
  keys: Int32Array;
}

export interface Outline {
  layers: number[];
  /** How many tokens have each layer. */
  counts?: number[];
  first: number;
  last: number;
  /** Only of an array. */
  numbers?: ArrayOutline;
}

export interface ArrayOutline {
  low: number;
  high: number;
  /** Their names, unless they are numbers. */
  layers: string[] | null;
  heads: string[] | null;
  /** False if it is about the whole sample. */
  onTokens: boolean;
}

/** Cells of the grid, position by position and then layer by layer. */
export interface Tile {
  candidates: Candidate[];
  /** An index into `candidates`, or -1. */
  tops: Int32Array;
  correct: Uint8Array;
  prob: Float32Array;
  entropy: Float32Array;
  kl: Float32Array;
  rank: Float32Array;
  /** Positions whose value has no shape that we know. */
  odd: number[];
}

export interface Candidate {
  /** Its id where the lens has ids, because many byte tokens decode alike. */
  key: string;
  token: string;
}

/** One token's lens. The arrays go candidate by candidate, the highest peak first. */
export interface Prediction {
  layers: number[];
  candidates: Candidate[];
  probs: Float64Array;
  ranks: Float64Array;
  topK: number[][];
  /** The candidate that is the actual next token. */
  target: number | null;
  /** The candidates that have a probability and a rank at every layer. */
  tracked: number[];
  /** The one among those that begins the sample's own target. */
  sampleTarget: number | null;
}

export interface Pairing {
  /** The left range and the right range of each row. */
  rows: Int32Array;
  /** For each token of a side, its equal on the other side, or -1. */
  partners: [Int32Array, Int32Array];
  other: Tokens;
}

export interface Groups {
  rows: GroupRow[];
  /** Those of one pair of groups, at each layer. */
  differences: Difference[];
  notes: string[];
  /** One for each row. Rows with the same number rest on the same samples. */
  sampleSets: number[];
  code: string;
}

export interface GroupRow {
  group: string;
  layer: number | string | null;
  mean: number | null;
  low: number | null;
  high: number | null;
  n_samples: number;
  n_tokens: number;
}

export interface Difference {
  first: string;
  second: string;
  layer: number | string | null;
  difference: number | null;
  low: number | null;
  high: number | null;
  p: number | null;
  test: string;
  n_first: number;
  n_second: number;
}

export interface Disputes {
  /** Null if it is the one that the page has. */
  measurement: Measurement | null;
  /** Somebody's labels have changed since. */
  stale: boolean;
  /** The names of each label. The first label has none. */
  labels: string[][];
  /** The label that each disputed unit is settled as, or -1. */
  rulings: Int32Array;
}

/** The figures at one moment. Its arrays have an entry for each disputed unit, settled or not. */
export interface Measurement {
  id: number;
  authors: string[];
  alpha: number | null;
  observed: number | null;
  units: number;
  pairs: PairFigures[];
  names: NameFigures[];
  notes: string[];
  samples: Int32Array;
  starts: Int32Array;
  /** For each author, an index into the labels, or -1 where the unit does not count for them. */
  votes: Int32Array[];
}

export interface PairFigures {
  /** An index into the authors, as is `second`. */
  first: number;
  second: number;
  kappa: number | null;
  observed: number;
  units: number;
}

export interface NameFigures {
  name: string;
  alpha: number | null;
  units: number;
}

/** A unit in its context. */
export interface Excerpt {
  place: Place;
  id: string;
  before: string;
  text: string;
  after: string;
}

export interface ConfusionTable {
  labels: number[];
  /** By the first author's label, and then the second's. */
  counts: number[][];
}

export interface Guesses {
  unit: "sentence" | "word" | "token";
  layer: number;
  accepted: number;
  rejected: number;
  /** Undecided units, likeliest first. */
  rows: Excerpt[];
  /** For each of the places that were asked about. */
  decisions: ("labelled" | "rejected" | null)[];
}

export interface StoredFact {
  label: string;
  text: string;
  /** The key that colours the text by it, if one does. */
  key: string | null;
}

/** Edges are listed by falling influence, and name their ends by index into `nodes`. */
export interface PrunedGraph {
  nodes: GraphNode[];
  sources: Int32Array;
  targets: Int32Array;
  weights: Float32Array;
  scores: Float32Array;
  /** More than there are `sources` if the weakest were not sent. */
  edgeCount: number;
}

export interface GraphNode {
  /** Its row in the adjacency matrix, which no threshold changes. */
  row: number;
  kind: "feature" | "error" | "token" | "logit";
  layer: number;
  position: number;
  label: string;
  id: string;
  /** A feature's activation, or a logit's probability. */
  value: number | null;
  influence: number;
  imported: number | null;
}

export interface Odds {
  position: number;
  chances: Chance[];
  /** What the sample's patching measures, at its last token. */
  metric: Shift | null;
}

export interface Chance {
  id: number;
  token: string;
  before: number;
  after: number;
}

export interface Shift {
  name: string;
  before: number;
  after: number;
}

/** The lens of a few tokens, without and with the interventions. Each tile begins at `start`. */
export interface LensShift {
  start: number;
  end: number;
  layers: number[];
  before: Tile;
  after: Tile;
}

/** The grids go column by column, and in each layer by layer. NaN is a cell without a value. */
export interface Patching {
  layers: number;
  byToken: Float32Array;
  byHead: Float32Array;
  cleanTokens: string[];
  /** From the corrupted run to the clean one. */
  metric: Shift;
}
