import { Choice, named } from "../panels/Choice";
import type { ExplorerState } from "../state/explorer";
import { formatValue } from "../state/heat";
import { at } from "../state/ranges";
import { TokenText } from "../tokens/TokenText";
import { PinButton } from "./PinButton";
import { usePrediction } from "./usePrediction";

const MAX_LISTED = 20;

/** The inspector's list of the likeliest next tokens at one layer. */
export function PredictsNext({
  state: { lens },
  position,
}: {
  state: ExplorerState;
  position: number;
}) {
  const { prediction, stale } = usePrediction(lens.data.value, position);
  if (!prediction) return null;
  const { layers, candidates, probs, ranks, topK, target } = prediction;
  const row = lens.rowIn(layers);
  const item = (place: number) => {
    const candidate = at(candidates, place);
    const prob = at(probs, place * layers.length + row);
    return (
      <li
        key={place}
        {...(place === target && { class: "inif-correct", title: "The actual next token" })}
      >
        <PinButton {...{ lens, position, candidate }}>
          <TokenText text={candidate.token} />
          <span class="inif-meter">{prob >= 0 && <i style={{ width: `${100 * prob}%` }} />}</span>
          <span class="inif-number">{formatValue(prob)}</span>
        </PinButton>
      </li>
    );
  };
  const listed = at(topK, row).slice(0, MAX_LISTED);
  const rank = target === null ? Number.NaN : at(ranks, target * layers.length + row);
  return (
    <div class="inif-section inif-predicts" aria-busy={stale}>
      <div class="inif-heading">
        Predicts next
        <Choice
          label="Layer of the prediction"
          value={at(layers, row)}
          options={named(layers, "Layer ")}
          onChange={(layer) => {
            lens.layer.value = layer;
          }}
        />
      </div>
      <ul aria-label="Predicts next">{listed.map(item)}</ul>
      {target !== null && !listed.includes(target) && (
        <>
          <p class="inif-hint">Actual next token{rank > 0 && `, rank ${formatValue(rank)}`}</p>
          <ul aria-label="Actual next token">{item(target)}</ul>
        </>
      )}
    </div>
  );
}
