import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { type ExtraDraft, guessType } from "../state/editing";
import type { ExplorerState } from "../state/explorer";
import type { ValueType } from "../state/protocol";
import { Choice } from "./Choice";
import { NameBox } from "./NameBox";

const TYPES: [ValueType, string][] = [
  ["number", "Number"],
  ["text", "Text"],
  ["boolean", "Boolean"],
  ["json", "JSON"],
];

interface Props {
  state: ExplorerState;
  onSet(draft: ExtraDraft): void;
  onRemove(key: string): void;
}

export function ExtraForm({ state, onSet, onRemove }: Props) {
  const draft = state.extraDraft.value;
  const name = useRef<HTMLInputElement>(null);
  const value = useRef<HTMLInputElement>(null);
  // The type follows the value until somebody chooses one, or it is known not to follow.
  const [fixed, setFixed] = useState(draft.text !== "" && guessType(draft.text) !== draft.type);
  const change = (part: Partial<ExtraDraft>) => {
    state.extraDraft.value = { ...state.extraDraft.value, ...part };
  };
  const key = draft.key.trim();

  useLayoutEffect(() => {
    const first = state.extraFocus === "value" ? value.current : name.current;
    state.extraFocus = "name";
    first?.focus({ preventScroll: true });
    first?.select();
  }, [state]);

  return (
    <form
      class="inif-form"
      aria-label="Extra"
      onSubmit={(event) => {
        event.preventDefault();
        if (key !== "") onSet({ ...state.extraDraft.value, key });
      }}
    >
      <NameBox
        label="Extra name"
        placeholder="Name"
        names={state.session.catalog.value.extras.map((extra) => extra.key)}
        value={draft.key}
        input={name}
        onText={(text) => change({ key: text })}
        onName={() => {
          value.current?.focus();
          value.current?.select();
        }}
      />
      <input
        ref={value}
        class="inif-input"
        aria-label="Extra value"
        placeholder="Value"
        spellcheck={false}
        value={draft.text}
        onInput={({ currentTarget: { value: text } }) =>
          change(fixed ? { text } : { text, type: guessType(text) })
        }
      />
      <Choice
        label="Extra type"
        value={draft.type}
        options={TYPES}
        onChange={(type) => {
          setFixed(true);
          change({ type });
        }}
      />
      <button type="submit" class="inif-button inif-primary" disabled={key === ""}>
        Set
      </button>
      <button type="button" class="inif-button" disabled={key === ""} onClick={() => onRemove(key)}>
        Remove
      </button>
    </form>
  );
}
