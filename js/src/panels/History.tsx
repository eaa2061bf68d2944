import { useLayoutEffect, useRef } from "preact/hooks";
import type { ExplorerState } from "../state/explorer";
import { plural } from "../state/text";
import { oneLine } from "../tokens/glyphs";
import { copyText } from "./clipboard";

export function HistoryActions({ state: { session, host } }: { state: ExplorerState }) {
  const copy = async (button: HTMLElement) => {
    try {
      await copyText(await host.ask({ kind: "script" }), button);
      session.inform("Copied the edits as Python.");
    } catch (error) {
      session.report(error);
    }
  };
  if (session.history.value.done.length === 0) return null;
  return (
    <button type="button" class="inif-button" onClick={(event) => void copy(event.currentTarget)}>
      Copy as Python
    </button>
  );
}

export function History({ state: { session } }: { state: ExplorerState }) {
  const { skipped, done, undone } = session.history.value;
  const list = useRef<HTMLOListElement>(null);

  useLayoutEffect(() => {
    const latest = list.current?.children[done.length - 1] as HTMLElement | undefined;
    if (list.current && latest)
      list.current.scrollTop = latest.offsetTop - list.current.clientHeight / 2;
  }, [done]);

  if (done.length + undone.length === 0) {
    return <p class="inif-empty">Edits are listed here, and can be copied as Python.</p>;
  }
  return (
    <>
      {skipped > 0 && <p class="inif-summary">After {plural(skipped, "earlier edit")}</p>}
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it. */}
      <ol ref={list} class="inif-history" aria-label="Edits" start={skipped + 1} tabIndex={0}>
        {[...done, ...undone].map(({ text }, index) => (
          <li key={skipped + index} data-undone={index >= done.length}>
            <bdi>{oneLine(text)}</bdi>
            {index >= done.length && <small>undone</small>}
          </li>
        ))}
      </ol>
    </>
  );
}
