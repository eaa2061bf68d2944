/** Copies what the browser has laid out into plain SVG shapes and text, which need no style sheet. */
import { oneLine } from "../tokens/glyphs";

const SVG = "http://www.w3.org/2000/svg";
const GEOMETRY = /^(d|c?[xy]|rx?|width|height|transform)$/;
const STROKE = ["width", "linecap", "linejoin", "dasharray"].map((part) => `stroke-${part}`);
const FONT = ["family", "size", "weight", "style"].map((part) => `font-${part}`);
/** How far down a line's box its letters stand, in the fonts of paper.css. */
const BASELINE = 0.8;
/** The letters of many scripts change shape with their neighbours, also across tokens. */
const JOINED = /^[^\0-\u024f][^\0-\u024f]$/u;

type Attributes = Record<string, string | number>;

/** XML has no way to write these characters. */
const legible = (text: string) => oneLine(text).replace(/[\p{Cs}\uFFFE\uFFFF]/gu, "\uFFFD");

function add(parent: Element, name: string, attributes: Attributes = {}): Element {
  const element = parent.ownerDocument.createElementNS(SVG, name);
  for (const [key, value] of Object.entries(attributes))
    element.setAttribute(key, typeof value === "number" ? `${+value.toFixed(2)}` : value);
  return parent.appendChild(element);
}

const picked = (style: CSSStyleDeclaration, names: string[]): Attributes =>
  Object.fromEntries(names.map((name) => [name, style.getPropertyValue(name)]));

/** Turns any colour into the six digits that it has on white, as drawing programs know no others. */
function flattener(page: Document): (color: string) => string {
  const context = page.createElement("canvas").getContext("2d", { willReadFrequently: true });
  return (color) => {
    if (!context || color === "none" || color === "rgba(0, 0, 0, 0)") return "none";
    for (const coat of ["#fff", color]) {
      context.fillStyle = coat;
      context.fillRect(0, 0, 1, 1);
    }
    const channels = context.getImageData(0, 0, 1, 1).data.subarray(0, 3);
    return `#${Array.from(channels, (it) => it.toString(16).padStart(2, "0")).join("")}`;
  };
}

/** The lines of a text node without the spaces around them, each with its box. */
function linesOf(node: Text): [string, DOMRect][] {
  const range = node.ownerDocument.createRange();
  const boxOf = (start: number, end: number) => {
    range.setStart(node, start);
    range.setEnd(node, end);
    return range.getBoundingClientRect();
  };
  const lines: { start: number; end: number; top: number }[] = [];
  for (const { 0: word, index: start } of node.data.matchAll(/\S+/g)) {
    const [last, end] = [lines.at(-1), start + word.length];
    const { top } = boxOf(start, end);
    if (last?.top === top) last.end = end;
    else lines.push({ start, end, top });
  }
  return lines.map(({ start, end }) => [node.data.slice(start, end), boxOf(start, end)]);
}

/** Where a dot or a bar is that the style sheet puts before an element's content. */
function markIn(box: DOMRect, mark: CSSStyleDeclaration): DOMRect {
  const size = (name: string) => Number.parseFloat(mark.getPropertyValue(name)) || 0;
  const down = mark.position === "absolute" ? size("top") : (box.height - size("height")) / 2;
  const x = box.x + size("left") + size("margin-left");
  return new DOMRect(x, box.y + down, size("width"), size("height"));
}

