import { useRef } from "preact/hooks";
import { IconButton } from "../panels/Icon";
import { formatNumber } from "../state/heat";
import type { ListedIntervention, WhatIfSetting } from "../state/protocol";
import { oneLine } from "../tokens/glyphs";
import type { Props } from "./whatIf";

const REACH = 8;
const STEPS = 32;

function Slider({ whatIf, setting, label }: Props & { setting: WhatIfSetting; label: string }) {
  const isKeyDown = useRef(false);
  const draft = whatIf.draft.value;
  const scale = draft?.id === setting.id ? draft.scale : setting.scale;
  // It never shrinks, or the thumb would jump from under the mouse as a drag ends.
  const reach = useRef(REACH);
  while (reach.current < Math.abs(setting.scale)) reach.current *= 2;
  const release = () => {
    if (isKeyDown.current) void whatIf.drop();
    isKeyDown.current = false;
  };
  return (
    <div class="inif-slider">
      <input
        type="range"
        aria-label={`Strength of ${label}`}
        min={-reach.current}
        max={reach.current}
        step={reach.current / STEPS}
        value={scale}
        onInput={(event) => whatIf.drag(setting.id, event.currentTarget.valueAsNumber)}
        // A drag that ends where it began has no change event, and a held key has one for each step.
        onPointerUp={() => void whatIf.drop()}
        onPointerCancel={() => void whatIf.drop()}
        onChange={() => isKeyDown.current || void whatIf.drop()}
        onKeyDown={() => {
          isKeyDown.current = true;
        }}
        onKeyUp={release}
        onBlur={release}
      />
      <span class="inif-number">×{formatNumber(scale)}</span>
    </div>
  );
}

function Row({ state, whatIf, item }: Props & { item: ListedIntervention }) {
  const { editing, selection, session } = state;
  const { id, ranges, action } = item.setting;
  const [sample, label, where] = [whatIf.sample.value, oneLine(item.label), oneLine(item.where)];
  const asked = session.edits.value
    .map(({ command }) => command)
    .findLast((it) => it.kind === "adjust_intervention" && it.sample === sample && it.id === id);
  const on = asked && "on" in asked ? asked.on : whatIf.active.value.includes(item);
  const reveal = () => {
    selection.set(ranges);
    whatIf.passOverSelection();
  };
  return (
    <li data-on={on}>
      <div>
        <label title={`${label} ${where}`}>
          <input
            type="checkbox"
            checked={on}
            onChange={() =>
              void editing.apply({ kind: "adjust_intervention", sample, id, on: !on })
            }
          />
          <bdi>{label}</bdi>
        </label>
        <button
          type="button"
          title="Select these tokens"
          disabled={!ranges.length}
          onClick={reveal}
        >
          {where}
        </button>
      </div>
      {action !== "given" && (
        <span class="inif-row-actions">
          <IconButton
            icon="cross"
            label={`Remove ${label}`}
            onClick={() => void editing.apply({ kind: "remove_intervention", sample, id })}
          />
        </span>
      )}
      {item.scalable && <Slider {...{ state, whatIf, label }} setting={item.setting} />}
    </li>
  );
}

export function List({ state, whatIf }: Props) {
  const listed = whatIf.listed.value;
  if (listed.length === 0) return null;
  const add = () => {
    const end = state.session.tokens.value?.length ?? 0;
    if (!state.selection.place.value) state.selection.set([[end - 1, end]]);
    state.openBar("whatIf");
  };
  return (
    <div class="inif-interventions">
      <div class="inif-heading">
        Interventions
        <button type="button" aria-label="Add an intervention" onClick={add}>
          + Add
        </button>
      </div>
      <ul aria-label="Interventions">
        {listed.map((item) => (
          <Row key={item.setting.id} {...{ state, whatIf, item }} />
        ))}
      </ul>
    </div>
  );
}
