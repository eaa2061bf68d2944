import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { Choice, named } from "../panels/Choice";
import { Inquiry } from "../state/inquiry";
import type { Direction, WhatIfRecipe } from "../state/protocol";
import { Trouble } from "./Trouble";
import { BLANK, type Props } from "./whatIf";

/** What is ablated, or what steers. */
type Subject = Pick<WhatIfRecipe, "part" | "head" | "direction">;

const FIRST_SCALE = 2;
const UNSET = { index: 0, against: null };
const upTo = (count: number) => Array.from({ length: count }, (_, index) => index);
const subject = (some: Partial<Subject>): Subject => ({
  part: "output",
  head: null,
  direction: null,
  ...some,
});

function directions({ state: { session }, whatIf }: Props): [Subject, string][] {
  const offer = (direction: Direction, text: string): [Subject, string] => [
    subject({ direction }),
    text,
  ];
  const { tags, spans = [] } = session.catalog.value;
  const names = [...new Set([...tags.map(({ name }) => name), ...spans])];
  return [
    ...whatIf.listed.value.flatMap(({ setting, scalable }) => {
      const { action, direction, part, head } = setting;
      if (action !== "given" || !direction || !scalable) return [];
      const offered = subject({ part, head, direction });
      return [[offered, `Vector ${direction.index + 1}`] as [Subject, string]];
    }),
    ...names.map((name) => offer({ ...UNSET, source: "model", name }, `Direction “${name}”`)),
    ...(whatIf.experiment.value?.storedStates ? names : []).map((name) =>
      offer({ ...UNSET, source: "store", name }, `Stored direction “${name}”`),
    ),
  ];
}

/** Sets an intervention up, in the bar beside the selection. */
export function Form({ state, whatIf }: Props) {
  const { session, host } = state;
  const shape = useMemo(() => new Inquiry(host), [host]).get({ kind: "heads" });
  const heads = shape.answer ?? [];
  const form = useRef<HTMLFormElement>(null);
  const [place, setPlace] = useState<boolean | string>(true);
  const [error, setError] = useState<string | null>(null);
  const [busy, setBusy] = useState(false);
  const recipe = { ...BLANK, layer: heads.length >> 1, ...whatIf.recipe.value };
  const { action, layer, mean } = recipe;
  const steers = action === "steer";
  const change = (part: Partial<WhatIfRecipe>) => {
    whatIf.recipe.value = { ...whatIf.recipe.value, ...part };
    setError(null);
  };
  const parts: [Subject, string][] = [
    [subject({}), "Layer output"],
    [subject({ part: "mlp" }), "MLP"],
    [subject({ part: "attention" }), "Attention"],
    ...upTo(heads[layer] ?? 0).map((head): [Subject, string] => [
      subject({ part: "attention", head }),
      `Head ${head}`,
    ]),
  ];
  const subjects = [...(steers ? [] : parts), ...directions({ state, whatIf })];
  const wanted = JSON.stringify([recipe.part, recipe.head, recipe.direction]);
  const [chosen] =
    subjects.find(([it]) => JSON.stringify(Object.values(it)) === wanted) ?? subjects[0] ?? [];
  const { tags, spans } = session.annotations.value;
  const labels = [...tags, ...spans.filter(({ status }) => !status)];
  const replies = session.messages.value.some(({ generated }) => generated) ? ["generated"] : [];
  const names = [...new Set([...replies, ...labels.map(({ name }) => name)])];

  useLayoutEffect(() => form.current?.querySelector("select")?.focus({ preventScroll: true }), []);

  const submit = async (event: Event) => {
    event.preventDefault();
    const target = session.placeOf(place === true ? state.selection.pairs.value : []);
    if (!target || !chosen || !shape.answer || busy) return;
    const bar = state.bar.value;
    setBusy(true);
    const refusal = await whatIf.add(target, {
      ...recipe,
      ...chosen,
      tag: typeof place === "string" ? place : null,
      ...(steers && { mean: null, scale: FIRST_SCALE }),
    });
    setBusy(false);
    setError(refusal);
    // The user may have gone on to other tokens while the model was at work.
    if (state.bar.value !== bar) refusal && session.report(refusal);
    else if (!refusal) state.closeBar();
  };

  return (
    <form ref={form} class="inif-form inif-recipe" aria-busy={busy} onSubmit={submit}>
      <Choice<WhatIfRecipe["action"]>
        label="Intervention"
        value={action}
        options={[
          ["ablate", "Ablate"],
          ["steer", "Steer"],
        ]}
        onChange={(action) => change({ action })}
      />
      {chosen && <Choice label="What" value={chosen} options={subjects} onChange={change} />}
      <Choice
        label="Layer"
        value={layer}
        options={shape.answer ? named(upTo(heads.length), "Layer ") : [[layer, "Layer …"]]}
        onChange={(layer) => change({ layer })}
      />
      {!steers && (
        <Choice<WhatIfRecipe["mean"]>
          label="Replace by"
          value={mean}
          options={[
            [null, "To zero"],
            ["sample", "To the sample’s mean"],
            ["document", "To the document’s mean"],
          ]}
          onChange={(mean) => change({ mean })}
        />
      )}
      <Choice<boolean | string>
        label="Where"
        value={place}
        options={[[true, "At the selection"], [false, "Everywhere"], ...named(names, "At ")]}
        onChange={setPlace}
      />
      <button type="submit" class="inif-button inif-primary" disabled={!chosen || !shape.answer}>
        Apply
      </button>
      <Trouble
        error={
          chosen ? (error ?? shape.error) : "Tag some tokens first. Their mean gives the direction."
        }
      />
    </form>
  );
}
