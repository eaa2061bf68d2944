import { useMemo } from "preact/hooks";
import { describeNode, edgesAt } from "../state/graph";
import type { GraphNode, PrunedGraph } from "../state/protocol";
import { at } from "../state/ranges";
import { END_ROW, GUTTER, type Layout, type Spot } from "./layout";

interface Props {
  graph: PrunedGraph;
  layout: Layout;
  /** The node whose edges are lit, or -1. */
  active: number;
  /** The node that the Tab key reaches. */
  current: number;
  /** The token that is pointed at, here or in the text. */
  position: number | null;
}

/** With more at once, none could be followed. A node's own edges are drawn however weak. */
const RESTING_EDGES = 160;
const LIT_EDGES = 400;

function Edges(props: { graph: PrunedGraph; spots: Spot[]; edges: number[]; lit: boolean }) {
  const { graph, spots, edges, lit } = props;
  const sizeOf = (edge: number) => Math.abs(at(lit ? graph.weights : graph.scores, edge));
  const largest = Math.max(...edges.map(sizeOf));
  const paths = edges.map((edge) => {
    const [from, to] = [at(spots, at(graph.sources, edge)), at(spots, at(graph.targets, edge))];
    const middle = (from.y + to.y) / 2;
    // Upright edges would lie on each other, so the longer ones bow out further.
    const bow = Math.abs(from.x - to.x) < 12 ? (from.y - to.y) / 6 : 0;
    const share = Math.sqrt(sizeOf(edge) / largest);
    const weight = at(graph.weights, edge);
    return (
      <path
        key={edge}
        d={`M${from.x} ${from.y}C${from.x - bow} ${middle} ${to.x - bow} ${middle} ${to.x} ${to.y}`}
        class={weight < 0 ? "inif-against" : undefined}
        data-weight={weight}
        stroke-width={0.5 + 2 * share}
        opacity={lit ? 0.25 + 0.7 * share : 0.08 + 0.55 * share}
      />
    );
  });
  return <g class={lit ? "inif-edges inif-lit" : "inif-edges"}>{paths.reverse()}</g>;
}

export function Mark({ kind, radius }: { kind: GraphNode["kind"]; radius: number }) {
  const [r, d] = [radius, 2 * radius];
  if (kind === "feature") return <circle class="inif-mark-feature" r={r} />;
  const outline = {
    error: `M0 ${-r - 1}l${r + 1} ${r + 1}L0 ${r + 1}L${-r - 1} 0z`,
    token: `M${-r} ${-r}h${d}v${d}h${-d}z`,
    logit: `M0 ${-r - 1}L${r + 1} ${r}H${-r - 1}z`,
  }[kind];
  return <path class={`inif-mark-${kind}`} d={outline} />;
}

/** Apart from the drawing, so that it stays in view as that scrolls sideways. */
export const LayerNumbers = ({ layout: { rows, height } }: { layout: Layout }) => (
  <svg class="inif-graph-layers" aria-hidden="true" width={GUTTER} height={height}>
    {rows.map(({ layer, y }) => (
      <text key={layer} x={GUTTER - 6} y={y}>
        {layer}
      </text>
    ))}
  </svg>
);

export function Drawing({ graph, layout, active, current, position }: Props) {
  const { spots, columns, rowHeight, width, height } = layout;
  // Kept as elements, which Preact then skips, as a graph can have thousands.
  const resting = useMemo(() => {
    const edges = [...graph.sources.subarray(0, RESTING_EDGES).keys()];
    return <Edges {...{ graph, spots, edges }} lit={false} />;
  }, [graph, spots]);
  const drawNode = (index: number, emphasis?: "active" | "linked") => {
    const node = at(graph.nodes, index);
    const { x, y, radius, text, width } = at(spots, index);
    const tall = node.kind === "token" || node.kind === "logit" ? END_ROW - 8 : rowHeight;
    return (
      // biome-ignore lint/a11y/useSemanticElements: SVG has no button.
      <g
        key={node.row}
        role="button"
        aria-label={describeNode(node)}
        // In SVG the attribute's name is lower case, and Preact passes it on as written.
        {...{ tabindex: index === current ? 0 : -1 }}
        data-node={index}
        data-kind={node.kind}
        data-state={emphasis}
        transform={`translate(${x} ${y})`}
      >
        <rect x={-6} y={-tall / 2} width={width + 1} height={tall} rx={3} />
        <Mark kind={node.kind} radius={radius} />
        {text && <text x={7.5}>{text}</text>}
      </g>
    );
  };
  const plain = useMemo(() => graph.nodes.map((_, index) => drawNode(index)), [layout, current]);

  const [inward, outward] = [edgesAt(graph, "targets", active), edgesAt(graph, "sources", active)];
  const linked = new Set([
    ...inward.map((edge) => at(graph.sources, edge)),
    ...outward.map((edge) => at(graph.targets, edge)),
  ]);
  const edges = [...inward.slice(0, LIT_EDGES), ...outward.slice(0, LIT_EDGES)];
  return (
    // biome-ignore lint/a11y/useSemanticElements: SVG has no fieldset.
    <svg
      role="group"
      aria-label="Attribution graph. Arrow keys move between nodes, and Enter selects the token."
      data-active={active >= 0}
      {...{ width, height }}
    >
      {columns.map(({ position: own, left, width }) => (
        <rect
          key={own}
          class="inif-graph-column"
          data-lit={own === position}
          x={left + 1}
          y={END_ROW}
          width={width - 2}
          height={height - END_ROW - 2}
          rx={4}
        />
      ))}
      {resting}
      <Edges {...{ graph, spots, edges }} lit />
      <g class="inif-nodes">
        {plain.map((drawn, index) => {
          if (index === active) return drawNode(index, "active");
          return linked.has(index) ? drawNode(index, "linked") : drawn;
        })}
      </g>
    </svg>
  );
}
