import type { ExplorerState } from "../state/explorer";
import { categoryFill, formatNumber, gradientOf, legendEnds } from "../state/heat";
import { parseLensKey } from "../state/lens";
import { initialSlice, keyPrefix } from "../state/stored";
import { oneLine } from "../tokens/glyphs";
import { Choice, named } from "./Choice";
import { FindBox } from "./FindBox";
import { IconButton } from "./Icon";

function Legend({ state: { session, stored } }: { state: ExplorerState }) {
  const heat = stored.heat.value;
  if (session.colorBy.value === null) return null;
  // Its numbers change with each token that is pointed at, and must not move the text as they do.
  const pairs = stored.slice.value?.view.pairs;
  if (!heat)
    return (
      <span class="inif-legend" data-steady={pairs}>
        {!pairs && "none in this sample"}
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

const LENS_MEASURES = ["prob", "target_prob", "rank", "entropy", "kl", "top"];

function Colour({ state }: { state: ExplorerState }) {
  const { session, lens, stored } = state;
  const colorBy = session.colorBy.value;
  const layered = lens.inDocument.value ? parseLensKey(colorBy) : null;
  const layer = layered?.layer ?? -1;
  const view = stored.slice.value?.view;
  const shown = view ? keyPrefix(view) : (layered?.name ?? colorBy);
  const scalars = session.catalog.value.extras.filter((it) => it.scalar).map((it) => it.key);
  const measures = lens.inDocument.value ? LENS_MEASURES.map((name) => `lens.${name}`) : [];
  const keys = new Set([...scalars, ...measures]);
  if (lens.inDocument.value) keys.add("lens.depth");
  for (const it of stored.views) keys.add(keyPrefix(it));
  if (shown !== null) keys.add(shown);
  if (keys.size === 0) return null;
  const colour = (key: string | null) => void session.dispatch({ kind: "color", key });
  return (
    <>
      <Choice
        label="Colour by"
        value={shown}
        options={[[null, "Colour: none"], ...named([...keys], "Colour: ")]}
        onChange={(key) => {
          const chosen = stored.views.find((it) => keyPrefix(it) === key);
          if (chosen) stored.show(initialSlice(chosen));
          else colour(measures.includes(key ?? "") ? `${key}(${layer})` : key);
        }}
      />
      {layered && (
        <Choice
          label="Layer of the colour"
          value={layer}
          options={[
            [-1, "Last layer"],
            ...named(
              [...new Set([...(lens.data.value?.layers ?? []), layer])].filter((it) => it !== -1),
              "Layer ",
            ),
          ]}
          onChange={(chosen) => colour(`${layered.name}(${chosen})`)}
        />
      )}
      <Legend state={state} />
    </>
  );
}

function Changes({ state }: { state: ExplorerState }) {
  const { session, editing } = state;
  const { readOnly, saveName } = session.options.value;
  const { done, undone } = session.history.value;
  const off = !session.editable.value;
  if (readOnly) return null;
  // A button that disables itself would drop the focus, and the keys would go to the notebook.
  const thenTokens = (action: () => void) => () => {
    state.focus("tokens");
    action();
  };
  return (
    <span class="inif-changes">
      <button
        type="button"
        class="inif-button"
        title={done.at(-1)?.text ?? "Nothing to undo"}
        disabled={off || !editing.canUndo.value}
        onClick={thenTokens(() => editing.undo())}
      >
        Undo
      </button>
      <button
        type="button"
        class="inif-button"
        title={undone[0]?.text ?? "Nothing to redo"}
        disabled={off || !editing.canRedo.value}
        onClick={thenTokens(() => editing.redo())}
      >
        Redo
      </button>
      {saveName !== null && (
        <button
          type="button"
          class="inif-button inif-primary"
          title={`Save to ${saveName}`}
          disabled={off}
          onClick={() => {
            session.notice.value = null;
            void session.dispatch({ kind: "save" });
          }}
        >
          Save
        </button>
      )}
    </span>
  );
}

export function Toolbar({ state }: { state: ExplorerState }) {
  const toggle = (panel: "samples" | "inspector", icon: "left" | "right", label: string) => (
    <IconButton
      class={`inif-toggle-${panel}`}
      icon={icon}
      label={label}
      pressed={state.panel.value === panel}
      onClick={() => {
        state.panel.value = state.panel.value === panel ? null : panel;
      }}
    />
  );
  return (
    <div class="inif-toolbar">
      {toggle("samples", "left", "Samples and tags")}
      <FindBox state={state} />
      <Colour state={state} />
      <Changes state={state} />
      {toggle("inspector", "right", "Inspector")}
    </div>
  );
}
