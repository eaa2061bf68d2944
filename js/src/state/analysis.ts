/** The part of the protocol for lenses and comparisons. NaN is a value that was not stored. */
import type { Tokens } from "./tokensProtocol";

export interface Candidate {
  /** Its id where the lens has ids, because many byte tokens decode alike. */
  key: string;
  token: string;
}

export type Measure = "prob" | "entropy" | "kl" | "rank";

/** Cells of the grid, position by position and then layer by layer. */
export interface Tile extends Record<Measure, Float32Array> {
  candidates: Candidate[];
  /** An index into `candidates`, or -1. */
  tops: Int32Array;
  correct: Uint8Array;
  /** Positions whose value has no shape that we know. */
  odd: number[];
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
}

export interface Pairing {
  /** The left range and the right range of each row. */
  rows: Int32Array;
  /** For each token of a side, its equal on the other side, or -1. */
  partners: [Int32Array, Int32Array];
  other: Tokens;
}

/** The arguments of `inif.analysis.compare`. */
export interface Grouping {
  value: string;
  tags: string[] | null;
  score: string | null;
  verdict: boolean;
  within: string | null;
  predicting: boolean;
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

export type AnalysisQuestion =
  | { kind: "outline"; sample: number; name?: string }
  | { kind: "tile"; sample: number; name?: string; start: number; layers: number[] }
  | { kind: "prediction"; sample: number; name?: string; position: number }
  | { kind: "pairing"; sample: number; other: number; width: number; most: number }
  | ({ kind: "groups" } & Grouping);

export interface AnalysisAnswers {
  /** `counts` says how many tokens have each layer. */
  outline: { layers: number[]; counts?: number[]; first: number; last: number };
  tile: Tile;
  prediction: Prediction | null;
  pairing: Pairing;
  groups: { rows: GroupRow[]; code: string; notes: string[]; sampleSets: number[] };
}