export function trace(paper: HTMLElement): Element {
  const { left, top, width, height } = paper.getBoundingClientRect();
  const svg = paper.ownerDocument.createElementNS(SVG, "svg");
  const size = { width: Math.ceil(width), height: Math.ceil(height) };
  for (const [key, value] of Object.entries(size)) svg.setAttribute(key, `${value}`);
  svg.setAttribute("viewBox", `0 0 ${size.width} ${size.height}`);
  svg.setAttributeNS("http://www.w3.org/XML/1998/namespace", "xml:space", "preserve");
  add(svg, "rect", { ...size, fill: "#fff" });
  const [shapes, texts] = [add(svg, "g"), add(svg, "g")];
  const flat = flattener(paper.ownerDocument);
  let last: { element: Element; box: DOMRect } | undefined;

  function write(text: string, box: DOMRect, style: CSSStyleDeclaration, centred = false): void {
    const seam = `${last?.element.textContent?.at(-1)}${text[0]}`;
    const [x, y] = [box.left - left, box.top - top + BASELINE * box.height];
    const gap = last && Math.max(box.left - last.box.right, last.box.left - box.right);
    if (last?.box.top === box.top && !centred && Number(gap) < 1 && JOINED.test(seam)) {
      last.element.append(legible(text));
      if (x < Number(last.element.getAttribute("x"))) last.element.setAttribute("x", x.toFixed(2));
      last.box = box;
      return;
    }
    const middle = centred && { x: x + box.width / 2, "text-anchor": "middle" };
    const look = { ...picked(style, FONT), fill: flat(style.color) };
    const element = add(texts, "text", { x, y, ...middle, ...look });
    element.append(legible(text));
    last = centred ? undefined : { element, box };
  }

  function copyShape(original: Element, parent: Element): void {
    const style = getComputedStyle(original);
    const { tagName } = original;
    const paint = { fill: flat(style.fill), stroke: flat(style.stroke) };
    const isBlank = tagName !== "g" && paint.fill === "none" && paint.stroke === "none";
    if (isBlank || style.display === "none") return;
    const geometry = [...original.attributes].filter(({ name }) => GEOMETRY.test(name));
    const look =
      tagName === "text"
        ? { fill: paint.fill, ...picked(style, [...FONT, "text-anchor"]) }
        : tagName !== "g" && { ...paint, ...picked(style, STROKE) };
    const copy = add(parent, tagName, {
      ...Object.fromEntries(geometry.map(({ name, value }) => [name, value])),
      ...look,
      opacity: style.opacity,
    });
    // Not every program knows other baselines.
    if (tagName === "text" && style.dominantBaseline === "central")
      copy.setAttribute("dy", "0.35em");
    if (tagName === "text") copy.append(legible(original.textContent ?? ""));
    else if (tagName === "g") for (const child of original.children) copyShape(child, copy);
  }

  function paintBox(box: DOMRect, style: CSSStyleDeclaration, isRamp = false): void {
    const [x, y] = [box.left - left, box.top - top];
    // A shadow parts a token from the next.
    const [width, height] = [box.width - Number(style.boxShadow !== "none"), box.height];
    let fill = flat(style.backgroundColor);
    if (isRamp) {
      const id = `ramp-${shapes.childElementCount}`;
      const ramp = add(shapes, "linearGradient", { id });
      [...style.backgroundImage.matchAll(/rgba?\(.*?\)/g)].forEach(([color], index, all) => {
        add(ramp, "stop", { offset: index / (all.length - 1), "stop-color": flat(color) });
      });
      fill = `url(#${id})`;
    }
    const rx = Math.min(Number.parseFloat(style.borderRadius), height / 2);
    if (fill !== "none") add(shapes, "rect", { x, y, width, height, rx, fill });
    for (const side of ["top", "right", "bottom", "left"]) {
      const part = (name: string) => style.getPropertyValue(`border-${side}-${name}`);
      const thick = Number.parseFloat(part("width"));
      const stroke = thick > 0 ? flat(part("color")) : "none";
      if (stroke === "none") continue;
      const x1 = side === "left" ? x + thick / 2 : side === "right" ? x + width - thick / 2 : x;
      const y1 = side === "top" ? y + thick / 2 : side === "bottom" ? y + height - thick / 2 : y;
      const end = x1 === x ? { x2: x + width, y2: y1 } : { x2: x1, y2: y + height };
      const dashes = part("style") !== "solid" && { "stroke-dasharray": "3 2" };
      add(shapes, "line", { x1, y1, ...end, stroke, "stroke-width": thick, ...dashes });
    }
  }

  function visit(element: Element): void {
    const style = getComputedStyle(element);
    if (style.display === "none" || style.visibility === "hidden") return;
    if (element.tagName === "svg") {
      const { a, d, e, f } = (element as SVGSVGElement).getScreenCTM() ?? new DOMMatrix();
      const group = add(shapes, "g", { transform: `matrix(${a} 0 0 ${d} ${e - left} ${f - top})` });
      for (const child of element.children) copyShape(child, group);
      return;
    }
    const box = element.getBoundingClientRect();
    for (const part of element.getClientRects())
      paintBox(part, style, element.classList.contains("inif-gradient"));
    const [sign, before] = [
      element.getAttribute("data-sign"),
      getComputedStyle(element, "::before"),
    ];
    if (sign) write(sign, box, before, true);
    else if (before.content === '""' && before.visibility !== "hidden")
      paintBox(markIn(box, before), before);
    for (const child of element.childNodes) {
      if (child.nodeType === Node.ELEMENT_NODE) visit(child as Element);
      else for (const [text, line] of linesOf(child as Text)) write(text, line, style);
    }
  }

  for (const child of paper.children) visit(child);
  return svg;
}
