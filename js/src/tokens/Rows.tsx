import type { JSX } from "preact";
import { useMemo, useRef } from "preact/hooks";
import type { ExplorerState } from "../state/explorer";
import { fillOf } from "../state/heat";
import { at, type Ranges, touching } from "../state/ranges";
import { sameItems, stable } from "../state/stable";
import { continuesCharacter, plural } from "../state/text";
import type { Geometry } from "./geometry";
import { EMPTY, oneLine } from "./glyphs";
import type { Row } from "./layout";
import { drawPieces } from "./TokenText";
import type { Typeset } from "./typeset";
import { Underlines } from "./Underlines";
import type { Viewport } from "./viewport";

interface Props {
  state: ExplorerState;
  viewport: Viewport;
  geometry: Geometry;
  index: number;
}

const ROLES = new Set(["system", "user", "assistant", "tool"]);

function rowClass({ kind, message, fold }: Row): string {
  const role = message ? ` inif-role-${ROLES.has(message.label) ? message.label : "other"}` : "";
  return `inif-row inif-row-${kind}${role}${fold && kind === "text" ? " inif-in-fold" : ""}`;
}

function classesOf(row: Row, states: [string, Ranges][]): string[] {
  const classes: string[] = Array(row.end - row.start).fill("inif-token");
  for (const [name, ranges] of states) {
    for (const [start, end] of touching(ranges, row.start, row.end)) {
      for (
        let position = Math.max(start, row.start);
        position < Math.min(end, row.end);
        position++
      ) {
        classes[position - row.start] += ` inif-${name}`;
      }
    }
  }
  return classes;
}

function statesOf({ session, selection, hitList, graph }: ExplorerState): [string, Ranges][] {
  const cursor = selection.cursor.value;
  const lit = graph.lit.value;
  return [
    ["template", session.annotations.value.template],
    ["padding", session.annotations.value.padding ?? []],
    ["shared", session.annotations.value.shared],
    ["hit", hitList.shown.value.ticked],
    ["unticked", hitList.shown.value.unticked],
    ["unconfirmed", session.unconfirmed.value],
    ["selected", selection.ranges.value],
    ["cursor", cursor === null ? [] : [cursor, cursor + 1]],
    ["lit", lit === null ? [] : [lit, lit + 1]],
  ];
}

/** Apart from its row, so that a change of tags does not redraw every token in view. */
function Tokens({ state, typeset, row }: { state: ExplorerState; typeset: Typeset; row: Row }) {
  const heat = state.stored.heat.value;
  // A selection or a search elsewhere leaves these as they are, and then the row is not redrawn.
  const classes = useMemo(
    () => stable(() => classesOf(row, statesOf(state)), sameItems),
    [row, state],
  ).value;

  const tokens = classes.map((states, offset): JSX.Element => {
    const position = row.start + offset;
    const glyph = typeset.glyphAt(position);
    const fill = heat ? fillOf(heat, heat.values[position] ?? Number.NaN) : undefined;
    const piece = continuesCharacter(typeset.tokens, position);
    const pieces = glyph.pieces.length > 0 || piece ? glyph.pieces : [EMPTY];
    const bare = typeof pieces[0] === "string" && glyph.shaped && /^\p{M}+$/u.test(pieces[0]);
    const kind = piece || bare ? " inif-piece" : glyph.special ? " inif-special" : "";
    return (
      <span
        key={position}
        data-pos={position}
        class={states + kind}
        style={fill ? `background-color:${fill}` : undefined}
      >
        {drawPieces(pieces)}
      </span>
    );
  });

  return <>{tokens}</>;
}

export function TextRow({ state, geometry, index }: Props) {
  const line = useRef<HTMLDivElement>(null);
  const { layout } = geometry;
  const row = at(layout.rows, index);
  const underlines = geometry.underlinesOf(index);
  return (
    <div
      class={rowClass(row)}
      style={{ height: geometry.heightOf(index), paddingTop: geometry.marginOf(index) }}
    >
      <div class="inif-lanes">
        <div
          ref={line}
          class="inif-line"
          dir={row.rtl ? "rtl" : "ltr"}
          style={{ paddingInlineStart: row.indent }}
        >
          <Tokens state={state} typeset={layout.typeset} row={row} />
        </div>
        {underlines.length > 0 && <Underlines {...{ underlines, row, layout, line }} />}
      </div>
    </div>
  );
}

export function HeadingRow({ state, viewport, geometry, index }: Props) {
  const row = at(geometry.layout.rows, index);
  const { message, fold } = row;
  const closed = row.end > row.start;
  const hits = touching(state.hitList.here.value, row.start, row.end).length;
  return (
    <div class={rowClass(row)} style={{ height: geometry.heightOf(index) }}>
      {fold ? (
        <button
          type="button"
          class="inif-fold"
          aria-expanded={!closed}
          onClick={() => {
            viewport.toggleFold(fold.start);
            state.focus("tokens");
          }}
        >
          <bdi>{oneLine(fold.label)}</bdi>
          {closed && <small>{plural(row.end - row.start, "token")}</small>}
          {closed && hits > 0 && <small>{plural(hits, "match", "matches")}</small>}
        </button>
      ) : (
        <span class="inif-role">
          <bdi>{oneLine(message?.label ?? "")}</bdi>
          {message?.note && <small dir="auto">{oneLine(message.note)}</small>}
          {message?.generated && <small>generated</small>}
          {message?.failure && (
            <small class="inif-danger" title={message.failure}>
              failed
            </small>
          )}
          {message?.dropped && (
            <button
              type="button"
              onClick={() => {
                const { sample } = geometry.layout.typeset.tokens;
                state.dialog.value = { kind: "dropped", sample, text: message.text ?? 0 };
              }}
            >
              left out by the template: {oneLine(message.dropped)}
            </button>
          )}
        </span>
      )}
    </div>
  );
}
