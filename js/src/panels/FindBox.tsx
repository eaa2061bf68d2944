import { useLayoutEffect, useRef } from "preact/hooks";
import { completeWhere } from "../state/completion";
import type { Mode } from "../state/protocol";
import type { Store } from "../state/store";
import { formatCount, plural } from "../state/text";
import { Choice } from "./Choice";
import { Completing } from "./Completing";
import { Icon } from "./Icon";

const MODES: { mode: Mode; name: string; title: string; placeholder: string }[] = [
  {
    mode: "text",
    name: "Text",
    title: "Plain text across tokens, ignoring case",
    placeholder: "Find text, /regex/ or where logprob < -5",
  },
  {
    mode: "regex",
    name: "Regex",
    title: "A pattern across tokens",
    placeholder: "\\d+ (km|miles)",
  },
  { mode: "token_regex", name: "Token", title: "A pattern on each token", placeholder: "^ ?\\d+$" },
  {
    mode: "where",
    name: "Where",
    title: "A condition on each token",
    placeholder: 'logprob < -5 and role == "assistant"',
  },
];

function Count({ store: { search, review } }: { store: Store }) {
  const matches = search.matches.value;
  const current = review.current.value;
  let text = "";
  if (search.stale.value) text = "…";
  else if (matches && !matches.error) {
    text =
      current === null
        ? plural(matches.count, "match", "matches")
        : `${formatCount(current + 1)} of ${formatCount(matches.count)}`;
  }
  return <output class="inif-count">{text}</output>;
}

export function FindBox({ store }: { store: Store }) {
  const { search, session, review } = store;
  const input = useRef<HTMLInputElement>(null);
  const draft = search.draft.value;
  const { mode } = search.query.value;
  const { predicates, whereNames } = session.options.value;
  const invalid = Boolean(search.matches.value?.error) && !search.stale.value;

  useLayoutEffect(
    () =>
      store.offerFocus("find", () => {
        input.current?.focus();
        input.current?.select();
      }),
    [store],
  );

  const find: typeof search.update = (change) => {
    search.update(change);
    if (search.active.value) store.tab.value = "matches";
  };

  return (
    <>
      <div class="inif-find" data-invalid={invalid}>
        <Icon name="search" />
        <Completing
          value={draft.text}
          input={input}
          attributes={{
            role: "searchbox",
            "aria-label": "Find",
            "aria-invalid": invalid,
            placeholder: session.exported
              ? "Find text"
              : MODES.find((it) => it.mode === draft.mode)?.placeholder,
          }}
          suggest={(text, caret) =>
            mode === "where" ? completeWhere(text, caret, whereNames, session.catalog.value) : []
          }
          onText={(text) => find(mode === "predicate" ? { mode: "text", text } : { text })}
          onEnter={(_, shift) => {
            if (invalid || !search.active.value) return;
            store.tab.value = "matches";
            store.focus("tokens");
            void review.step(shift ? -1 : 1);
          }}
        />
        <Count store={store} />
        {!session.exported && (
          <fieldset class="inif-modes" aria-label="Search mode">
            {MODES.map((it) => (
              <button
                key={it.mode}
                type="button"
                title={it.title}
                aria-pressed={it.mode === mode}
                onClick={() => {
                  search.setMode(it.mode);
                  input.current?.focus();
                }}
              >
                {it.name}
              </button>
            ))}
          </fieldset>
        )}
      </div>
      {predicates.length > 0 && (
        <Choice
          label="Predicate"
          value={mode === "predicate" ? draft.text : null}
          options={[[null, "Predicate"], ...predicates.map((it): [string, string] => [it, it])]}
          onChange={(text) => (text === null ? search.clear() : find({ mode: "predicate", text }))}
        />
      )}
      {session.samples.value.total > 1 && (
        <Choice
          label="Search in"
          value={draft.everywhere}
          options={[
            [true, "All samples"],
            [false, "This sample"],
          ]}
          onChange={(everywhere) => search.update({ everywhere })}
        />
      )}
    </>
  );
}
