import { Fragment } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { Button } from "../panels/Button";
import { useSize } from "../panels/size";
import type { ExplorerState } from "../state/explorer";
import type { Tokens } from "../state/protocol";
import { at, clamp } from "../state/ranges";
import { formatCount, plural } from "../state/text";
import { oneLine } from "../tokens/glyphs";
import { Codebook } from "./Codebook";
import { contextOf } from "./context";
import { UnitRow } from "./UnitRow";

interface Props {
  state: ExplorerState;
  tokens: Tokens;
}

/** Three blocks are drawn around the current row, so that a key costs the same in any sample. */
const BLOCK = 40;

function Between({
  state: { session },
  tokens,
  start,
  end,
}: Props & { start: number; end: number }) {
  const blocks = contextOf(tokens, session.messages.value, session.template.value, [start, end]);
  return (
    <>
      {blocks.map(({ role, part, text }, index) => (
        <div key={index} class="inif-context">
          <span>
            <b>{oneLine(role)}</b> <bdi>{oneLine(part)}</bdi>
          </span>
          {text && <p dir="auto">{text}</p>}
        </div>
      ))}
    </>
  );
}

function Ending({ state }: { state: ExplorerState }) {
  const { labelling, session } = state;
  const [labelled, count] = labelling.progress.tally.value;
  const isFinished = labelling.progress.isFinished.value;
  const { unit = "sentence", within } = session.review.value ?? {};
  const summary =
    count === 0
      ? `This sample has no ${unit}s${within ? ` in ${oneLine(within)}` : ""}.`
      : `${formatCount(labelled)} of ${plural(count, unit)} labelled.`;
  return (
    <div class="inif-unit inif-ending" aria-current={labelling.row.value >= count}>
      <span>
        {summary} {isFinished && <b class="inif-passed">Done.</b>}
      </span>
      {session.editable.value && (
        <button
          type="button"
          class={`inif-button ${labelled === count && !isFinished ? "inif-primary" : ""}`}
          onClick={() => {
            state.focus("tokens");
            if (session.switching.value) return;
            if (isFinished) labelling.setFinished(false);
            else labelling.finish();
          }}
        >
          {isFinished ? "Reopen" : "Finish and go on"} <kbd>{isFinished ? "Shift D" : "d"}</kbd>
        </button>
      )}
    </div>
  );
}

function Rows({ state, tokens }: Props) {
  const { labelling } = state;
  const units = labelling.progress.units.value;
  const [row, count] = [labelling.row.value, labelling.count.value];
  const first = clamp((Math.floor(row / BLOCK) - 1) * BLOCK, 0, Math.max(0, count - 3 * BLOCK));
  const end = Math.min(count, first + 3 * BLOCK);
  const gap = (index: number) => ({
    start: index > 0 ? at(units, 2 * index - 1) : 0,
    end: index < count ? at(units, 2 * index) : tokens.length,
  });
  const jump = (to: number, text: string) => (
    <p class="inif-more-rows">
      <Button
        onClick={() => {
          state.focus("tokens");
          labelling.moveTo(to);
        }}
      >
        {text}
      </Button>
    </p>
  );
  return (
    <>
      {first > 0 && jump(first - 1, `${formatCount(first)} earlier`)}
      {Array.from({ length: end - first }, (_, offset) => first + offset).map((index) => (
        <Fragment key={index}>
          <Between {...{ state, tokens, ...gap(index) }} />
          <UnitRow {...{ state, tokens, index }} isCurrent={index === row} />
        </Fragment>
      ))}
      {end < count ? (
        jump(end, `${formatCount(count - end)} more`)
      ) : (
        <>
          <Between {...{ state, tokens, ...gap(count) }} />
          <Ending state={state} />
        </>
      )}
    </>
  );
}

/** Scrolls as little as it takes to show the current row, some of what led to it, and what is next. */
function reveal(scroller: HTMLElement): void {
  const row = scroller.querySelector<HTMLElement>('[aria-current="true"]');
  if (!row) return;
  const spare = Math.max(0, scroller.clientHeight - row.offsetHeight);
  const highest = row.offsetTop - spare * 0.2;
  scroller.scrollTop = clamp(scroller.scrollTop, row.offsetTop - spare * 0.65, highest);
}

export function ReviewView({ state }: { state: ExplorerState }) {
  const { session, labelling } = state;
  const { ref: scroller, width, height } = useSize();
  const tokens = session.tokens.value;
  const switching = session.switching.value;
  const byMouse = useRef(false);

  useLayoutEffect(
    () => state.offerFocus("tokens", () => scroller.current?.focus({ preventScroll: true })),
    [state],
  );

  useLayoutEffect(() => {
    if (scroller.current) scroller.current.scrollTop = 0;
  }, [tokens?.stamp]);

  useLayoutEffect(() => {
    if (scroller.current && !switching && !byMouse.current) reveal(scroller.current);
    byMouse.current = false;
  }, [labelling.row.value, tokens, switching, session.isBlind.value, width, height]);

  return (
    <>
      <div class="inif-text" aria-busy={switching}>
        <div
          ref={scroller}
          class="inif-scroller inif-units"
          role="application"
          aria-label="Review. A number key labels the current row, and the question mark lists all keys."
          // biome-ignore lint/a11y/noNoninteractiveTabindex: it has its own keyboard interaction.
          tabIndex={0}
          style={{
            "--inif-letters": Math.max(...session.codebook.value.map((it) => it.name.length)),
          }}
          onMouseDown={({ target }) => {
            // The text holds still under the pointer, unless other rows are about to be drawn.
            const isShort = labelling.count.value <= 3 * BLOCK;
            byMouse.current =
              isShort && (target as Element).closest('[data-unit][aria-current="false"]') !== null;
          }}
        >
          {tokens ? (
            <Rows key={tokens.stamp} {...{ state, tokens }} />
          ) : (
            <p class="inif-empty">This document has no samples.</p>
          )}
        </div>
      </div>
      <Codebook state={state} />
    </>
  );
}
