import { expect, test } from "vitest";
import { clipped, layOut, neighbour } from "../../src/graph/layout";
import type { GraphNode } from "../../src/state/protocol";
import { at } from "../../src/state/ranges";

function graphOf(features: number, tokens: number): GraphNode[] {
  const made = (count: number, kind: GraphNode["kind"], place: (index: number) => number[]) =>
    Array.from({ length: count }, (_, index) => {
      const [layer = 0, position = 0] = place(index);
      const label = "name ".repeat(1 + (index % 7));
      return {
        kind,
        layer,
        position,
        label,
        id: "1",
        value: 0.1,
        influence: index,
        imported: null,
      };
    });
  return [
    ...made(features, "feature", (index) => [index % 13, (index * index) % tokens]),
    ...made(tokens, "token", (index) => [-1, index]),
    ...made(10, "logit", () => [13, tokens - 1]),
  ].map((node, row) => ({ ...node, row }));
}

test.each([
  [0, 1, 300],
  [60, 5, 1000],
  [900, 60, 400],
])("%i features on %i tokens in %i pixels stay apart and within reach", (count, tokens, width) => {
  const nodes = graphOf(count, tokens);
  const layout = layOut(nodes, { width, height: 300 }, (name) => name);
  const { spots, columns } = layout;
  const reached = new Set([0]);
  for (const index of reached) {
    const [spot, node] = [at(spots, index), at(nodes, index)];
    const steps = [1, -1].flatMap((way) => [
      neighbour(spots, index, [way, 0]),
      neighbour(spots, index, [0, way]),
    ]);
    for (const next of steps) reached.add(next);
    if (steps[0] !== index)
      expect(at(spots, at(steps, 0)).x).toBeGreaterThan(spot.x + spot.width - 0.01);
    const room = node.kind === "logit" ? { left: 0, ...layout } : at(columns, node.position);
    expect(spot.x).toBeGreaterThan(room.left);
    expect(spot.x + spot.width - 6).toBeLessThan(room.left + room.width);
  }
  expect(reached.size).toBe(nodes.length);
});

test("a name is cut between characters, and wide ones count twice", () => {
  expect([clipped("abcdef", 6), clipped("abcdefg", 6), clipped("漢字😀漢字", 6)]).toEqual([
    "abcdef",
    "abcde…",
    "漢字…",
  ]);
});
