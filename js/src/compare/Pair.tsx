import { useState } from "preact/hooks";
import { useFigure } from "../figures/useFigure";
import { LensGrid } from "../lens/LensGrid";
import { lensSheet } from "../lens/lensCells";
import { Choice } from "../panels/Choice";
import { useSize } from "../panels/size";
import { VirtualList } from "../panels/VirtualList";
import { partnerOf } from "../state/compare";
import type { ExplorerState } from "../state/explorer";
import type { LensData } from "../state/lensData";
import type { Pairing, Tokens } from "../state/protocol";
import { at, clamp } from "../state/ranges";
import { continuesCharacter, plural, textAt } from "../state/text";
import { EMPTY, glyphOf, oneLine } from "../tokens/glyphs";
import { rowTokensFor } from "../tokens/layout";
import { drawPieces } from "../tokens/TokenText";

interface Props {
  state: ExplorerState;
  tokens: Tokens;
  pairing: Pairing;
}

/** Of a character in compare.css, rounded up. */
const CHARACTER_WIDTH = 7.4;
/** Lines are this many characters or a multiple, so that resizing seldom asks Python again. */
const WIDTH_STEP = 8;

function Texts({ state, tokens, pairing: { rows, partners, other } }: Props) {
  const cursor = state.selection.cursor.value ?? -1;
  const side = (own: Tokens, which: number, row: number) => {
    const start = at(rows, 4 * row + 2 * which);
    return (
      <div dir="auto">
        {Array.from({ length: at(rows, 4 * row + 2 * which + 1) - start }, (_, offset) => {
          const position = start + offset;
          const partner = at(at(partners, which), position);
          const { pieces } = glyphOf(textAt(own, position));
          const Element = partner < 0 ? "mark" : "span";
          return (
            <Element
              key={position}
              class="inif-token"
              data-cursor={cursor >= 0 && (which ? partner : position) === cursor}
            >
              {drawPieces(
                pieces.length > 0 || continuesCharacter(own, position) ? pieces : [EMPTY],
              )}
            </Element>
          );
        })}
      </div>
    );
  };
  const holder = rows.findIndex((end, index) => index % 4 === 1 && end > cursor);
  return (
    <VirtualList
      count={rows.length / 4}
      rowHeight={22}
      current={cursor < 0 ? null : holder >> 2}
      attributes={{ class: "inif-list", role: "group", "aria-label": "Both texts", tabIndex: 0 }}
      row={(row) => (
        <div key={row} class="inif-sides inif-lines">
          {side(tokens, 0, row)}
          {side(other, 1, row)}
        </div>
      )}
    />
  );
}

function Lenses({ state, tokens, pairing: { partners, other } }: Props) {
  const { lens, compare } = state;
  const cursor = lens.position.value;
  // The right side can be moved onto tokens that the left lacks.
  const [moved, setMoved] = useState({ from: -1, to: 0, stamp: 0 });
  const partner =
    moved.from === cursor && moved.stamp === other.stamp
      ? moved.to
      : partnerOf(partners[0], cursor, other.length);
  const useSide = (
    name: string,
    id: string | undefined,
    data: LensData | null,
    own: Tokens,
    at: number,
  ) =>
    useFigure(state, data?.layers.length ? name : null, () =>
      lensSheet(state, `${id}: ${data?.name}`, data ? [["", data]] : [], [own, at, []]),
    );
  const otherId = compare.others.value.find(([key]) => key === other.sample)?.[1];
  useSide("Left lens", state.session.details.value?.id, lens.data.value, tokens, cursor);
  useSide("Right lens", otherId, compare.otherLens.value, other, partner);
  const grid = (
    data: LensData | null,
    own: Tokens,
    which: number,
    cursor: number,
    onMove: (to: number) => void,
  ) =>
    data?.layers.length ? (
      <LensGrid
        name={`Lens of the ${which ? "other" : "shown"} sample`}
        {...{ state, data, cursor, onMove }}
        tokens={own}
        partners={at(partners, which)}
      />
    ) : (
      <p class="inif-empty inif-late">This sample has no lens.</p>
    );
  return (
    <div class="inif-sides inif-lens">
      {grid(lens.data.value, tokens, 0, cursor, (to) => lens.moveTo(to))}
      {grid(compare.otherLens.value, other, 1, partner, (to) => {
        const from = partnerOf(partners[1], to, tokens.length);
        setMoved({ from, to, stamp: other.stamp });
        lens.moveTo(from);
      })}
    </div>
  );
}

/** The shown sample beside another, with the tokens that differ marked. */
export function Pair({ state }: { state: ExplorerState }) {
  const { compare, session } = state;
  const { ref, width } = useSize();
  const tokens = session.tokens.value;
  const other = compare.other.value;
  const characters =
    clamp(Math.floor((width / 2 - 36) / CHARACTER_WIDTH / WIDTH_STEP), 1, 10) * WIDTH_STEP;
  const { answer: pairing, error } =
    tokens && other !== undefined && width > 0
      ? compare.inquiry.value.get({
          kind: "pairing",
          sample: tokens.sample,
          other,
          width: characters,
          most: rowTokensFor(session.options.value.height) >> 1,
        })
      : {};
  const Body = compare.subject.value === "lens" ? Lenses : Texts;
  const differing = (which: number) =>
    pairing && (
      <span class="inif-number">
        {plural(at(pairing.partners, which).filter((partner) => partner < 0).length, "token")} only
        here
      </span>
    );
  return (
    <div ref={ref} class="inif-page">
      {other !== undefined && (
        <div class="inif-sides inif-names">
          <div>
            <bdi>{oneLine(session.details.value?.id ?? "")}</bdi>
            {differing(0)}
          </div>
          <div>
            <Choice
              label="Other sample"
              value={other}
              options={compare.others.value}
              onChange={(key) => {
                compare.chosenOther.value = key;
              }}
            />
            {differing(1)}
          </div>
        </div>
      )}
      {tokens && pairing ? (
        <Body {...{ state, tokens, pairing }} />
      ) : (
        <p class="inif-empty inif-late">
          {error ?? (other === undefined ? "The list has no other sample." : "Waiting for Python")}
        </p>
      )}
    </div>
  );
}
