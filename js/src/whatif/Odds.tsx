import { IconButton } from "../panels/Icon";
import { formatNumber } from "../state/heat";
import type { Candidate, Chance } from "../state/protocol";
import { plural, textAt } from "../state/text";
import { oneLine } from "../tokens/glyphs";
import { TokenText } from "../tokens/TokenText";
import { Trouble } from "./Trouble";
import type { Props } from "./whatIf";

const formatChance = (value: number) => (value < 5e-4 ? "<.001" : value.toFixed(3));
export const formatScore = (value: number) => value.toFixed(2).replace("-", "−");

function Shifted({ before, after }: { before: string; after: string }) {
  return (
    <span class="inif-number inif-shift">
      {before} → <b>{after}</b>
    </span>
  );
}

const shiftOf = ({ before, after }: Chance) => (
  <Shifted before={formatChance(before)} after={formatChance(after)} />
);

/** The inspector's likeliest next tokens, without and with the interventions. */
export function Odds({ state, whatIf }: Props) {
  const { answer, error, stale } = whatIf.odds();
  const tokens = state.session.tokens.value;
  const most = Math.max(...(answer?.chances ?? []).flatMap((it) => [it.before, it.after]));
  const bar = (value: number) => <i style={{ width: `${(100 * value) / most}%` }} />;
  return (
    <div class="inif-section inif-odds">
      <div class="inif-heading">
        Next<span>Before → after</span>
      </div>
      <Trouble {...{ error, whatIf }} />
      {answer && tokens ? (
        <div aria-busy={stale}>
          <p class="inif-hint">
            Following <TokenText text={textAt(tokens, answer.position)} /> at {answer.position}
          </p>
          <ul aria-label="Odds before and after">
            {answer.chances.map((it) => (
              <li key={it.id}>
                <button
                  type="button"
                  class="inif-candidate"
                  title={`“${oneLine(it.token)}”, id ${it.id}: ${formatNumber(it.before)} → ${formatNumber(it.after)}. Click to branch here, with the interventions.`}
                  onClick={() => whatIf.branch(answer.position, it.id, true)}
                >
                  <TokenText text={it.token} />
                  <span class="inif-meter">
                    {bar(it.before)}
                    {bar(it.after)}
                  </span>
                  {shiftOf(it)}
                </button>
              </li>
            ))}
          </ul>
          {answer.metric && (
            <p class="inif-metric">
              {answer.metric.name}
              <Shifted
                before={formatScore(answer.metric.before)}
                after={formatScore(answer.metric.after)}
              />
            </p>
          )}
        </div>
      ) : (
        !error && <p class="inif-hint">Running the model</p>
      )}
    </div>
  );
}

/** Says that interventions are on, also where the list and the inspector are folded away. */
export function Summary({ whatIf }: Props) {
  const { answer, error, stale } = whatIf.odds();
  const [top] = answer?.chances ?? [];
  return (
    <div class="inif-banner" role="note">
      <b>What if</b>
      <bdi title="The text, its colours and the document's own lens stay as they are">
        {error ?? `${plural(whatIf.active.value.length, "intervention")} on`}
      </bdi>
      {top && (
        <span aria-busy={stale}>
          Next <TokenText text={top.token} /> {shiftOf(top)}
        </span>
      )}
    </div>
  );
}

export function BranchButton({
  state,
  whatIf,
  position,
  candidate: { key, token },
}: Props & { position: number; candidate: Candidate }) {
  if (!state.session.options.value.canPrompt) return null;
  return (
    <IconButton
      class="inif-brancher"
      icon="branch"
      label={`Branch with “${oneLine(token)}”`}
      onClick={() =>
        whatIf.branch(position, key.startsWith("#") ? Number(key.slice(1)) : token, false)
      }
    />
  );
}
