import { useLayoutEffect, useRef } from "preact/hooks";
import { completeWhere } from "../state/completion";
import type { ExplorerState } from "../state/explorer";
import type { Mode } from "../state/protocol";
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

function Count({ state: { search, hitList } }: { state: ExplorerState }) {
  const hits = search.hits.value;
  const current = hitList.current.value;
  let text = "";
  if (search.stale.value) text = "…";
  else if (hits && !hits.error) {
    text =
      current === null
        ? plural(hits.count, "match", "matches")
        : `${formatCount(current + 1)} of ${formatCount(hits.count)}`;
  }
  return <output class="inif-count">{text}</output>;
}

export function FindBox({ state }: { state: ExplorerState }) {
  const { search, session, hitList } = state;
  const input = useRef<HTMLInputElement>(null);
  const query = search.query.value;
  const mode = search.mode.value;
  const { predicates, whereNames } = session.options.value;
  const invalid = Boolean(search.hits.value?.error) && !search.stale.value;

  useLayoutEffect(
    () =>
      state.offerFocus("find", () => {
        input.current?.focus();
        input.current?.select();
      }),
    [state],
  );

  const showHits = () => {
    if (search.active.value) state.tab.value = "hits";
  };

  return (
    <>
      <div class="inif-find" data-invalid={invalid}>
        <Icon name="search" />
        <Completing
          value={query.text}
          input={input}
          attributes={{
            role: "searchbox",
            "aria-label": "Find",
            "aria-invalid": invalid,
            placeholder: session.exported
              ? "Find text"
              : MODES.find((it) => it.mode === mode)?.placeholder,
          }}
          suggest={(text, caret) =>
            mode === "where" ? completeWhere(text, caret, whereNames, session.catalog.value) : []
          }
          onText={(text) => {
            search.type(text);
            showHits();
          }}
          onEnter={(_, shift) => {
            if (invalid || !search.active.value) return;
            state.tab.value = "hits";
            state.focus("tokens");
            void hitList.step(shift ? -1 : 1);
          }}
        />
        <Count state={state} />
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
          value={mode === "predicate" ? query.text : null}
          options={[[null, "Predicate"], ...predicates.map((it): [string, string] => [it, it])]}
          onChange={(text) => {
            if (text === null) search.clear();
            else search.update({ mode: "predicate", text });
            showHits();
          }}
        />
      )}
      {session.samples.value.total > 1 && (
        <Choice
          label="Search in"
          value={query.everywhere}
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
