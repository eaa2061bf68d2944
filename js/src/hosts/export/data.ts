/** What inif/view/export writes. Positions here count through all samples, laid end to end. */
import type {
  Annotations,
  Catalog,
  Code,
  Details,
  Extra,
  Fact,
  Message,
  ParsedSlice,
  SampleTable,
  Tokens,
  View,
} from "../../state/protocol";
import { at, type Ranges, touching } from "../../state/ranges";
import { decode } from "../wire";
import type { LayerArray, LensArrays } from "./lenses";

/** One value for each position in `runs`. There is a scale for each sample, and a last for all. */
interface Values {
  key: string;
  /** Its entry in the menu of colours, and its layer if it is a lens value. */
  name: string;
  layer: number | null;
  /** The extras that it is made from. */
  extras: string[];
  /** Set if it is a slice of a stored column, which the page has controls for. */
  slice?: ParsedSlice;
  runs: Ranges;
  values: ArrayLike<number>;
}

interface Numbers extends Values {
  lows: Float32Array;
  highs: Float32Array;
  logarithmic: boolean;
}

/** Values and legends are indices into `labels`. A value that a legend lacks belongs to its last entry. */
interface Categories extends Values {
  labels: string[];
  legends: Int32Array;
  legendEdges: Int32Array;
  /** For the samples whose own values are all numbers. */
  numeric: Numbers | null;
}

export type HeatMap = Numbers | Categories;

/** An extra of floats has only its key, and is read from the heat map of that name. */
export type ExtraColumn =
  { key: string } | { key: string; runs: Ranges; picks: Int32Array; shown: Extra[] };

/** A sample's own parts, in its own positions. */
export interface Page {
  details: Details;
  annotations?: Annotations;
  messages?: Message[];
  dropped?: Record<number, Fact[]>;
}

/** The pages of some samples. `picks` says which details are whose, apart from the id. */
interface Batch {
  details: Details[];
  picks: Uint16Array;
  structures: Record<number, Omit<Page, "details">>;
}

export interface Exported {
  samples: SampleTable;
  catalog: Catalog;
  /** Where each sample starts, and where the last ends. */
  offsets: Int32Array;
  tokens: Pick<Tokens, "codes" | "strings" | "ids">;
  /** Each batch is packed, and has the pages of `size` samples. */
  pages: { size: number; batches: Uint8Array[] };
  extras: ExtraColumn[];
  heatMaps: HeatMap[];
  /** By the extra that holds them. */
  lenses: Record<string, LensArrays>;
  /** By sample, and then by extra. */
  arrays: Record<number, Record<string, LayerArray>>;
  colorBy: string | null;
  codebook: Code[];
  /** From each edge of a sentence to the next. Only a document with a codebook has them. */
  sentenceSteps: Int32Array | null;
  /** What the view starts with, where that is not the usual. */
  opening?: Partial<View>;
  compact: boolean;
  links: boolean;
}

/** Where each of these lists starts when they are laid end to end, and where the last ends. */
export function startsOf(sizes: ArrayLike<number>): Int32Array {
  const starts = new Int32Array(sizes.length + 1);
  for (let index = 0, sum = 0; index < sizes.length; index++) {
    sum += Math.max(0, sizes[index] ?? 0);
    starts[index + 1] = sum;
  }
  return starts;
}

/** Flat ranges, from the steps between their edges. */
export const edgesOf = (steps: Int32Array) => startsOf(steps).subarray(1);

/** Those of the document's ranges that lie in a sample, in its own positions. */
export function edgesIn(edges: Ranges, offsets: Int32Array, sample: number): Ranges {
  const start = at(offsets, sample);
  return touching(edges, start, at(offsets, sample + 1)).flatMap((it) =>
    it.map((edge) => edge - start),
  );
}

export async function unpack(base64: string): Promise<Exported> {
  const text = atob(base64);
  const deflated = new Uint8Array(text.length);
  for (let index = 0; index < text.length; index++) deflated[index] = text.charCodeAt(index);
  const stream = new Blob([deflated]).stream().pipeThrough(new DecompressionStream("deflate"));
  return unpacked(await new Response(stream).arrayBuffer()) as Exported;
}

const batches = new WeakMap<Uint8Array, Batch>();

export function pageOf({ pages, samples }: Exported, sample: number): Page {
  const bytes = at(pages.batches, Math.floor(sample / pages.size));
  const batch = batches.get(bytes) ?? (unpacked(bytes.slice().buffer) as Batch);
  batches.set(bytes, batch);
  const [place, id] = [sample % pages.size, at(samples.ids, sample)];
  const details = at(batch.details, at(batch.picks, place));
  const brief = details.brief.with(0, { label: "id", text: id });
  return { ...batch.structures[place], details: { ...details, id, brief } };
}

/** The inverse of `packed` in inif/view/wire.py. */
function unpacked(bytes: ArrayBuffer): unknown {
  const sizes = new Uint32Array(bytes, 4, new DataView(bytes).getUint32(0, true));
  let end = 4 + sizes.byteLength;
  const [json, ...buffers] = Array.from(sizes, (size) => {
    end += size;
    return new Uint8Array(bytes, end - size, size);
  });
  return decode({ json: new TextDecoder().decode(json), buffers });
}
