import { Button } from "../panels/Button";
import { Choice } from "../panels/Choice";
import type { ExplorerState } from "../state/explorer";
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
  const { session, selection, editing, host } = state;
  const draft = state.lens.prompt.value;
  const { text, tokens, chat, every } = draft;
  const change = (part: Partial<typeof draft>) => {
    state.lens.prompt.value = { ...draft, ...part };
  };
  const { model, canPrompt } = session.options.value;
  const running = session.edits.value.some(
    ({ command: { kind } }) => kind === "prompt" || kind === "compute_lens",
  );
  const { task = "Waiting for Python", done = 0, total = 0 } = host.progress.value ?? {};
  const pairs = selection.pairs.value;
  const target = session.tokens.value?.length ? session.placeOf(pairs) : null;
  const off = !session.editable.value;

  // Buttons stay enabled during a run, because one that disables itself would drop the focus.
  const run: typeof editing.apply = async (edit) => !running && editing.apply(edit);
  const prompt = () => void (text && run({ kind: "prompt", text, tokens, chat, every }));

  return (
    <div class="inif-model">
      {canPrompt && (
        <>
          <textarea
            class="inif-input"
            aria-label="Prompt"
            placeholder={`A prompt for ${model}`}
            rows={1}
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
        onClick={() => void (target && run({ kind: "compute_lens", target, every }))}
      >
        {`Compute for the ${pairs.length > 0 ? "selection" : "sample"}`}
      </Button>
      {running && (
        <label class="inif-progress">
          <bdi>{task}</bdi>
          <progress key={total} {...(total > 0 && { max: total, value: done })} />
        </label>
      )}
    </div>
  );
}
