import type { Metrics } from "./typeset";

export const PROBE = "0".repeat(100);

/** Of the font of an element that shows `PROBE`. */
export function metricsOf(probe: HTMLElement): Metrics {
  const cell = probe.offsetWidth / PROBE.length;
  let context: CanvasRenderingContext2D | null = null;
  const measure = (text: string) => {
    // Setting up a canvas takes milliseconds, and text that is all ASCII needs none.
    if (!context) {
      const { fontSize, fontFamily } = getComputedStyle(probe);
      context = probe.ownerDocument.createElement("canvas").getContext("2d");
      if (context) context.font = `${fontSize} ${fontFamily}`;
    }
    return context?.measureText(text).width ?? text.length * cell;
  };
  return { cell, measure };
}
