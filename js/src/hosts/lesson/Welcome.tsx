/** The first screen of a page to label in, which asks who is labelling. */
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { countOf } from "../../state/ranges";
import { plural } from "../../state/text";
import { peopleOn } from "./keeping";
import { type CollectData, cleanName, type Handed, readHandedFile } from "./work";

interface Props {
  data: CollectData;
  onStart(name: string, fromFile?: Handed): void;
}

export function Welcome({ data, onStart }: Props) {
  const [box, picker] = [useRef<HTMLInputElement>(null), useRef<HTMLInputElement>(null)];
  const [typed, setTyped] = useState("");
  const [error, setError] = useState<string | null>(null);
  const { unit, unitSteps } = data.collect;
  const name = cleanName(typed);
  const people = peopleOn(data);
  useLayoutEffect(() => box.current?.focus({ preventScroll: true }), []);

  const open = async (input: HTMLInputElement) => {
    const text = await input.files?.[0]?.text();
    input.value = "";
    try {
      if (text === undefined) return;
      const handed = readHandedFile(data, text);
      onStart(handed.by, handed);
    } catch (failure) {
      setError((failure as Error).message);
    }
  };

  return (
    <section class="inif-explorer inif-welcome" aria-label="Start labelling">
      <form
        onSubmit={(event) => {
          event.preventDefault();
          if (name) onStart(name);
        }}
      >
        <h2>
          Label {plural(countOf(unitSteps), unit)} in {plural(data.samples.total, "sample")}
        </h2>
        <p>
          A number key gives a {unit} its label, and <kbd>d</kbd> finishes a sample. At the end,
          download your labels and hand in that file. This page sends nothing anywhere.
        </p>
        <div class="inif-start">
          <input
            ref={box}
            class="inif-input"
            aria-label="Your name"
            placeholder="Your name"
            maxLength={100}
            spellcheck={false}
            value={typed}
            onInput={(event) => setTyped(event.currentTarget.value)}
          />
          <button type="submit" class="inif-button inif-primary" disabled={!name}>
            {people.includes(name) ? "Go on" : "Start"}
          </button>
        </div>
        <div class="inif-returning">
          {people.map((person) => (
            <button key={person} type="button" onClick={() => onStart(person)}>
              Go on as <bdi>{person}</bdi>
            </button>
          ))}
          <button type="button" onClick={() => picker.current?.click()}>
            Go on from a downloaded file
          </button>
          <input
            ref={picker}
            type="file"
            accept=".json"
            hidden
            onChange={(event) => open(event.currentTarget)}
          />
        </div>
        {error && (
          <p class="inif-danger" role="alert">
            {error}
          </p>
        )}
      </form>
    </section>
  );
}
