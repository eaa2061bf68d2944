import { formatNumber } from "../state/heat";
import type { Shading } from "../state/shading";
import { oneLine } from "../tokens/glyphs";

/** A figure's legend is `named`. On the page, a menu beside it has the name. */
export function Legend({ shading, named }: { shading: Shading; named?: boolean }) {
  const [left, right] = shading.ends.map((value) => formatNumber(value));
  return (
    <span class="inif-legend" role="img" aria-label={`Cells: from ${left} to ${right}`}>
      {named && <b>{oneLine(shading.name)}</b>}
      <span>{left}</span>
      <span
        class="inif-gradient"
        style={{ backgroundImage: `linear-gradient(90deg,${shading.stops})` }}
      />
      <span>{right}</span>
    </span>
  );
}
