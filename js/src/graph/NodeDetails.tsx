import { describeNode, edgesAt, nameOf } from "../state/graph";
import { formatNumber } from "../state/heat";
import type { GraphNode, PrunedGraph } from "../state/protocol";
import { at } from "../state/ranges";
import { formatCount } from "../state/text";
import { oneLine } from "../tokens/glyphs";
import { TokenText } from "../tokens/TokenText";
import { Mark } from "./Drawing";

interface Props {
  graph: PrunedGraph;
  active: number;
  onChoose(node: number): void;
}

/** A node and its number, which a logit may lack. */
type Item = [number, number | null];

const LISTED = 6;
const KINDS = ["logit", "feature", "error", "token"] as const;

const Badge = ({ kind }: { kind: GraphNode["kind"] }) => (
  <svg class="inif-badge" viewBox="-6 -6 12 12" aria-hidden="true">
    <Mark kind={kind} radius={4} />
  </svg>
);

const isInner = ({ kind }: GraphNode) => kind === "feature" || kind === "error";

const Name = ({ node }: { node: GraphNode }) =>
  isInner(node) ? <bdi>{oneLine(nameOf(node))}</bdi> : <TokenText text={node.label} />;

function Nodes(props: Props & { title: string; note: string; items: Item[] }) {
  const { graph, title, note, items, onChoose } = props;
  if (items.length === 0) return null;
  return (
    <div class="inif-section">
      <div class="inif-heading">
        {title}
        <span>{note}</span>
      </div>
      <ul aria-label={title}>
        {items.slice(0, LISTED).map(([index, value]) => {
          const node = at(graph.nodes, index);
          return (
            <li key={node.row}>
              <button type="button" title={describeNode(node)} onClick={() => onChoose(index)}>
                <Badge kind={node.kind} />
                <Name node={node} />
                {isInner(node) && <small>L{node.layer}</small>}
                {value !== null && (
                  <span class={value < 0 ? "inif-number inif-against" : "inif-number"}>
                    {formatNumber(value)}
                  </span>
                )}
              </button>
            </li>
          );
        })}
      </ul>
    </div>
  );
}

export const GraphKey = () => (
  <div class="inif-section inif-graph-key">
    {KINDS.map((kind) => (
      <span key={kind}>
        <Badge kind={kind} /> {kind}
      </span>
    ))}
    <span>
      <i /> raises
    </span>
    <span>
      <i class="inif-against" /> lowers
    </span>
  </div>
);

function Summary(props: Props) {
  const ranked = (kind: string, measure: "value" | "influence") =>
    props.graph.nodes
      .flatMap((it, index): Item[] => (it.kind === kind ? [[index, it[measure]]] : []))
      .sort((a, b) => (b[1] ?? 0) - (a[1] ?? 0));
  const logits = ranked("logit", "value");
  return (
    <>
      <Nodes
        {...props}
        title="Logits"
        note={logits.some(([, value]) => value === null) ? "Weighed equally" : "Probability"}
        items={logits.slice(0, 4)}
      />
      <Nodes {...props} title="Features" note="Influence" items={ranked("feature", "influence")} />
      <GraphKey />{" "}
    </>
  );
}

/** The active node with its heaviest edges or, without one, what matters most in the graph. */
export function NodeDetails(props: Props) {
  const { graph, active } = props;
  const node = graph.nodes[active];
  if (!node) return <Summary {...props} />;
  const isLogit = node.kind === "logit";
  const facts: [string, string | null][] = [
    [node.kind === "feature" ? "index" : "id", node.id === "-1" ? null : node.id],
    [isLogit ? "probability" : "activation", node.value === null ? null : formatNumber(node.value)],
    ["influence", isLogit ? null : formatNumber(node.influence)],
    ["imported cumulative", node.imported === null ? null : formatNumber(node.imported)],
  ];
  const linked = (title: string, end: "sources" | "targets") => {
    const far = graph[end === "sources" ? "targets" : "sources"];
    const items = edgesAt(graph, end, active).map((edge): [number, number] => [
      at(far, edge),
      at(graph.weights, edge),
    ]);
    const note = items.length > LISTED ? `${LISTED} of ${formatCount(items.length)}` : "Weight";
    return <Nodes {...props} {...{ title, note, items }} />;
  };
  return (
    <>
      <div class="inif-section">
        <div class="inif-heading">
          {node.kind}
          <span>
            {isInner(node) && `Layer ${node.layer} · `}Position {formatCount(node.position)}
          </span>
        </div>
        <p class="inif-node-name">
          <Name node={node} />
        </p>
        <ul aria-label="Node">
          {facts.map(
            ([label, text]) =>
              text !== null && (
                <li key={label} class="inif-node-fact">
                  {label} <span class="inif-number">{text}</span>
                </li>
              ),
          )}
        </ul>
      </div>
      {linked("Inputs", "targets")}
      {linked("Outputs", "sources")}
    </>
  );
}
