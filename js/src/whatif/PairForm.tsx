import { useState } from "preact/hooks";
import { Choice } from "../panels/Choice";
import type { PatchedPair } from "../state/protocol";
import { at } from "../state/ranges";
import { Trouble } from "./Trouble";
import type { Props } from "./whatIf";

type Token = PatchedPair["against"];

/** A leading space decides which token is meant, so it is drawn as a dot. */
function TokenBox(props: { label: string; token: Token; empty: string; onToken(to: Token): void }) {
  const { label, token, empty, onToken } = props;
  // Text with a line break cannot be typed, and an id has no text.
  const text = typeof token === "number" ? `id ${token}` : (token ?? "").replaceAll("\n", "↵");
  return (
    <label>
      {label}
      <input
        class="inif-input"
        spellcheck={false}
        placeholder={empty}
        value={text.replace(/^ /, "·")}
        onInput={({ currentTarget: { value } }) => {
          const id = /^id (\d+)$/.exec(value)?.[1];
          onToken(id ? Number(id) : value.replace(/^·/, " ").replaceAll("↵", "\n") || null);
        }}
      />
    </label>
  );
}

/** Chooses the clean sample and the tokens to measure. The shown sample is the corrupted one. */
export function PairForm({ state: { session, compare }, whatIf }: Props) {
  const [sample, pair] = [whatIf.sample.value, whatIf.pair.value];
  const { keys, ids, lengths } = session.samples.value;
  const others = compare.others.value;
  const lengthOf = (key: number) => lengths[keys.indexOf(key)];
  const [chosen, setClean] = useState(pair?.clean);
  const [answer, setAnswer] = useState<Token>(pair?.answer ?? null);
  const [against, setAgainst] = useState<Token>(pair?.against ?? null);
  const [error, setError] = useState<string | null>(null);
  const option = (key: number): [number, string] => [key, at(ids, keys.indexOf(key))];
  const likely = others.find(([key]) => lengthOf(key) === lengthOf(sample)) ?? others[0];
  const clean = typeof chosen === "number" && keys.includes(chosen) ? chosen : likely?.[0];
  if (clean === undefined || !keys.includes(sample))
    return <p class="inif-empty">Patching needs a second sample in the list.</p>;
  const busy = session.edits.value.some(({ command }) => command.kind === "set_pair");
  const isChanged = clean !== pair?.clean || answer !== pair.answer || against !== pair.against;
  const run = async (event: Event) => {
    event.preventDefault();
    if (busy) return;
    setError(null);
    setError(await whatIf.attempt({ kind: "set_pair", sample, clean, answer, against }));
  };
  return (
    <>
      <form class="inif-pair" onSubmit={run}>
        Patch
        <Choice
          label="Clean sample"
          value={clean}
          options={others.some(([key]) => key === clean) ? others : [option(clean), ...others]}
          onChange={(key) => {
            setClean(key);
            // The tokens of the last run belong to its pair, and would give another pair a plausible grid.
            if (answer === pair?.answer) setAnswer(null);
            if (against === pair?.against) setAgainst(null);
          }}
        />
        into
        <Choice
          label="Corrupted sample"
          value={sample}
          options={[option(sample), ...others]}
          onChange={(sample) => void session.dispatch({ kind: "show", sample, ranges: [] })}
        />
        <TokenBox label="Answer" token={answer} empty="suggest" onToken={setAnswer} />
        <TokenBox
          label="against"
          token={against}
          empty={answer === null ? "suggest" : "nothing"}
          onToken={setAgainst}
        />
        <button type="submit" class={`inif-button ${isChanged ? "inif-primary" : ""}`}>
          Run
        </button>
      </form>
      <Trouble error={error} />
    </>
  );
}
