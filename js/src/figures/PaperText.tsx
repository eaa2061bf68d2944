import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { ExplorerState } from "../state/explorer";
import type { Tokens } from "../state/protocol";
import type { Pair } from "../state/ranges";
import { Geometry } from "../tokens/geometry";
import { Layout } from "../tokens/layout";
import { metricsOf, PROBE } from "../tokens/metrics";
import { HeadingRow, TextRow } from "../tokens/Rows";
import { type Metrics, Typeset } from "../tokens/typeset";
import type { Viewport } from "../tokens/viewport";

interface Props {
  state: ExplorerState;
  viewport: Viewport;
  tokens: Tokens;
  extent: Pair;
}

/** About 80 characters. */
const WIDTH = 660;

/** The token view's rows for some tokens, with nothing folded. */
export function PaperText({ state, viewport, tokens, extent: [start, end] }: Props) {
  const probe = useRef<HTMLSpanElement>(null);
  const [metrics, setMetrics] = useState<Metrics | null>(null);
  useLayoutEffect(() => setMetrics(probe.current && metricsOf(probe.current)), []);

  const rows = (metrics: Metrics) => {
    const { messages } = state.session;
    const layout = new Layout(new Typeset(tokens, metrics), messages.value, WIDTH, new Set());
    const kept = layout.rows.filter((row) => {
      const own = row.kind === "text" ? row : (row.fold ?? row.message ?? row);
      return own.start < end && own.end > start;
    });
    for (const row of kept.filter(({ kind }) => kind === "text"))
      [row.start, row.end] = [Math.max(start, row.start), Math.min(end, row.end)];
    layout.rows.splice(0, layout.rows.length, ...kept);
    const geometry = new Geometry(layout, viewport.annotations.value, 0);
    return kept.map(({ kind }, index) => {
      const Row = kind === "text" ? TextRow : HeadingRow;
      return <Row key={index} {...{ state, viewport, geometry, index }} />;
    });
  };
  return (
    <div class="inif-paper-text">
      {metrics && rows(metrics)}
      <span ref={probe} class="inif-probe" data-sign={PROBE} />
    </div>
  );
}
