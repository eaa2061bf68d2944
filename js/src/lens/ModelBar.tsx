import { Button } from "../panels/Button";
import { Choice } from "../panels/Choice";
import type { ExplorerState } from "../state/explorer";
import type { Place } from "../state/protocol";
import { plural } from "../state/text";

const CONTINUATIONS = [0, 1, 8, 32, 128].map((count): [number, string] => [
  count,
  count ? `Continue: ${plural(count, "token")}` : "Continue: no",
]);

const LAYER_STEPS: [number, string][] = [
  [1, "Keep all layers"],
  [2, "Keep every 2nd"],
  [4, "Keep every 4th"],
  [8, "Keep every 8th"],
];

/** Runs the explorer's model: on a new prompt, or on the tokens that are shown. */
export function ModelBar({ state }: { state: ExplorerState }) {
  const { session, selection, editing } = state;
  const draft = state.lens.prompt.value;
  const { text, tokens, chat, every } = draft;
  const change = (part: Partial<typeof draft>) => {
    state.lens.prompt.value = { ...draft, ...part };
  };
  const { model, canPrompt } = session.options.value;
  const runs = session.edits.value.filter(
    ({ command: { kind } }) => kind === "prompt" || kind === "compute_lens",
  );
  const pairs = selection.pairs.value;
  const target = session.tokens.value?.length ? session.placeOf(pairs) : null;
  const off = !session.editable.value;

  // A run waits for those before it. Asking for the same one again is a double click, or impatience.
  const run: typeof editing.apply = async (edit) =>
    !runs.some(({ command }) => JSON.stringify(command) === JSON.stringify(edit)) &&
    editing.apply(edit);
  const compute = async (target: Place) => {
    const before = state.lens.names.value;
    await run({ kind: "compute_lens", target, every });
    // Beside another model's lens, this one gets a name of its own.
    const added = state.lens.names.value.find((name) => !before.includes(name));
    if (added) state.lens.chosen.value = added;
  };
  const prompt = () => void (text && run({ kind: "prompt", text, tokens, chat, every }));

  return (
    <div class="inif-model">
      {canPrompt && (
        <>
          <textarea
            class="inif-input"
            aria-label="Prompt"
            placeholder={`A prompt for ${model}`}
            // For browsers in which the style sheet cannot fit the box to its text.
            rows={text.split("\n").length}
            dir="auto"
            value={text}
            onInput={(event) => change({ text: event.currentTarget.value })}
            onKeyDown={(event) => {
              if (event.key !== "Enter" || event.isComposing) return;
              // Running the cell would replace the explorer, and lose the prompt.
              event.stopPropagation();
              if (event.shiftKey) return;
              event.preventDefault();
              prompt();
            }}
          />
          <Choice
            label="Prompt format"
            value={chat}
            options={[
              [false, "Plain"],
              [true, "Chat"],
            ]}
            onChange={(chat) => change({ chat })}
          />
          <Choice
            label="Continuation"
            value={tokens}
            options={CONTINUATIONS}
            onChange={(tokens) => change({ tokens })}
          />
          <Button disabled={off || text === ""} onClick={prompt}>
            Run
          </Button>
        </>
      )}
      <Choice
        label="Layers to keep"
        value={every}
        options={LAYER_STEPS}
        onChange={(every) => change({ every })}
      />
      <Button
        disabled={off || !target}
        title={`With ${model}`}
        onClick={() => void (target && compute(target))}
      >
        {`Compute for the ${pairs.length > 0 ? "selection" : "sample"}`}
      </Button>
      {runs.length > 1 && <small>{runs.length - 1} more waiting</small>}
    </div>
  );
}
