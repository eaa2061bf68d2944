import { oneLine } from "../tokens/glyphs";

/** An extra may have any name, even that of a property which every object has. */
export const makerOf = (makers: Record<string, string>, key: string) =>
  Object.hasOwn(makers, key) ? makers[key] : undefined;

/** The model that made the values beside it, which need not be the document's. */
export function Maker({ label }: { label: string | null | undefined }) {
  if (!label) return null;
  return (
    <span class="inif-maker" title={`Made by ${oneLine(label)}`}>
      by <bdi>{oneLine(label)}</bdi>
    </span>
  );
}
