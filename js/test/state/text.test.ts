import { expect, test } from "vitest";
import { likePlace } from "../../src/state/likePlace";
import type { Tokens } from "../../src/state/protocol";

/** Bars part the tokens. */
function tokensOf(text: string): Tokens {
  const strings = text.split("|");
  const codes = Int32Array.from(strings.keys());
  return { sample: 0, stamp: 0, length: codes.length, codes, strings, ids: codes };
}

test("a place is found again in a like sample, and not in another", () => {
  const from = tokensOf("The| E|iff|el| Tower| is| in| the| city| of| Paris");
  const like = tokensOf("The| Louvre| is| in| the| city| of| Rome|,| in| Italy");
  expect([0, 6, 9, 10].map((position) => likePlace(from, position, like))).toEqual([0, 3, 6, 7]);
  expect(likePlace(from, 6, tokensOf("one|,| two|,| three"))).toBeNull();
});
