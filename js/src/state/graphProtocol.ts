/** The part of the protocol for attribution graphs. */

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

export type GraphQuestion = { kind: "graph"; sample: number; threshold: number };
