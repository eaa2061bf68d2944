/** The shown sample's attribution graph. Python prunes it. */
import { computed, signal } from "@preact/signals";
import { Inquiry } from "./inquiry";
import type { GraphNode, PrunedGraph } from "./protocol";
import type { Session } from "./session";

export type { AskGraph, PrunedGraph } from "./protocol";

export class Graph {
  constructor(private readonly session: Session) {}

  readonly offered = this.session.options.value.store?.graphs === true;
  readonly threshold = signal(0.8);
  /** The token of the node that is pointed at. */
  readonly lit = signal<number | null>(null);

  private readonly stamp = computed(() => this.session.tokens.value?.stamp);
  private readonly inquiry = computed(() => {
    void this.stamp.value;
    return new Inquiry(this.session.host, 12);
  });
  private last: { inquiry: Inquiry; graph: PrunedGraph | null } | null = null;

  /** While another threshold is on its way, the one before stays. Null for a sample without a graph. */
  readonly shown = computed((): { graph?: PrunedGraph | null; error?: string; stale?: boolean } => {
    const [sample, inquiry] = [this.session.tokens.value?.sample, this.inquiry.value];
    if (sample === undefined) return { graph: null };
    const threshold = this.threshold.value;
    const { answer, error } = inquiry.get({ kind: "graph", sample, threshold });
    if (error) return { error };
    if (answer !== undefined) this.last = { inquiry, graph: answer };
    const stale = answer === undefined;
    return this.last?.inquiry === inquiry ? { graph: this.last.graph, stale } : { stale };
  });
}

export const nameOf = ({ kind, label, id }: GraphNode) =>
  kind === "error" ? "error" : kind === "feature" ? label.trim() || `#${id}` : label;

export function describeNode(node: GraphNode): string {
  const { kind, layer, position } = node;
  const name = kind === "error" ? "" : ` ${nameOf(node).trim()}`;
  const block = kind === "feature" || kind === "error" ? `, layer ${layer}` : "";
  return `${kind}${name}${block}, position ${position}`;
}

/** The indices of the edges that have this node at one end, the heaviest first. */
export function edgesAt(graph: PrunedGraph, end: "sources" | "targets", node: number): number[] {
  const size = (edge: number) => Math.abs(graph.weights[edge] ?? 0);
  const found: number[] = [];
  graph[end].forEach((it, edge) => {
    if (it === node) found.push(edge);
  });
  return found.sort((a, b) => size(b) - size(a));
}
