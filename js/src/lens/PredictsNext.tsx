import { Fragment } from "preact";
import { Choice, named } from "../panels/Choice";
import { lensLabel } from "../panels/Maker";
import type { ExplorerState } from "../state/explorer";
import { formatValue } from "../state/heat";
import type { LensData } from "../state/lensData";
import { at } from "../state/ranges";
import { oneLine } from "../tokens/glyphs";
import { TokenText } from "../tokens/TokenText";
import { PinButton } from "./PinButton";
import { usePrediction } from "./usePrediction";

const MAX_LISTED = 20;

interface Props {
  state: ExplorerState;
  position: number;
}

/** The inspector's list of the likeliest next tokens at one layer, for each lens in the grid. */
export const PredictsNext = (props: Props) => (
  <>
    {props.state.lens.shown.value.map((data, index) => (
      <Predictions key={index} {...props} data={data} />
    ))}
  </>
);

function Predictions({ state, position, data }: Props & { data: LensData }) {
  const { lens, session, whatIf } = state;
  const { prediction, stale } = usePrediction(data, position);
  if (!prediction) return null;
  const { layers, candidates, probs, ranks, topK, target, tracked, sampleTarget } = prediction;
  const row = lens.rowIn(layers);
  const item = (place: number) => {
    const candidate = at(candidates, place);
    const prob = at(probs, place * layers.length + row);
    return (
      <li
        key={place}
        {...(place === target && { class: "inif-correct", title: "The actual next token" })}
      >
        <PinButton {...{ lens, position, candidate }} name={data.name}>
          <TokenText text={candidate.token} />
          <span class="inif-meter">{prob >= 0 && <i style={{ width: `${100 * prob}%` }} />}</span>
          <span class="inif-number">{formatValue(prob)}</span>
        </PinButton>
        {whatIf && <whatIf.BranchButton {...{ position, candidate }} />}
      </li>
    );
  };
  const listed = at(topK, row).slice(0, MAX_LISTED);
  const unlisted = (title: string, place: number) => {
    const rank = at(ranks, place * layers.length + row);
    return (
      <Fragment key={place}>
        <p class="inif-hint">
          {title}
          {rank > 0 && `, rank ${formatValue(rank)}`}
        </p>
        <ul aria-label={title}>{item(place)}</ul>
      </Fragment>
    );
  };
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
      {lens.names.value.length > 1 && (
        <p class="inif-hint">{oneLine(lensLabel(session, data.name))}</p>
      )}
      <ul aria-label="Predicts next">{listed.map(item)}</ul>
      {target !== null && !listed.includes(target) && unlisted("Actual next token", target)}
      {tracked
        .filter((place) => place !== target && !listed.includes(place))
        .map((place) =>
          unlisted(place === sampleTarget ? "The sample’s target" : "Tracked", place),
        )}
    </div>
  );
}
