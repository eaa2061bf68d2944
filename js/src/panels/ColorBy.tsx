import { useRef } from "preact/hooks";
import type { ExplorerState } from "../state/explorer";
import { categoryFill, formatNumber, gradientOf, legendEnds } from "../state/heat";
import { initialSlice, keyPrefix } from "../state/stored";
import { oneLine } from "../tokens/glyphs";
import { Choice, named } from "./Choice";
import { IconButton } from "./Icon";
import { Maker, madeBy } from "./Maker";

export function HeatLegend({ state: { session, stored } }: { state: ExplorerState }) {
  const heat = stored.heat.value;
  if (session.colorBy.value === null) return null;
  // Its numbers change with each token that is pointed at, and must not move the text as they do.
  const pairs = stored.slice.value?.view.pairs;
  if (!heat)
    return (
      <span class="inif-legend" data-steady={pairs}>
        {!pairs && (session.coloring.value?.note ?? "none in this sample")}
      </span>
    );
  const { categories } = heat;
  if (categories) {
    return (
      <ul class="inif-legend" aria-label="Legend">
        {categories.map((category, index) => (
          <li
            key={category}
            title={category}
            style={{ background: categoryFill(categories, index) }}
          >
            {oneLine(category)}
          </li>
        ))}
      </ul>
    );
  }
  const [left, right] = legendEnds(heat).map((value) => formatNumber(value, 2));
  return (
    <span
      class="inif-legend"
      data-steady={pairs}
      role="img"
      aria-label={`Legend: from ${left} to ${right}`}
    >
      {left}
      <span class="inif-gradient" style={{ backgroundImage: gradientOf(heat) }} />
      {right}
    </span>
  );
}

const LAYERED_MEASURES = ["prob", "target_prob", "rank", "entropy", "kl", "top"];

/** The menu of heat maps, with the layer, the legend and the scale of the chosen one. */
export function ColorBy({ state }: { state: ExplorerState }) {
  const { session, lens, stored } = state;
  const colorBy = session.colorBy.value;
  const coloring = colorBy === null ? null : session.coloring.value;
  const layer = coloring?.layer ?? null;
  const view = stored.slice.value?.view;
  const shown = view ? keyPrefix(view) : (coloring?.name ?? colorBy);

  // An expression that the page opened with stays in the menu, as there is no other way back to it.
  const opening = useRef(layer === null && !view ? shown : null);

  const lenses = lens.references.value;
  const layered = lenses.flatMap((name) => LAYERED_MEASURES.map((it) => `${name}.${it}`));
  const keys = new Set([
    ...session.catalog.value.extras.filter((it) => it.scalar).map((it) => it.key),
    ...layered,
    ...lenses.map((name) => `${name}.depth`),
    ...stored.views.map(keyPrefix),
    ...[opening.current ?? [], shown ?? []].flat(),
  ]);
  if (keys.size === 0) return null;

  const color = (key: string | null, shared?: boolean) =>
    void session.dispatch({ kind: "color", key, shared });
  const layers = new Set([...(lens.dataOf(coloring?.extras[0])?.layers ?? []), layer ?? -1]);
  // Another lens may lack the layer.
  const layerFor = (key: string) =>
    key.split(".")[0] === shown?.split(".")[0] ? (layer ?? -1) : -1;
  const maker = view ? session.options.value.store?.model : madeBy(session, coloring?.extras ?? []);
  // The toolbar has little room, so it names only a model that is not the document's own.
  const own = session.details.value?.brief.findLast(({ label }) => label === "model")?.text;
  const canShare = colorBy !== null && session.samples.value.total > 1 && !view?.pairs;
  return (
    <>
      <Choice
        label="Colour by"
        value={shown}
        options={[[null, "Colour: none"], ...named([...keys], "Colour: ")]}
        onChange={(key) => {
          const chosen = stored.views.find((it) => keyPrefix(it) === key);
          if (chosen) stored.show(initialSlice(chosen));
          else color(layered.includes(key ?? "") ? `${key}(${layerFor(key ?? "")})` : key);
        }}
      />
      {layer !== null && (
        <Choice
          label="Layer of the colour"
          value={layer}
          options={[
            [-1, "Last layer"],
            ...named(
              [...layers].filter((it) => it !== -1),
              "Layer ",
            ),
          ]}
          onChange={(chosen) => color(`${shown}(${chosen})`)}
        />
      )}
      <HeatLegend state={state} />
      {canShare && (
        <IconButton
          icon="link"
          label="One scale for all samples"
          pressed={session.sharedScale.value}
          onClick={() => color(colorBy, !session.sharedScale.value)}
        />
      )}
      {maker !== own && <Maker label={maker} />}
    </>
  );
}
