import type { RefObject } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";
import { at, fuse, type Pair } from "../state/ranges";
import { LANE_HEIGHT, TEXT_HEIGHT } from "./geometry";
import { oneLine } from "./glyphs";
import { labelWidth, MAX_LABEL_WIDTH, type Underline } from "./lanes";
import type { Layout, Row } from "./layout";

interface Props {
  underlines: Underline[];
  row: Row;
  layout: Layout;
  line: RefObject<HTMLElement>;
}

const SLACK = 2;

/**
 * Where the browser put each token of a line, its widest box first. Where the direction changes,
 * a word's leading space is put apart from it, with other words in between.
 */
function measure(line: HTMLElement): Pair[][] {
  const frame = (line.offsetParent ?? line).getBoundingClientRect();
  const zoom = line.getBoundingClientRect().width / line.offsetWidth || 1;
  return Array.from(line.querySelectorAll("[data-pos]"), (token) =>
    [...token.getClientRects()]
      .sort((a, b) => b.width - a.width)
      .map(({ left, right }): Pair => [(left - frame.left) / zoom, (right - frame.left) / zoom]),
  );
}

/** Joins boxes that touch, give or take rounding. A space that is left on its own gets no line. */
function join(tokens: Pair[][]): Pair[] {
  const boxes = tokens.flat().map(([left, right]): Pair => [left, right + SLACK]);
  return fuse(boxes.sort((a, b) => a[0] - b[0])).filter(([left, right]) =>
    tokens.some(([widest]) => widest && left <= widest[0] && widest[0] < right),
  );
}

export function Underlines({ underlines, row, layout, line }: Props) {
  const { typeset } = layout;
  const edges = typeset.edgesOf(row);
  const computed = edges.slice(1).map((right, index): Pair[] => [[at(edges, index), right]]);
  const shaped = computed.some((_, index) => typeset.glyphAt(row.start + index).shaped);
  const [measured, setMeasured] = useState<{ row: Row; boxes: Pair[][] } | null>(null);

  useLayoutEffect(() => {
    // The line's ref is set after this effect on the first draw, but before the microtask.
    if (!shaped && !row.rtl) return;
    queueMicrotask(() => line.current && setMeasured({ row, boxes: measure(line.current) }));
  }, [row, shaped, line]);

  const boxes = measured?.row === row ? measured.boxes : computed;
  return (
    <>
      {underlines.flatMap(({ mark, range, part, lane, labelled }) =>
        join(boxes.slice(part[0] - row.start, part[1] - row.start)).map(([left, right], index) => {
          const width = Math.max(3, Math.min(right - SLACK, layout.width) - left - 1);
          const name = oneLine(mark.name);
          return (
            <span
              key={`${lane}:${part[0]}:${index}`}
              class={`inif-underline inif-underline-${mark.kind}`}
              data-range={String(range)}
              title={`${name} [${range[0]}, ${range[1]})${mark.detail ? ` ${oneLine(mark.detail)}` : ""}`}
              data-status={mark.status ?? "labelled"}
              style={{
                left,
                width,
                top: TEXT_HEIGHT - 2 + lane * LANE_HEIGHT,
                "--inif-color": mark.color,
              }}
            >
              {labelled && index === 0 && (
                <bdi
                  style={{
                    maxWidth: MAX_LABEL_WIDTH,
                    marginLeft: Math.min(0, layout.width + 12 - left - labelWidth(mark)),
                  }}
                >
                  <b>{name}</b>
                  {mark.detail && <small> {oneLine(mark.detail)}</small>}
                </bdi>
              )}
            </span>
          );
        }),
      )}
    </>
  );
}
