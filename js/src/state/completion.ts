import type { Catalog } from "./protocol";

export interface Suggestion {
  label: string;
  /** The whole text of the box once this is accepted, and where the caret goes. */
  text: string;
  caret: number;
}

const MAX_SUGGESTIONS = 8;

/** Names that begin with what was typed, then names that contain it. */
function ranked(names: readonly string[], typed: string): string[] {
  const needle = typed.toLowerCase();
  const place = (name: string) => name.toLowerCase().indexOf(needle);
  return [...new Set(names)]
    .filter((name) => name !== typed && place(name) >= 0)
    .sort((a, b) => Math.sign(place(a)) - Math.sign(place(b)))
    .slice(0, MAX_SUGGESTIONS);
}

export const completeName = (names: readonly string[], typed: string): Suggestion[] =>
  ranked(names, typed).map((name) => ({ label: name, text: name, caret: name.length }));

const IN_TRACKED_VALUE = /\.(prob|logprob|rank|correct|first_layer|logit_diff)\([^()]*$/;

/** A lens may have any name, so after the dot of a nested extra come the values of a lens. */
function lensValues(typed: string, builtIn: readonly string[], catalog: Catalog): string[] {
  const holder = catalog.extras.find((it) => !it.scalar && typed.startsWith(`${it.key}.`));
  const values = builtIn.filter((name) => name.startsWith("lens."));
  return holder ? values.map((name) => holder.key + name.slice("lens".length)) : [];
}

/** Completes the name or the quoted argument before the caret. Function names end in "(". */
export function completeWhere(
  text: string,
  caret: number,
  builtIn: readonly string[],
  catalog: Catalog,
): Suggestion[] {
  const before = text.slice(0, caret);
  const replacing = (typed: string, label: string, inserted: string): Suggestion => {
    const head = before.slice(0, caret - typed.length) + inserted;
    return { label, text: head + text.slice(caret), caret: head.length };
  };
  const keys = catalog.extras.map((extra) => extra.key);
  const call = /\b(tagged|tag\.(?:any|count|share)|extra|has|score)\((["']?([^"')]*))$/.exec(
    before,
  );
  if (call) {
    const [, name, typed = "", prefix = ""] = call;
    const names =
      name === "score" ? catalog.scorers : name?.startsWith("tag") ? catalog.annotations : keys;
    const close = text.slice(caret).includes(")") ? "" : ")";
    return ranked(names, prefix).map((it) => replacing(typed, it, JSON.stringify(it) + close));
  }
  const insideString = /["']/.test(before.replace(/"(\\.|[^"\\])*"|'(\\.|[^'\\])*'/g, ""));
  const typed = /(?<![\w.])[A-Za-z_][\w.]*$/.exec(before)?.[0] ?? "";
  if (insideString || (typed === "" && text !== "")) return [];
  const bare = keys.filter((key) => /^[A-Za-z_]\w*$/.test(key));
  const names = IN_TRACKED_VALUE.test(before)
    ? ["target"]
    : [...bare, ...builtIn, ...lensValues(typed, builtIn, catalog)];
  const starting = names.filter((name) => name.startsWith(typed));
  return ranked(starting, typed).map((name) => replacing(typed, name, name));
}
