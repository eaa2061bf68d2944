/** The keys of a review. tokens/keymap.ts says when they apply. */
import { type Binding, bind, onSelection } from "../tokens/binding";

const PAGE = 10;

/** Pressed while the next sample is on its way, the key is for that sample. */
const inTurn = (binding: Binding): Binding => ({
  ...binding,
  run: (press) => press.state.labelling.typeAhead.run(() => binding.run(press)),
});

const step = (keys: string[], shown: string[], does: string, rows: number): Binding => ({
  ...inTurn(
    bind(keys, shown, does, ({ state: { labelling, hitList }, direction }) => {
      hitList.abandonSteps();
      labelling.moveTo(labelling.row.value + direction * rows);
    }),
  ),
  onTokensOnly: true,
});

const decision = (key: string, does: string, status: "labelled" | "rejected"): Binding => ({
  ...inTurn(
    bind([key.toLowerCase()], [key], does, ({ state: { labelling } }) => {
      if (labelling.suggestion.value) labelling.decide(labelling.suggestion.value, status);
    }),
  ),
  needsSelection: true,
  onTokensOnly: true,
});

export const LABEL: Binding[] = [
  bind([..."1234567890"], ["0–9"], "Label and go on; Shift stays", ({ state, key, shift }) => {
    const code = state.session.codebook.value.find((it) => it.key === key);
    if (code) state.labelling.label(code.name, shift);
    else state.session.inform(`No label has the key ${key}.`);
  }),
  bind(["backspace", "delete"], ["Backspace"], "Take your label off", ({ state }) => {
    if (state.labelling.unlabel()) return;
    if (state.labelling.showsRows.value) state.session.inform("You have no label here.");
    else state.editing.untag();
  }),
  {
    ...bind(["d"], ["d", "Shift D"], "Finish the sample and go on; reopen", ({ state, shift }) =>
      shift ? state.labelling.setFinished(false) : state.labelling.finish(),
    ),
    once: true,
  },
].map((binding) => onSelection(inTurn(binding)));

export const ROWS: Binding[] = [
  bind(["m"], ["m"], "Write a note", ({ state }) => state.labelling.openNote()),
  decision("Enter", "Accept the suggestion", "labelled"),
  decision("x", "Reject the suggestion", "rejected"),
  step(["arrowdown", "arrowup", " "], ["↑", "↓"], "Previous, next row", 1),
  step(["pagedown", "pageup"], ["PgUp", "PgDn"], `${PAGE} rows`, PAGE),
  step(["end", "home"], ["Home", "End"], "Start, end", Infinity),
];

export const VIEW = bind(["v"], ["v"], "Review or tokens", ({ state }) => {
  state.closeBar();
  state.labelling.wantsRows.value = !state.labelling.wantsRows.value;
});

export const OTHERS = bind(
  ["h"],
  ["h"],
  "Show or hide others' labels",
  ({ state: { session } }) => {
    session.showsOthers.value = !session.showsOthers.value;
  },
);
