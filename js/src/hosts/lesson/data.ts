/** What inif/view/export/lesson.py and collecting.py add to an export. */
import type { Scope } from "../../state/agreement";
import type {
  ConfusionTable,
  Disputes,
  Groups,
  Heat,
  Measurement,
  ParsedSlice,
  PrunedGraph,
  Review,
  StoredView,
} from "../../state/protocol";
import type { Exported } from "../export/data";

export interface SavedChart {
  title: string;
  groups: Omit<Groups, "code">;
  tests: ({ pair: [string, string] } & Pick<Groups, "differences" | "notes">)[];
}

export interface SavedAgreement {
  scope: Scope;
  disputes: Disputes & { measurement: Measurement };
  /** Of the disputed units. */
  ends: Int32Array;
  /** One for each of the measurement's pairs. */
  confusions: ConfusionTable[];
}

export interface Lesson {
  /** By sample. */
  notes: Record<number, string>;
  /** By sample, and then by the threshold in percent. */
  graphs: Record<number, Record<number, PrunedGraph>>;
  charts: SavedChart[];
  agreement: SavedAgreement | null;
  views: StoredView[];
  /** By the key of a slice of pairs. Each sample has a heat map for each of its tokens. */
  sources: Record<string, { slice: ParsedSlice; samples: (Heat | null)[][] }>;
  /** The store's, which made these lenses in the samples that it has a row for. */
  model: string | null;
  storedLenses: string[];
  isStored: Uint8Array;
}

export interface Collect extends Pick<Review, "unit" | "within"> {
  /** The same for every copy of this page, and for no other. */
  id: string;
  /** Of the page's file, without its suffix. */
  name: string;
  /** As a document stores it. The page only hands it back. */
  codebook: unknown[];
  unitSteps: Int32Array;
  fingerprints: string[];
}

export type LessonData = Exported & { lesson: Lesson; collect?: Collect };
