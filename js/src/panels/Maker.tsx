import type { Session } from "../state/session";
import { oneLine } from "../tokens/glyphs";

/** An extra may have any name, even that of a property which every object has. */
export const makerOf = (makers: Record<string, string>, key: string) =>
  Object.hasOwn(makers, key) ? makers[key] : undefined;

/** A lens's values may come from the store, from the extras or from both. */
export function madeBy({ details, options, lens }: Session, keys: string[]): string {
  const labels = keys.flatMap((key) => [
    lens.value?.stored?.includes(key) && options.value.store?.model,
    makerOf(details.value?.makers ?? {}, key),
  ]);
  return [...new Set(labels.filter(Boolean))].join(", ");
}

/** The name of a lens or array, with the model behind it. */
export const lensLabel = (session: Session, name: string) =>
  [name, madeBy(session, [name])].filter(Boolean).join(" by ");

/** The model that made the values beside it, which need not be the document's. */
export function Maker({ label }: { label: string | null | undefined }) {
  if (!label) return null;
  // The owner or the folder before a name would crowd the bars, and is in the tooltip.
  const short = label.replace(/\S*\/(?=[^\s,])/g, "");
  return (
    <span class="inif-maker" title={`Made by ${oneLine(label)}`}>
      by <bdi>{oneLine(short)}</bdi>
    </span>
  );
}
