/** Every key of the explorer, once: the handler and the key help both read this table. */

import { LABEL, OTHERS, ROWS, VIEW } from "../review/keys";
import type { ExplorerState } from "../state/explorer";
import { wordAt } from "../state/text";
import { type Binding, bind, onSelection, type Press } from "./binding";
import { TEXT_HEIGHT } from "./geometry";
import type { Layout } from "./layout";
import type { Viewport } from "./viewport";

const DIGITS = [..."123456789"];

function move(
  keys: string[],
  shown: string[],
  does: string,
  to: (cursor: number, direction: 1 | -1, layout: Layout, viewport: Viewport) => number,
): Binding {
  const run = ({ state: { selection }, viewport, direction, shift }: Press) => {
    const layout = viewport.layout.value;
    if (!layout?.rows.length) return;
    const cursor = selection.cursor.value;
    const firstInView = layout.rows[Math.ceil(viewport.top.value)]?.start ?? 0;
    const target = to(cursor ?? firstInView, direction, layout, viewport);
    const stepping = cursor === null && keys[0]?.startsWith("arrow");
    selection.moveTo(stepping ? firstInView : target, shift);
  };
  return { keys, shown, does, onTokensOnly: true, run };
}

const SELECT: Binding[] = [
  move(["arrowright", "arrowleft"], ["←", "→"], "Token; Shift extends", (at, step) => at + step),
  move(["arrowdown", "arrowup"], ["↑", "↓"], "Line", (at, step, layout) =>
    layout.positionBelow(at, step),
  ),
  move(["mod+arrowright", "mod+arrowleft"], ["Ctrl ←", "Ctrl →"], "Word", (at, step, layout) => {
    const { tokens } = layout.typeset;
    const next = Math.max(0, Math.min(at + step, tokens.codes.length - 1));
    const [start, end] = wordAt(tokens, next);
    return step > 0 ? end - 1 : start;
  }),
  move(["end", "home"], ["Home", "End"], "Start, end of the line", (at, step, layout) => {
    const row = layout.rows[layout.rowOf(at)];
    return (step > 0 ? (row?.end ?? 1) - 1 : row?.start) ?? 0;
  }),
  move(["pagedown", "pageup"], ["PgUp", "PgDn"], "Page", (at, step, layout, viewport) =>
    layout.positionBelow(at, step * Math.floor(viewport.height.value / TEXT_HEIGHT / 1.5)),
  ),
  move(
    ["mod+end", "mod+home"],
    ["Ctrl Home", "Ctrl End"],
    "Start, end",
    (_, step) => step * Infinity,
  ),
  bind([".", ",", ">", "<"], [",", "."], "Previous, next sentence", ({ state, direction, key }) =>
    state.selection.stepSentence(direction, "<>".includes(key)),
  ),
  bind(["w"], ["w"], "This word", ({ state: { selection, session } }) => {
    const tokens = session.tokens.value;
    if (tokens?.codes.length) selection.select(wordAt(tokens, selection.cursor.value ?? 0));
  }),
  {
    ...bind([" "], ["Space"], "Keep this range, add another", ({ state }) =>
      state.selection.keep(),
    ),
    onTokensOnly: true,
  },
  bind(["mod+a"], ["Ctrl A"], "Everything", ({ state: { selection, session } }) => {
    const length = session.tokens.value?.length ?? 0;
    if (length > 0) selection.set([[0, length]], selection.cursor.value ?? 0);
  }),
  bind(["mod+c"], ["Ctrl C"], "Copy the text", ({ state, actions }) => {
    if (state.selection.place.value) actions.copy(state.selection.text());
  }),
];

const EDIT: Binding[] = [
  bind(["t"], ["t"], "Tag the selection", ({ state }) => state.openBar("tag")),
  onSelection(
    bind(DIGITS, ["1–9"], "Apply a label; with no selection, arm it", ({ state, key }) => {
      const label = state.labels.all.value.find(({ digit }) => digit === Number(key));
      if (!label) return state.session.inform(`No label has the key ${key} yet.`);
      state.editing.useLabel(label.name);
      state.hideBar();
    }),
  ),
  {
    ...bind(["enter"], ["Enter"], "Apply the armed label", ({ state }) => {
      if (state.labels.armed.value === null) state.openBar("tag");
      else state.editing.applyArmed();
    }),
    needsSelection: true,
    onTokensOnly: true,
  },
  onSelection(
    bind(["backspace", "delete"], ["Backspace"], "Take tags off", ({ state }) =>
      state.editing.untag(),
    ),
  ),
  bind(["e"], ["e"], "Set an extra", ({ state }) => state.openBar("extra")),
  bind(["s"], ["s"], "Make a span", ({ state }) => state.openBar("span")),
];

const WHAT_IF = bind(["b"], ["b"], "What if: ablate or steer the selection", ({ state }) =>
  state.openBar("whatIf"),
);

const UNDO: Binding[] = [
  bind(["mod+z"], ["Ctrl Z"], "Undo", ({ state, shift }) =>
    shift ? state.editing.redo() : state.labelling.undo(),
  ),
  bind(["mod+y"], ["Ctrl Shift Z"], "Redo", ({ state }) => state.editing.redo()),
];

