import { oneLine } from "../tokens/glyphs";

interface Props<T> {
  label: string;
  value: T;
  options: [T, string][];
  onChange(value: T): void;
}

export const named = <T,>(values: T[], prefix: string) =>
  values.map((value): [T, string] => [value, `${prefix}${value}`]);

/** A native menu over any JSON values. */
export function Choice<T>({ label, value, options, onChange }: Props<T>) {
  return (
    <select
      class="inif-select"
      aria-label={label}
      title={label}
      value={JSON.stringify(value)}
      onChange={(event) => onChange(JSON.parse(event.currentTarget.value))}
    >
      {options.map(([option, text]) => (
        <option key={JSON.stringify(option)} value={JSON.stringify(option)}>
          {oneLine(text)}
        </option>
      ))}
    </select>
  );
}
