import { useLayoutEffect, useRef } from "preact/hooks";
import type { ExplorerState } from "../state/explorer";
import type { Sheet } from "../state/figures";

/** Lists a figure under "Save figure" for as long as the caller is on the page, unless its name is null. */
export function useFigure({ figures }: ExplorerState, name: string | null, sheet: () => Sheet) {
  const latest = useRef(sheet);
  latest.current = sheet;
  useLayoutEffect(() => {
    if (name === null) return;
    const figure = { name, sheet: () => latest.current() };
    figures.value = [...figures.value, figure];
    return () => {
      figures.value = figures.value.filter((it) => it !== figure);
    };
  }, [figures, name]);
}
