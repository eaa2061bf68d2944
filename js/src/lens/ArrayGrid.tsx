import { useLayoutEffect, useMemo, useState } from "preact/hooks";
import { captionOf } from "../figures/extent";
import { ValueGrid } from "../grid/ValueGrid";
import { madeBy } from "../panels/Maker";
import type { ExplorerState } from "../state/explorer";
import type { LensData } from "../state/lensData";
import type { Tokens } from "../state/protocol";
import { textAt } from "../state/text";
import { oneLine } from "../tokens/glyphs";

interface Props {
  state: ExplorerState;
  data: LensData;
  tokens: Tokens;
}

/** A column of numbers by layer. If it has heads, they take the place of the tokens. */
export function ArrayGrid({ state, data, tokens }: Props) {
  const { lens, session, selection } = state;
  const [head, setHead] = useState(-1);
  const { numbers, first } = data.outline.answer ?? {};
  const position = lens.position.value;
  const heads = numbers?.heads;
  const byToken = useMemo(() => (at: number) => data.valuesAt(at), [data]);
  const own = heads && byToken(position);
  const byHead = useMemo(() => own ?? (() => undefined), [data, position, !own]);
  useLayoutEffect(() => () => data.rest(), [data]);

  const place =
    heads && numbers.onTokens && `at “${textAt(tokens, position)}”, position ${position}`;
  const common = {
    state,
    name: heads ? "Layer by head" : "Layer by token",
    title: captionOf(
      session,
      [data.name, place || []].flat().join(" "),
      madeBy(session, [data.name]),
    ),
    layers: data.layers,
    names: numbers,
    shading: data.shading,
    layer: lens.layer.value,
    onLayer: lens.chooseLayer,
    isMain: true,
  };
  return (
    <div class="inif-side">
      {place && <bdi>{oneLine(place)}</bdi>}
      {heads ? (
        <ValueGrid
          {...common}
          columns={heads.length}
          values={byHead}
          cursor={head}
          onMove={setHead}
        />
      ) : (
        <ValueGrid
          {...common}
          columns={tokens}
          values={byToken}
          cursor={position}
          selected={selection.ranges.value}
          filled={first}
          stamp={tokens.stamp}
          onMove={(to) => lens.moveTo(to)}
          onLook={(at) => data.lookAround(at)}
          onScroll={() => data.noteScroll()}
        />
      )}
    </div>
  );
}
