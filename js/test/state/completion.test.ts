import { expect, test } from "vitest";
import { completeName, completeWhere } from "../../src/state/completion";

const catalog = {
  tags: [],
  annotations: ["user", 'say "x"'],
  extras: ["logprob", "odd key", "tuned"].map((key) => ({ key, scalar: key !== "tuned" })),
  scorers: ["exact"],
};

test.each([
  ["not lo| < 1", ["not logprob < 1"]],
  ["ta|", ["tagged("]],
  ['tagged("sa|', ['tagged("say \\"x\\"")']],
  ["tag.share(us|", ['tag.share("user")']],
  ["extra(o|) > 1", ['extra("odd key") > 1', 'extra("logprob") > 1']],
  ['token == "lo|', []],
  ["token.lo|", ["token.lower("]],
  ["prev(token).lo|", []],
  ["logprob < |", []],
  ["tuned.fi|", ["tuned.first_layer("]],
  ["logprob.fi|", []],
  ["lens.rank(3, t|)", ["lens.rank(3, target)"]],
])("%j completes to %j", (typed, texts) => {
  const suggestions = completeWhere(
    typed.replace("|", ""),
    typed.indexOf("|"),
    ["tagged(", "token.lower(", "lens.first_layer("],
    catalog,
  );
  expect(suggestions.map(({ text }) => text)).toEqual(texts);
});

test("names that begin with the text come first", () => {
  expect(completeName(["replan", "Plan", "other"], "pl").map(({ text }) => text)).toEqual([
    "Plan",
    "replan",
  ]);
});
