import type { ComponentChildren } from "preact";

export interface Cell {
  content: ComponentChildren;
  /** Undefined for a gap. */
  fill: string | undefined;
  title: string;
  bold?: boolean;
}

/** What a grid draws. Cells are drawn again only for a new object, so keep it with `useMemo`. */
export interface Cells {
  /** What the columns are. */
  across: "token" | "head";
  count: number;
  /** The layers to show, given how many have room. Any more are reached by scrolling. */
  layersFor(fitting: number): number[];
  /** For layers that are not known by their numbers. */
  layerName?(layer: number): string;
  heading(column: number): ComponentChildren;
  /** The next token, in a row under the last layer. Both then stay in view. */
  footing?(column: number): ComponentChildren;
  /** The cells of one column, by layer. Undefined until they have arrived. */
  columnAt(column: number): ((layer: number) => Cell) | undefined;
  /** The least room for a cell, in pixels. */
  least: { width: number; height: number };
}
