import { useLayoutEffect, useMemo, useState } from "preact/hooks";
import { captionOf } from "../figures/extent";
import { useFigure } from "../figures/useFigure";
import { useSize } from "../panels/size";
import type { ExplorerState } from "../state/explorer";
import type { GraphNode, PrunedGraph } from "../state/protocol";
import { at } from "../state/ranges";
import { formatCount, plural } from "../state/text";
import { oneLine } from "../tokens/glyphs";
import { Drawing, LayerNumbers } from "./Drawing";
import { layOut, neighbour } from "./layout";
import { GraphKey, NodeDetails } from "./NodeDetails";

const STEPS: Record<string, number[]> = {
  ArrowLeft: [-1, 0],
  ArrowRight: [1, 0],
  ArrowUp: [0, -1],
  ArrowDown: [0, 1],
};

export function GraphActions({ state: { graph, session } }: { state: ExplorerState }) {
  const pruned = graph.shown.value.graph;
  if (!pruned) return null;
  const percent = Math.round(100 * graph.threshold.value);
  const { nodes, sources, edgeCount } = pruned;
  return (
    <>
      <output class="inif-count inif-graph-size">
        {plural(nodes.length, "node")},{" "}
        {sources.length < edgeCount && `the strongest ${formatCount(sources.length)} of `}
        {plural(edgeCount, "edge")}
      </output>
      <label class="inif-slider" title="Keep the nodes that cover this share of the influence">
        Threshold
        <input
          type="range"
          min={10}
          max={100}
          // An export holds the graph at every tenth percent.
          step={session.exported ? 10 : 1}
          value={percent}
          aria-label="Threshold"
          aria-valuetext={`${percent}%`}
          onInput={({ currentTarget }) => {
            graph.threshold.value = currentTarget.valueAsNumber / 100;
          }}
        />
        <b>{percent}%</b>
      </label>
    </>
  );
}

const PAPER = { width: 900, height: 420 };

function shownName(name: string, { kind }: GraphNode): string {
  if (kind === "feature") return oneLine(name);
  return oneLine(name).replace(/^ +/, (spaces) => "·".repeat(spaces.length)) || "∅";
}

function Board({ state, graph }: { state: ExplorerState; graph: PrunedGraph }) {
  const { ref, width, height } = useSize();
  const { nodes } = graph;
  const layout = useMemo(() => layOut(nodes, { width, height }, shownName), [nodes, width, height]);
  // By row, so that both outlast a change of threshold.
  const [hovered, setHovered] = useState<number | undefined>(undefined);
  const [chosen, setChosen] = useState<number | undefined>(undefined);
  const indexOf = (row?: number) => nodes.findIndex((node) => node.row === row);
  const active = indexOf(hovered) < 0 ? indexOf(chosen) : indexOf(hovered);
  const current =
    indexOf(chosen) < 0 ? nodes.findIndex((it) => it.kind === "logit") : indexOf(chosen);
  const lit = nodes[active]?.position ?? null;

  useFigure(state, "Graph", () => {
    const layout = layOut(nodes, PAPER, shownName);
    const percent = Math.round(100 * state.graph.threshold.value);
    return {
      title: captionOf(state.session, `attribution graph at a threshold of ${percent}%`),
      body: (
        <div class="inif-graph" style={{ flexDirection: "column" }}>
          <div class="inif-graph-view" style={{ flex: "none" }}>
            <LayerNumbers layout={layout} />
            <Drawing {...{ graph, layout, active, current }} position={null} />
          </div>
          <GraphKey />
        </div>
      ),
      notes: ["Rows are layers, and columns are tokens. Only the strongest edges are drawn."],
    };
  });

  const focus = (index: number) =>
    ref.current?.querySelector<SVGElement>(`[data-node="${index}"]`)?.focus();
  const nodeAt = ({ target }: Event) =>
    nodes[Number((target as Element).closest("[data-node]")?.getAttribute("data-node"))];

  useLayoutEffect(() => {
    state.graph.lit.value = lit;
    return () => {
      state.graph.lit.value = null;
    };
  }, [state, lit]);

  // A prediction is made at the end of the prompt, so that is where a wide graph starts.
  useLayoutEffect(() => ref.current?.scrollTo(layout.width, 0), [width > 0]);

  const onKeyDown = (event: KeyboardEvent) => {
    const { key } = event;
    if (event.shiftKey || event.ctrlKey || event.metaKey || event.altKey) return;
    const step = STEPS[key];
    if (step) {
      setHovered(undefined);
      focus(neighbour(layout.spots, current, step));
    } else if (key === "Enter" || key === " ")
      state.selection.moveTo(at(nodes, current).position, false);
    else if (key === "Escape") {
      setChosen(undefined);
      state.focus("tokens");
    } else return;
    event.preventDefault();
    event.stopPropagation();
  };

  return (
    <>
      {/* biome-ignore lint/a11y/noStaticElementInteractions: it listens for its nodes. */}
      <div
        ref={ref}
        class="inif-graph-view"
        onKeyDown={onKeyDown}
        onMouseMove={(event) => setHovered(nodeAt(event)?.row)}
        onMouseLeave={() => setHovered(undefined)}
        onFocusIn={(event) => setChosen(nodeAt(event)?.row)}
        onClick={(event) => {
          const node = nodeAt(event);
          setChosen(node?.row);
          if (node) state.selection.moveTo(node.position, false);
        }}
      >
        <LayerNumbers layout={layout} />
        {width > 0 && (
          <Drawing {...{ graph, layout, active, current }} position={lit ?? state.hovered.value} />
        )}
      </div>
      <section class="inif-graph-details" aria-label="Graph details">
        <NodeDetails {...{ graph, active }} onChoose={focus} />
      </section>
    </>
  );
}

export function GraphPage({ state }: { state: ExplorerState }) {
  const { graph, error, stale } = state.graph.shown.value;
  if (graph === null) return <p class="inif-empty">This sample has no graph.</p>;
  if (!graph) return <p class="inif-empty inif-late">{error ?? "Waiting for Python"}</p>;
  return (
    <div class="inif-graph" aria-busy={stale}>
      <Board key={state.session.tokens.value?.stamp} {...{ state, graph }} />
    </div>
  );
}