const REVIEW: Binding[] = [
  onSelection(
    bind(["x"], ["x"], "Tick or untick this match", ({ state }) => state.hitList.toggleCurrent()),
  ),
  bind(["a"], ["a"], "Tag all ticked matches", ({ state }) => state.tagHits()),
];

const FIND: Binding[] = [
  bind(["/"], ["/"], "Find", ({ state }) => state.focus("find")),
  bind(["f"], ["f"], "Find all like the selection", ({ state }) => state.findSelection()),
  bind(["n"], ["n", "Shift N"], "Next, previous match", ({ state, shift }) => {
    void state.hitList.step(shift ? -1 : 1);
  }),
];

const GUESS = bind(["g"], ["g"], "More like this: y accepts, x rejects", ({ state }) => {
  const name = state.guesses.nameAt(state.selection.cursor.value);
  if (name === undefined)
    state.session.inform("Put the cursor on a tag or a span to get more like it.");
  else state.guessLike(name);
});

const SETTLE = bind(["q"], ["q"], "Settle disagreements: 1–9, or x for no label", ({ state }) =>
  state.openList("agreement"),
);

const offeredLists = ({ guesses, agreement }: ExplorerState) => [
  ...(guesses.offered.value ? [GUESS] : []),
  ...(agreement.offered.value ? [SETTLE] : []),
];

const LOOK: Binding[] = [
  bind(["j", "k", "]", "["], ["j", "k"], "Next, previous sample", ({ state, direction }) =>
    state.samples.step(direction),
  ),
  bind(["i"], ["i"], "Sample details", ({ state }) => {
    if (state.session.details.value) state.dialog.value = { kind: "details" };
  }),
  bind(["l"], ["l"], "Go to the lens: arrows move, Enter pins", ({ state }) => {
    if (state.session.exported && !state.lens.inDocument.value) return;
    state.hideBar();
    state.showTab("lens");
    if (state.session.lens.value?.readable) state.focus("lens");
  }),
  bind(["o"], ["o"], "Fold or unfold this section", ({ state, viewport }) => {
    const layout = viewport.layout.value;
    const fold = layout?.rows[layout.rowOf(state.selection.cursor.value ?? 0)]?.fold;
    if (fold) viewport.toggleFold(fold.start);
  }),
  bind(["escape"], ["Esc"], "Deselect, disarm, end the search", ({ state }) => state.dismiss()),
  bind(["?"], ["?"], "These keys", ({ state }) => {
    state.dialog.value = { kind: "keys" };
  }),
];

export function keyGroups(state: ExplorerState): Record<string, Binding[]> {
  const { session, labelling } = state;
  const switches = session.exported ? [VIEW] : [VIEW, OTHERS];
  if (labelling.showsRows.value)
    return {
      Label: [...LABEL, ...ROWS, ...UNDO],
      Find: [...FIND, ...offeredLists(state)],
      Look: [...switches, ...LOOK.filter(({ keys }) => !keys.includes("o"))],
    };
  if (session.exported && labelling.isOn.value)
    return { Select: SELECT, Label: [...LABEL, ...UNDO], Find: FIND, Look: [...switches, ...LOOK] };
  if (session.exported) return { Select: SELECT, Find: FIND, Look: LOOK };
  const groups = {
    Select: SELECT,
    Edit: [...EDIT, ...(state.whatIf ? [WHAT_IF] : []), ...UNDO],
    Find: [...FIND, ...REVIEW, ...offeredLists(state)],
    Look: LOOK,
  };
  if (!labelling.isOn.value) return groups;
  const others = groups.Edit.filter(({ keys }) => !keys.includes("1") && !keys.includes("delete"));
  return { ...groups, Edit: [...LABEL, ...others], Look: [...switches, ...LOOK] };
}

export interface KeyPress {
  key: string;
  code: string;
  shiftKey: boolean;
  ctrlKey: boolean;
  metaKey: boolean;
  repeat?: boolean;
}

/** Runs the binding for a key, and says whether there was one. */
export function runKey(
  event: KeyPress,
  onTokens: boolean,
  context: Pick<Press, "state" | "viewport" | "actions">,
): boolean {
  const name = (event.ctrlKey || event.metaKey ? "mod+" : "") + event.key.toLowerCase();
  const bindings = Object.values(keyGroups(context.state)).flat();
  // On some layouts the number row types other signs unless Shift is held.
  const digit = name.length === 1 ? /^Digit(\d)$/.exec(event.code)?.[1] : undefined;
  const key = [name, digit].find((it) => it && bindings.some(({ keys }) => keys.includes(it)));
  const binding = bindings.find(({ keys }) => key && keys.includes(key));
  if (!key || !binding || (binding.onTokensOnly && !onTokens)) return false;
  const direction = binding.keys.indexOf(key) % 2 === 0 ? 1 : -1;
  if (SELECT.includes(binding) || key === "escape") context.state.hitList.abandonSteps();
  if (binding.needsSelection && !context.state.selectionIsReady()) return true;
  if (binding.once && event.repeat) return true;
  binding.run({ ...context, key, direction, shift: event.shiftKey });
  return true;
}
