import { Button } from "../panels/Button";
import { Choice, named } from "../panels/Choice";
import { copyText } from "../panels/clipboard";
import type { Grouping } from "../state/compare";
import type { ExplorerState } from "../state/explorer";
import { oneLine } from "../tokens/glyphs";
import { hasUnlikePoints, Result, UNLIKE_POINTS } from "./Result";

const IMPORT = "from inif.analysis import compare\n";
const TAG_NOTES = {
  any: "the share of samples that have the tag",
  count: "how many times a sample has the tag",
  share: "the share of a sample's tokens that have the tag",
};

type Split = Pick<Grouping, "verdict" | "score" | "metadata">;

const split = (chosen: Partial<Split>): Split => ({
  verdict: false,
  score: null,
  metadata: null,
  ...chosen,
});

function Controls({
  state: { compare, session },
  grouping,
}: {
  state: ExplorerState;
  grouping: Grouping;
}) {
  const { annotations, scorers, authors = [] } = session.catalog.value;
  const { value, score, verdict, metadata, within, predicting } = grouping;
  const names = new Set([...compare.names.value, ...(grouping.tags ?? [])]);
  const isAtEnds = compare.offer.value?.ofTarget && !grouping.tags;
  const { answer: keys = metadata === null ? [] : [metadata] } = compare.inquiry.value.get({
    kind: "metadata_keys",
  });
  return (
    <div class="inif-controls">
      <Choice
        label="Value"
        value={value}
        options={named(
          compare.offers.value.map((it) => it.value),
          "Value: ",
        )}
        onChange={(value) => compare.chooseValue(value)}
      />
      {!compare.offer.value?.ofTag && (
        <Choice
          label="Where the value is read"
          value={predicting}
          options={[
            [false, "Read at the token itself"],
            [true, "Read one token earlier"],
          ]}
          onChange={(predicting) => compare.choose({ predicting })}
        />
      )}
      <Choice
        label="Split samples by"
        value={split({ verdict, score, metadata })}
        options={[
          [split({}), "All samples together"],
          [split({ verdict: true }), "Pass against fail"],
          ...scorers.map((score): [Split, string] => [split({ score }), `By score: ${score}`]),
          ...keys.map((metadata): [Split, string] => [
            split({ metadata }),
            `By metadata: ${metadata}`,
          ]),
        ]}
        onChange={(chosen) => compare.choose(chosen)}
      />
      {authors.length > 1 && compare.usesSpans(grouping) && (
        <Choice<string | boolean>
          label="Whose spans"
          value={grouping.by ?? grouping.authors}
          options={[
            [true, "Each author apart"],
            [false, "All authors together"],
            ...named(authors, "Spans by: "),
          ]}
          onChange={(whose) =>
            compare.choose({
              authors: whose === true,
              by: typeof whose === "string" ? whose : null,
            })
          }
        />
      )}
      <Choice
        label="Only tokens in"
        value={within}
        options={[
          [null, isAtEnds ? "In: each prompt’s end" : "In: all tokens"],
          ...named(annotations, "In: "),
        ]}
        onChange={(within) => compare.choose({ within })}
      />
      {names.size > 0 && <p class="inif-hint">A group for the tokens of:</p>}
      {[...names].map((name) => (
        <label key={name}>
          <input
            type="checkbox"
            checked={Boolean(grouping.tags?.includes(name))}
            onChange={() => compare.toggleTag(name)}
          />
          <bdi>{oneLine(name)}</bdi>
        </label>
      ))}
    </div>
  );
}

/** It says all that the numbers depend on, as a saved figure has nothing else to go by. */
function titleOf({ value, within, by, predicting }: Grouping): string {
  const whose = by === null ? "" : `, from the spans of ${JSON.stringify(by)}`;
  const scope = within === null ? "" : ` within ${JSON.stringify(within)}`;
  return `Mean of ${value}${scope}${whose}${predicting ? ", read one token earlier" : ""}, with 95% intervals`;
}

/** A value's mean for groups of tokens or samples, as `inif.analysis.compare` gives it. */
export function Groups({ state }: { state: ExplorerState }) {
  const { compare, session } = state;
  const grouping = compare.grouping.value;
  if (!grouping)
    return (
      <p class="inif-empty">
        Groups are compared by a tag, a numeric extra or a lens. Tag some tokens to begin.
      </p>
    );
  const { answer, error } = compare.inquiry.value.get({
    kind: "groups",
    ...grouping,
    pair: compare.pair.value,
  });
  const lensNote = grouping.predicting
    ? "how the chosen tokens were predicted"
    : "how the tokens after the chosen ones were predicted";
  const { ofTag, predictsNext } = compare.offer.value ?? {};
  const note = ofTag ? TAG_NOTES[ofTag] : predictsNext && lensNote;
  const notes = answer
    ? [...answer.notes, ...(hasUnlikePoints(answer) ? [UNLIKE_POINTS] : [])]
    : [];
  return (
    <>
      <div class="inif-groups">
        <Controls {...{ state, grouping }} />
        {answer?.rows.length ? (
          <Result {...{ state, answer, notes }} yName={grouping.value} title={titleOf(grouping)} />
        ) : (
          <p class="inif-empty inif-late">
            {error ??
              (answer ? "None of these tokens has a number for this value." : "Waiting for Python")}
          </p>
        )}
      </div>
      {notes.length > 0 && <p class="inif-hint inif-remarks">{notes.join(" ")}</p>}
      <div class="inif-call">
        <code title={answer?.code}>{answer?.code}</code>
        {note && <span class="inif-hint">This is {note}.</span>}
        <Button
          onClick={({ currentTarget }) =>
            answer &&
            copyText(IMPORT + answer.code, currentTarget).then(
              () => session.inform("Copied the call."),
              (failure) => session.report(failure),
            )
          }
        >
          Copy as Python
        </Button>
      </div>
    </>
  );
}
