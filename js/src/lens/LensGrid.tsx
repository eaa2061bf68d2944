import { useLayoutEffect, useMemo } from "preact/hooks";
import type { Cells } from "../grid/cells";
import { Grid, type GridProps, type Spot } from "../grid/Grid";
import { formatValue } from "../state/heat";
import { chooseLayers, type LensCell, type LensData, SCALES } from "../state/lensData";
import type { Measure, Tokens } from "../state/protocol";
import { textAt } from "../state/text";
import { oneLine } from "../tokens/glyphs";
import { TokenText } from "../tokens/TokenText";

interface Props extends Omit<GridProps, "cells" | "layer" | "onLayer"> {
  data: LensData;
  tokens: Tokens;
}

function describe(cell: LensCell, layer: number): string {
  if (cell.odd) return "Not a lens of a known shape";
  const numbers = Object.entries(SCALES).map(
    ([measure, { name }]) => `${name} ${formatValue(cell[measure as Measure])}`,
  );
  const top = cell.top ? oneLine(cell.top.token) : "no token";
  return [`Layer ${layer}: ${top}`, ...numbers].join("\n");
}

/** Each layer's top token at each position. */
export function LensGrid({ data, tokens, ...props }: Props) {
  const { lens } = props.state;
  const [measure, layerCount] = [lens.measure.value, lens.layerCount.value];
  const outline = data.outline.answer;
  const cells = useMemo(
    (): Cells => ({
      across: "token",
      count: tokens.codes.length,
      least: { width: 80, height: 19 },
      layersFor: (fitting) => chooseLayers(data.layers, outline?.counts, layerCount ?? fitting),
      heading: (position) => <TokenText text={textAt(tokens, position)} />,
      footing: (position) =>
        position + 1 < tokens.codes.length && <TokenText text={textAt(tokens, position + 1)} />,
      columnAt(position) {
        const column = data.columnAt(position);
        if (!column) return undefined;
        return (layer) => {
          const cell = column(layer);
          return {
            content: cell.top ? <TokenText text={cell.top.token} /> : cell.odd && "?",
            fill: SCALES[measure].fill(cell[measure]),
            title: describe(cell, layer),
            bold: cell.correct,
          };
        };
      },
    }),
    [data, tokens, measure, layerCount, outline],
  );
  useLayoutEffect(() => () => data.rest(), [data]);

  const topAt = ({ column, layer }: Spot) =>
    layer >= 0 ? data.columnAt(column)?.(layer).top : undefined;
  const charted: Partial<GridProps> = {
    onPress(spot, again) {
      const top = topAt(spot);
      // Many cells hold the same token, and only a second click on one of them unpins it.
      if (top && (again || !lens.isPinned(top))) lens.togglePin(top);
    },
    onPoint(spot) {
      const pointed = spot && { position: spot.column, layer: spot.layer, candidate: topAt(spot) };
      if (JSON.stringify(pointed) !== JSON.stringify(lens.preview.value))
        lens.preview.value = pointed;
    },
  };
  return (
    <Grid
      {...props}
      {...(!props.partners && charted)}
      cells={cells}
      filled={outline?.first}
      stamp={tokens.stamp}
      layer={lens.layer.value}
      onLayer={(layer) => {
        lens.layer.value = layer;
      }}
      onLook={(position) => data.lookAround(position)}
      onScroll={() => data.noteScroll()}
    />
  );
}
