/** A chart as an SVG file for a paper or a slide: on white whatever the theme, with no style sheet. */

const COPIED = [
  ...["fill", "stroke", "opacity", "font-size", "text-anchor"],
  ...["width", "linecap", "linejoin", "dasharray"].map((part) => `stroke-${part}`),
];
const TITLE_HEIGHT = 28;
const LINE_HEIGHT = 18;
const CHAR_WIDTH = 7;
const INK = "#333";
const RULE = "#ddd";

function append(parent: Element, name: string, attributes: Record<string, unknown>): Element {
  const element = parent.ownerDocument.createElementNS(parent.namespaceURI, name);
  for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, String(value));
  return parent.appendChild(element);
}

function figureOf(figure: Element, drawn: SVGSVGElement, notes: string[]): string {
  const copy = drawn.cloneNode(true) as SVGSVGElement;
  const shapes = copy.querySelectorAll("path, text");
  drawn.querySelectorAll("path, text").forEach((original, index) => {
    const [shape, style] = [shapes.item(index), getComputedStyle(original)];
    for (const name of COPIED) shape.setAttribute(name, style.getPropertyValue(name));
    if (shape.tagName === "text") shape.setAttribute("fill", INK);
    else if (!shape.closest("[data-series]")) shape.setAttribute("stroke", RULE);
  });
  copy.querySelector(".inif-marker")?.remove();

  let { width, height } = drawn.getBoundingClientRect();
  const write = (text: string, fill: string, x: number, y: number, size = 12) => {
    append(copy, "text", { x, y, fill, "font-size": size }).textContent = text;
    width = Math.max(width, x + CHAR_WIDTH * text.length);
  };
  const writeBelow = (text: string, fill: string) => {
    height += LINE_HEIGHT;
    write(text, fill, 8, height - 6);
  };
  // On the page the labels are HTML, beside the drawing or above it.
  for (const label of figure.querySelectorAll<HTMLElement>(".inif-label")) {
    const fill = label.style.getPropertyValue("--inif-color");
    const text = `● ${Array.from(label.children, (part) => part.textContent).join(" ")}`;
    if (label.closest(".inif-key")) writeBelow(text, fill);
    else write(text, fill, label.offsetLeft + 6, label.offsetTop + 13);
  }
  for (const note of notes) writeBelow(note, INK);
  write(drawn.getAttribute("aria-label") ?? "", INK, 8, -10, 13);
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

/** Downloads the chart inside `holder`, if one is drawn, with the notes as its caption. */
export function saveFigure(holder: Element | null, name: string, notes: string[]): void {
  const figure = holder?.querySelector(".inif-figure");
  const drawn = figure?.querySelector<SVGSVGElement>(".inif-chart > svg");
  if (!figure || !drawn) return;
  const link = drawn.ownerDocument.createElement("a");
  link.href = `data:image/svg+xml,${encodeURIComponent(figureOf(figure, drawn, notes))}`;
  link.download = name;
  link.click();
}
