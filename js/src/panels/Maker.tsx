import { LENS_KEY } from "../state/lens";
import type { Session } from "../state/session";
import { oneLine } from "../tokens/glyphs";

/** An extra may have any name, even that of a property which every object has. */
export const makerOf = (makers: Record<string, string>, key: string) =>
  Object.hasOwn(makers, key) ? makers[key] : undefined;

/** Also for the usual lens, whose values may come from the store, from the extras or from both. */
export function madeBy({ details, options }: Session, keys: string[]): string {
  const { store } = options.value;
  const labels = keys.flatMap((key) => [
    key === LENS_KEY && store?.lens && store.model,
    makerOf(details.value?.makers ?? {}, key),
  ]);
  return [...new Set(labels.filter(Boolean))].join(", ");
}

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
