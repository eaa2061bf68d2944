import { useLayoutEffect, useMemo } from "preact/hooks";
import { Grid, type GridProps, type Spot } from "../grid/Grid";
import type { LensData } from "../state/lensData";
import type { Tokens } from "../state/protocol";
import { lensCells } from "./lensCells";

interface Props extends Omit<GridProps, "cells" | "layer" | "onLayer"> {
  data: LensData;
  tokens: Tokens;
  /** The lens next to it, whose layers it shows too so that their rows line up. */
  beside?: LensData | undefined;
}

/** Each layer's top token at each position. */
export function LensGrid({ data, tokens, beside, ...props }: Props) {
  const { lens } = props.state;
  const outline = data.outline.answer;
  const choices = [lens.measure.value, lens.ranked.value, lens.layerCount.value];
  const cells = useMemo(
    () => lensCells(lens, data, tokens, beside),
    [data, tokens, outline, beside?.outline.answer, ...choices],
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
      const pointed = spot && {
        position: spot.column,
        layer: spot.layer,
        candidate: topAt(spot),
        name: data.name,
      };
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
      onLayer={lens.chooseLayer}
      onLook={(position) => data.lookAround(position)}
      onScroll={() => data.noteScroll()}
    />
  );
}
