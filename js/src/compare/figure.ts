/** A chart as an SVG file for a paper or a slide: on white whatever the theme, with no style sheet. */

const COPIED = [
  ...["fill", "stroke", "opacity", "font-size", "text-anchor"],
  ...["width", "linecap", "linejoin", "dasharray"].map((part) => `stroke-${part}`),
];
const TITLE_HEIGHT = 28;
const INK = "#333";
const RULE = "#ddd";

function append(parent: Element, name: string, attributes: Record<string, unknown>): Element {
  const element = parent.ownerDocument.createElementNS(parent.namespaceURI, name);
  for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, String(value));
  return parent.appendChild(element);
}

function figureOf(chart: Element, drawn: SVGSVGElement): string {
  const copy = drawn.cloneNode(true) as SVGSVGElement;
  const shapes = copy.querySelectorAll("path, text");
  drawn.querySelectorAll("path, text").forEach((original, index) => {
    const [shape, style] = [shapes.item(index), getComputedStyle(original)];
    for (const name of COPIED) shape.setAttribute(name, style.getPropertyValue(name));
    if (shape.tagName === "text") shape.setAttribute("fill", INK);
    else if (!shape.closest("[data-series]")) shape.setAttribute("stroke", RULE);
  });
  copy.querySelector(".inif-marker")?.remove();

  // The labels are HTML beside the drawing, and may be cut short there.
  let { width, height } = drawn.getBoundingClientRect();
  for (const label of chart.querySelectorAll<HTMLElement>(".inif-label")) {
    const [x, y] = [label.offsetLeft + 6, label.offsetTop + 13];
    const fill = label.style.getPropertyValue("--inif-color");
    const text = `● ${Array.from(label.children, (part) => part.textContent).join(" ")}`;
    append(copy, "text", { x, y, fill, "font-size": 12 }).textContent = text;
    width = Math.max(width, x + 7 * text.length);
  }
  const title = { x: 8, y: -10, fill: INK, "font-size": 13 };
  append(copy, "text", title).textContent = drawn.getAttribute("aria-label");
  height += TITLE_HEIGHT;
  copy.prepend(append(copy, "rect", { y: -TITLE_HEIGHT, width, height, fill: "#fff" }));
  const viewBox = `0 ${-TITLE_HEIGHT} ${width} ${height}`;
  for (const [name, value] of Object.entries({
    width,
    height,
    viewBox,
    "font-family": "sans-serif",
  }))
    copy.setAttribute(name, String(value));
  return new XMLSerializer().serializeToString(copy);
}

/** Downloads the chart inside `holder`, if one is drawn. */
export function saveFigure(holder: Element | null, name: string): void {
  const drawn = holder?.querySelector<SVGSVGElement>(".inif-chart > svg");
  if (!drawn?.parentElement) return;
  const link = drawn.ownerDocument.createElement("a");
  link.href = `data:image/svg+xml,${encodeURIComponent(figureOf(drawn.parentElement, drawn))}`;
  link.download = name;
  link.click();
}
