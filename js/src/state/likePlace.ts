import type { Tokens } from "./protocol";
import { textAt } from "./text";

/** How many tokens on each side are compared, and how far a place may have shifted. */
const CONTEXT = 4;
const REACH = 64;

/** The position in `to` whose surroundings are most like those of one in `from`. Null if none are. */
export function likePlace(from: Tokens, position: number, to: Tokens): number | null {
  const likeness = (place: number) => {
    let sum = 0;
    for (let away = -CONTEXT; away <= CONTEXT; away++) {
      const text = textAt(from, position + away);
      if (text !== "" && text === textAt(to, place + away)) sum += 1 / (1 + Math.abs(away));
    }
    return sum;
  };
  // The token itself is enough, or both of its neighbours, or a run on one side.
  let best = { place: null as number | null, likeness: 0.8 };
  for (let shift = 0; shift <= REACH; shift++) {
    for (const origin of [position, position + to.length - from.length]) {
      for (const place of [origin + shift, origin - shift]) {
        const own = place >= 0 && place < to.codes.length ? likeness(place) : 0;
        if (own > best.likeness) best = { place, likeness: own };
      }
    }
  }
  return best.place;
}
