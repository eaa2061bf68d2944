/** Colours for names. They depend on the names alone, so an export has those of the live view. */
import type { Code } from "./protocol";
import { at } from "./ranges";

const PALETTE = [
  "#0d9488",
  "#8b5cf6",
  "#db2777",
  "#2563eb",
  "#3f9b1f",
  "#c2570c",
  "#0891b2",
  "#dc2626",
  "#a17a06",
  "#c026d3",
] as const;

/** The first colours differ most from each other and from the heat map, so they go first. */
const DISTINCT = 5;

function hash(text: string): number {
  let value = 0;
  for (const character of text) value = (value * 31 + (character.codePointAt(0) ?? 0)) >>> 0;
  return value;
}

/** A name picks its own among the first colours, and moves on to a free one only if that is taken. */
function colorFor(name: string, taken: Set<string>, among: number): string {
  const choices = [...PALETTE.slice(hash(name) % among, among), ...PALETTE];
  return choices.find((color) => !taken.has(color)) ?? (choices[0] as string);
}

export function colorsFor(names: readonly string[]): string[] {
  const colors: string[] = [];
  for (const name of names) colors.push(colorFor(name, new Set(colors), DISTINCT));
  return colors;
}

/** The names of a codebook that have no colour take the free ones in order. */
export function codeColors(codebook: readonly Code[]): Map<string, string> {
  const unused = PALETTE.filter((color) => codebook.every((code) => code.color !== color));
  const free = unused.length > 0 ? unused : PALETTE;
  let next = 0;
  return new Map(
    codebook.map(({ name, color }) => [name, color ?? at(free, next++ % free.length)]),
  );
}

/**
 * The document's tags choose first, whatever their order, and `others` such as unused labels after.
 * They pick among all colours, so that a new tag seldom wants the colour of an old one.
 */
export function tagColors(inDocument: readonly string[], others: readonly string[]) {
  const colors = new Map<string, string>();
  const taken = new Set<string>();
  const give = (name: string) => {
    if (colors.has(name)) return;
    const color = colorFor(name, taken, PALETTE.length);
    colors.set(name, color);
    taken.add(color);
  };
  for (const names of [[...inDocument].sort(), [...others].sort()]) {
    for (const name of names)
      if (!taken.has(PALETTE[hash(name) % PALETTE.length] ?? "")) give(name);
    names.forEach(give);
  }
  return colors;
}
