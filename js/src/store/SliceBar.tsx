/** The controls for the store's column that colours the text: one for each of its other axes. */
import { Button } from "../panels/Button";
import { Choice, named } from "../panels/Choice";
import type { ExplorerState } from "../state/explorer";
import { formatNumber } from "../state/heat";
import type { Axis } from "../state/protocol";
import { at } from "../state/ranges";
import { followsPointer, keyOf, type Pick, type Slice } from "../state/stored";
import { textAt } from "../state/text";
import { oneLine } from "../tokens/glyphs";
import { TokenText } from "../tokens/TokenText";

const NAMED_SOURCES = 4;
const SOURCE: Axis = { name: "source", labels: null, size: null, summaries: [], initial: 0 };

interface Props {
  axis: Axis;
  title: string;
  pick: Pick;
  onPick(pick: Pick): void;
}

function Slider({ axis, title, pick, onPick }: Props) {
  const labels = axis.labels ?? [];
  return (
    <label class="inif-slider">
      {title}
      <input
        type="range"
        max={labels.length - 1}
        value={labels.indexOf(pick)}
        aria-label={title}
        aria-valuetext={String(pick)}
        onInput={({ currentTarget }) => onPick(at(labels, currentTarget.valueAsNumber))}
      />
      <b>{pick}</b>
    </label>
  );
}

/** An axis that cannot be listed in full also takes any index by number. */
function Picker({ axis, title, pick, onPick, offered }: Props & { offered: [Pick, string][] }) {
  const others = (axis.labels ?? []).filter((label) => !offered.some(([it]) => it === label));
  const options = [
    ...named<Pick>(axis.summaries, `${title}: `),
    ...offered,
    ...named(others, `${title}: `),
  ];
  if (!options.some(([it]) => it === pick))
    options.push([pick, `${title}: ${pick === -1 ? "last" : pick}`]);
  const typed = typeof pick === "number" && pick >= 0 ? String(pick) : "";
  return (
    <>
      <Choice label={title} value={pick} options={options} onChange={onPick} />
      {!axis.labels && (
        <input
          class="inif-input"
          type="number"
          min={0}
          max={axis.size === null ? undefined : axis.size - 1}
          placeholder="Number"
          aria-label={`${title} number`}
          value={typed}
          // A number past the end is sent too, so that Python's refusal says what there is.
          onInput={({ currentTarget: { valueAsNumber } }) => {
            if (Number.isInteger(valueAsNumber) && valueAsNumber >= 0) onPick(valueAsNumber);
          }}
          onBlur={({ currentTarget }) => {
            currentTarget.value = typed;
          }}
        />
      )}
    </>
  );
}

function strongestLatents({ stored, session }: ExplorerState, slice: Slice): [Pick, string][] {
  const sample = session.tokens.value?.sample;
  if (sample === undefined) return [];
  const key = keyOf({ ...slice, picks: slice.picks.slice(0, 1), shifted: false });
  const { answer = [] } = stored.inquiry.value.get({ kind: "latents", sample, key });
  return answer.map(([id, peak]) => [id, `Latent: ${id} (peak ${formatNumber(peak)})`]);
}

/** The strongest sources by name, as their tokens may be out of view. */
function Sources({ state: { stored, session } }: { state: ExplorerState }) {
  const [heat, tokens] = [stored.heat.value, session.tokens.value];
  if (!heat || !tokens || heat.categories)
    return <small>Point at a token to light its sources</small>;
  const size = (position: number) => Math.abs(at(heat.values, position));
  const strongest = [...heat.values.keys()]
    .filter((position) => size(position) > 0)
    .sort((a, b) => size(b) - size(a))
    .slice(0, NAMED_SOURCES);
  return (
    <ul aria-label="Strongest sources">
      {strongest.map((position) => (
        <li key={position} title={`Position ${position}`}>
          <TokenText text={textAt(tokens, position)} />{" "}
          <span class="inif-number">{formatNumber(at(heat.values, position))}</span>
        </li>
      ))}
    </ul>
  );
}

export function SliceBar({ state }: { state: ExplorerState }) {
  const { stored } = state;
  const slice = stored.slice.value;
  if (!slice) return null;
  const { view, picks, shifted } = slice;
  if (view.axes.length === 0 && !view.pairs && !view.predictsNext) return null;
  const controls = picks.map((pick, index) => {
    const axis = view.axes[index] ?? SOURCE;
    const props = {
      axis,
      title: axis.name.charAt(0).toUpperCase() + axis.name.slice(1),
      pick,
      onPick: (picked: Pick) =>
        stored.show({ ...slice, picks: picks.map((it, place) => (place === index ? picked : it)) }),
    };
    if (axis.name === "layer" && axis.labels?.includes(props.pick))
      return <Slider key={index} {...props} />;
    const offered = view.latents && index === 1 ? strongestLatents(state, slice) : [];
    return <Picker key={index} {...props} offered={offered} />;
  });
  return (
    <fieldset class="inif-slice" aria-label={`Slice of ${oneLine(view.name)}`}>
      <bdi title={view.description}>{oneLine(view.name)}</bdi>
      {controls}
      {followsPointer(slice) ? (
        <Sources state={state} />
      ) : view.pairs ? (
        <Button onClick={() => stored.show({ view, picks: picks.slice(0, -1), shifted: false })}>
          Follow the pointer
        </Button>
      ) : (
        view.predictsNext && (
          <label title="Each value is about the token after the one that it is stored on">
            <input
              type="checkbox"
              checked={shifted}
              onChange={() => stored.show({ ...slice, shifted: !shifted })}
            />
            On the predicted token
          </label>
        )
      )}
    </fieldset>
  );
}
