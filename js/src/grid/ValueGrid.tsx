import { useMemo } from "preact/hooks";
import { useFigure } from "../figures/useFigure";
import { formatValue } from "../state/heat";
import type { Tokens } from "../state/protocol";
import { FAINT, type Shading } from "../state/shading";
import { textAt } from "../state/text";
import { oneLine } from "../tokens/glyphs";
import { TokenText } from "../tokens/TokenText";
import type { Cells } from "./cells";
import { Grid, type GridProps } from "./Grid";
import { Legend } from "./Legend";
import { columnsToSave, PaperGrid } from "./PaperGrid";

interface Props extends Omit<GridProps, "cells"> {
  /** What the saved figure says above the grid. */
  title: string;
  /** The sample's tokens, or the number of heads. */
  columns: Tokens | number;
  layers: number[];
  /** For heads that do not count from 0, and for layers that have names. */
  names?: { heads: string[] | null; layers: string[] | null } | undefined;
  /**
   * Column by column, and in each layer by layer. NaN is a gap. Values that come in pieces are a
   * function instead, which gives one column's, or undefined until they have arrived.
   */
  values: ArrayLike<number> | ((column: number) => ArrayLike<number> | undefined);
  /** Keep it with `useMemo`, like `layers` and `values`. */
  shading: Shading;
}

/** Two digits at the scale's far end, so that the cells read alike. */
function formatterFor({ ends }: Shading): (value: number) => string {
  const reach = Math.max(...ends.map(Math.abs));
  const decimals = Math.max(0, 2 - Math.ceil(Math.log10(reach / 2)));
  const isExtreme = decimals > 4 || reach >= 1e5;
  return (value) =>
    (isExtreme ? value.toExponential(0) : value.toFixed(decimals)).replace(/^-/, "−");
}

function cellsOf({ columns, layers, names, values, shading }: Props): Cells {
  const layerName = (layer: number) => oneLine(names?.layers?.[layer] ?? `${layer}`);
  const headName = (head: number) => oneLine(names?.heads?.[head] ?? `${head}`);
  const byHead = typeof columns === "number";
  const format = formatterFor(shading);
  return {
    across: byHead ? "head" : "token",
    count: byHead ? columns : columns.codes.length,
    least: { width: byHead ? 20 : 52, height: 12 },
    layersFor: () => layers,
    layerName,
    heading: (column) => (byHead ? headName(column) : <TokenText text={textAt(columns, column)} />),
    columnAt(column) {
      const own = typeof values === "function" ? values(column) : values;
      const start = own === values ? column * layers.length : 0;
      if (!own) return undefined;
      return (layer) => {
        const value = own[start + layers.indexOf(layer)] ?? Number.NaN;
        return {
          content: Math.abs(shading.share(value)) >= FAINT && format(value),
          fill: shading.fill(value),
          title: `Layer ${layerName(layer)}${byHead ? `, head ${headName(column)}` : ""}: ${formatValue(value)}`,
        };
      };
    },
  };
}

/** The grid for an array of numbers, token by layer or layer by head. It offers itself as a figure. */
export function ValueGrid(props: Props) {
  const { state, name, title, columns, layers, values, shading, cursor, selected = [] } = props;
  const cells = useMemo(() => cellsOf(props), [columns, layers, values, shading]);
  useFigure(state, name, () => {
    const { extent, notes } = columnsToSave(cells, cursor, selected, props.filled);
    const legend = <Legend shading={shading} named />;
    return { title, notes, legend, body: <PaperGrid parts={[["", cells]]} extent={extent} /> };
  });
  return <Grid {...props} cells={cells} />;
}
