/** What the list of matches shares with those of disputes and guesses. */
import type { ExplorerState } from "../state/explorer";
import { mainDirectionOf, oneLine } from "../tokens/glyphs";
import { Choice, named } from "./Choice";

/** The matches of all rows line up, between their contexts. */
export function InContext({ before, match, after }: Record<"before" | "match" | "after", string>) {
  return (
    <span class="inif-match-text" dir={mainDirectionOf(match, before, after)}>
      <span class="inif-match-before">
        <bdi>{oneLine(before)}</bdi>
      </span>
      <span class="inif-match-after">
        <mark>{oneLine(match)}</mark>
        {oneLine(after)}
      </span>
    </span>
  );
}

interface WithinProps {
  state: ExplorerState;
  within: string | null;
  onChange(within: string | null): void;
}

export function WithinChoice({ state, within, onChange }: WithinProps) {
  const { session } = state;
  const offered = session.catalog.value.annotations.filter((name) => !session.isConcealed(name));
  const names = new Set([...offered, ...(within === null ? [] : [within])]);
  if (names.size === 0) return null;
  return (
    <Choice<string | null>
      label="Within"
      value={within}
      options={[[null, "anywhere"], ...named([...names], "within ")]}
      onChange={onChange}
    />
  );
}
