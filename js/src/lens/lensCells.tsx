/** What the grid draws of a lens, on the page and in a figure. */
import type { Cells } from "../grid/cells";
import { Legend } from "../grid/Legend";
import { columnsToSave, PaperGrid } from "../grid/PaperGrid";
import type { ExplorerState } from "../state/explorer";
import type { Sheet } from "../state/figures";
import { formatValue } from "../state/heat";
import { type Lens, SAMPLE_TARGET } from "../state/lens";
import { chooseLayers, type LensCell, type LensData, SCALES } from "../state/lensData";
import type { Measure, Tokens } from "../state/protocol";
import { at, type Ranges } from "../state/ranges";
import { textAt } from "../state/text";
import { oneLine } from "../tokens/glyphs";
import { TokenText } from "../tokens/TokenText";

function describe(cell: LensCell, layer: number, rankName: string): string {
  if (cell.odd) return "Not a lens of a known shape";
  const numbers = Object.entries(SCALES).map(
    ([measure, { name }]) =>
      `${measure === "rank" ? rankName : name} ${formatValue(cell[measure as Measure])}`,
  );
  const top = cell.top ? oneLine(cell.top.token) : "no token";
  return [`Layer ${layer}: ${top}`, ...numbers].join("\n");
}

/** Of two lenses, the layers that both have come first. */
function layersOf(data: LensData, beside: LensData | undefined, count: number): number[] {
  if (!beside) return chooseLayers(data.layers, data.outline.answer?.counts, count);
  const both = [...data.layers, ...beside.layers];
  const layers = [...new Set(both)].sort((a, b) => a - b);
  const holders = layers.map((layer) => both.filter((it) => it === layer).length);
  return chooseLayers(layers, holders, count);
}

export function lensCells(lens: Lens, data: LensData, tokens: Tokens, beside?: LensData): Cells {
  const [ranked, shading] = [lens.ranked.value, lens.shading.value];
  const measure = ranked ? "rank" : lens.measure.value;
  const count = tokens.codes.length;
  const token = (position: number) =>
    position < count && <TokenText text={textAt(tokens, position)} />;
  return {
    across: "token",
    count,
    least: { width: 80, height: 19 },
    layersFor: (fitting) => layersOf(data, beside, lens.layerCount.value ?? fitting),
    heading: token,
    footing: (position) => token(position + 1),
    columnAt(position) {
      const column = data.columnAt(position);
      if (!column) return undefined;
      return (layer) => {
        const cell = column(layer);
        const top = cell.top ? <TokenText text={cell.top.token} /> : cell.odd && "?";
        return {
          content: ranked ? cell.rank > 0 && formatValue(cell.rank) : top,
          fill: shading.fill(cell[measure]),
          title: describe(cell, layer, (ranked ? shading : SCALES.rank).name),
          bold: ranked ? cell.rank === 1 : cell.correct,
        };
      };
    },
  };
}

/** One lens of these tokens, or two under each other with their names. */
export function lensSheet(
  { lens }: ExplorerState,
  title: string,
  sides: [label: string, data: LensData][],
  [tokens, cursor, selected]: [Tokens, number, Ranges],
): Sheet {
  const parts = sides.map(([label, data], index): [string, Cells] => [
    label,
    lensCells(lens, data, tokens, sides[1 - index]?.[1]),
  ]);
  const filled = at(sides, 0)[1].outline.answer?.first;
  const { extent, notes } = columnsToSave(at(parts, 0)[1], cursor, selected, filled);
  const key = "Each cell has a layer's top token, in bold if that is the actual next one.";
  const { candidates = [], sampleTarget } = at(sides, 0)[1].predictionAt(cursor) ?? {};
  const followed = lens.ranked.value?.key === SAMPLE_TARGET.key && candidates[sampleTarget ?? -1];
  const target = followed ? [`The target is followed as “${oneLine(followed.token)}”.`] : [];
  return {
    title,
    body: <PaperGrid {...{ parts, extent }} />,
    legend: <Legend shading={lens.shading.value} named />,
    notes: [...(lens.ranked.value ? target : [key]), ...notes],
  };
}
