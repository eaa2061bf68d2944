/**
 * Row heights, and the map between the scrollbar and rows. A place is a fractional row number.
 *
 * A short sample scrolls pixel for pixel. In a long one every row gets an equal share of the
 * scrollbar, so that only the rows on screen need their lanes worked out, and the scrolled element
 * stays below the height at which browsers give up.
 */
import { at, bisect, clamp } from "../state/ranges";
import { type Stretch, type Underline, underlinesOf } from "./lanes";
import type { Layout } from "./layout";

export const TEXT_HEIGHT = 26;
export const LANE_HEIGHT = 16;
export const MAX_SCROLL_HEIGHT = 4_000_000;
const HEADING_HEIGHT = { message: 30, fold: 24 };
const GAP_HEIGHT = 10;
const TOP_MARGIN = 12;
/** Room for the selection bar under the last row. */
const BOTTOM_MARGIN = 56;
const MAX_EXACT_ROWS = 400;
const MAX_CACHED_ROWS = 2000;

export class Geometry {
  /** The furthest that the top of the view can go. */
  readonly lastTop: number;
  private readonly underlines = new Map<number, Underline[]>();
  private readonly tops: number[] | null = null;
  private readonly share: number;

  constructor(
    readonly layout: Layout,
    private readonly annotations: readonly Stretch[],
    readonly height: number,
  ) {
    const count = layout.rows.length;
    this.share = Math.min(TEXT_HEIGHT + LANE_HEIGHT / 2, MAX_SCROLL_HEIGHT / count);
    if (count <= MAX_EXACT_ROWS) {
      this.tops = [0];
      for (let row = 0; row < count; row++) this.tops.push(at(this.tops, row) + this.heightOf(row));
    }
    this.lastTop = this.placeAbove(count, Math.max(1, height - BOTTOM_MARGIN));
  }

  get scrollHeight(): number {
    return Math.ceil(this.offsetOf(this.lastTop)) + this.height;
  }

  underlinesOf(index: number): Underline[] {
    let found = this.underlines.get(index);
    if (!found) {
      const row = at(this.layout.rows, index);
      const drawn = row.kind === "text" && this.annotations.length > 0;
      found = drawn
        ? underlinesOf(this.annotations, row.start, this.layout.typeset.edgesOf(row))
        : [];
      if (this.underlines.size > MAX_CACHED_ROWS) this.underlines.clear();
      this.underlines.set(index, found);
    }
    return found;
  }

  /** Space above a row's content. A message's heading brings its own. */
  marginOf(index: number): number {
    return index === 0 && this.layout.rows[0]?.kind === "text" ? TOP_MARGIN : 0;
  }

  heightOf(index: number): number {
    const row = this.layout.rows[index];
    if (!row) return 0;
    if (row.kind !== "text") return HEADING_HEIGHT[row.kind];
    const lanes = this.underlinesOf(index).reduce((most, { lane }) => Math.max(most, lane + 1), 0);
    return this.marginOf(index) + TEXT_HEIGHT + lanes * LANE_HEIGHT + (row.gap ? GAP_HEIGHT : 0);
  }

  offsetOf(place: number): number {
    if (!this.tops) return place * this.share;
    const row = Math.floor(place);
    return at(this.tops, row) + (place - row) * this.heightOf(row);
  }

  placeAt(offset: number): number {
    const { tops } = this;
    if (!tops) return clamp(offset / this.share, 0, this.lastTop);
    const row = bisect(tops.length - 1, (index) => at(tops, index + 1) > offset);
    return clamp(row + (offset - at(tops, row)) / (this.heightOf(row) || 1), 0, this.lastTop);
  }

  /** The place that lies `pixels` above the top of a row. */
  placeAbove(index: number, pixels: number): number {
    let left = pixels;
    for (let row = index - 1; row >= 0; row--) {
      const height = this.heightOf(row);
      if (height >= left) return row + 1 - left / height;
      left -= height;
    }
    return 0;
  }

  /** The rows to draw with `top` at the top, and how far the first of them starts above the view. */
  windowAt(top: number): { first: number; end: number; shift: number } {
    const spare = this.tops ? 2 : 1;
    const count = this.layout.rows.length;
    const row = Math.floor(top);
    const first = Math.max(0, row - spare);
    let shift = (top - row) * this.heightOf(row);
    let end = row;
    for (let y = -shift; end < count && y < this.height; end++) y += this.heightOf(end);
    for (let above = first; above < row; above++) shift += this.heightOf(above);
    return { first, end: Math.min(count, end + spare), shift };
  }
}
