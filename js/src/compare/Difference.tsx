import { Choice, named } from "../panels/Choice";
import { formatValue } from "../state/heat";
import type { Difference as Row } from "../state/protocol";
import { formatCount } from "../state/text";
import { oneLine } from "../tokens/glyphs";

const SMALLEST_P = 0.001;

interface Props {
  row: Row;
  groups: string[];
  onChange(pair: [string, string]): void;
}

/** One group's mean less another's, with its interval and its test. */
export function Difference({ row, groups, onChange }: Props) {
  const { first, second, difference, low, high, p, test } = row;
  const side = (label: string, own: string, other: string, pairOf: typeof onChange) =>
    groups.length > 2 ? (
      <Choice
        label={label}
        value={own}
        options={named(groups, "")}
        onChange={(name) => pairOf([name, name === other ? own : other])}
      />
    ) : (
      <bdi>{oneLine(own)}</bdi>
    );
  return (
    <section class="inif-difference" aria-label="Difference of two groups">
      <div>
        {side("First group", first, second, onChange)}
        <span>minus</span>
        {side("Second group", second, first, ([own, other]) => onChange([other, own]))}
      </div>
      <div>
        <b>{formatValue(difference)}</b>
        {low !== null && <span>95%: {`${formatValue(low)} to ${formatValue(high)}`}</span>}
        {p !== null && <b>{p < SMALLEST_P ? `p < ${SMALLEST_P}` : `p = ${formatValue(p)}`}</b>}
      </div>
      {p !== null && (
        <div class="inif-hint">
          {test} test, on {formatCount(row.n_first)} and {formatCount(row.n_second)} samples
        </div>
      )}
    </section>
  );
}
