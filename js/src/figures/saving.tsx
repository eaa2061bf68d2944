/** Draws a figure out of sight at a paper's size and in its colours, and downloads a copy of that. */
import { render } from "preact";
import type { Figure, Sheet } from "../state/figures";
import { oneLine } from "../tokens/glyphs";
import { trace } from "./trace";

export type Format = "svg" | "png";

/** 384 dots an inch. */
const PNG_SCALE = 4;
/** Safari's limits on a canvas, which are the lowest. */
const MAX_PIXELS = 16_000_000;
const MAX_SIDE = 16_000;
const PATIENCE_MS = 20_000;
const POLL_MS = 20;

const Paper = ({ title, body, legend, notes = [] }: Sheet) => (
  <>
    <header>{oneLine(title)}</header>
    {body}
    {legend}
    {notes.map((note) => (
      <p key={note}>{oneLine(note)}</p>
    ))}
  </>
);

async function drawn(sheet: Sheet, explorer: Element): Promise<Element> {
  const paper = explorer.ownerDocument.createElement("div");
  paper.className = "inif-explorer inif-paper";
  paper.inert = true;
  // Beside the explorer it has the same style sheet, but not the rules for a narrow pane.
  explorer.after(paper);
  try {
    render(<Paper {...sheet} />, paper);
    const deadline = Date.now() + PATIENCE_MS;
    // Even what waits for nothing is drawn a second time, once it has measured itself.
    do {
      if (Date.now() > deadline) throw new Error("Python has not sent the figure's values.");
      await new Promise((resolve) => setTimeout(resolve, POLL_MS));
    } while (paper.querySelector('[aria-busy="true"]'));
    return trace(paper);
  } finally {
    render(null, paper);
    paper.remove();
  }
}

async function rastered(svg: string): Promise<Blob> {
  const image = new Image();
  image.src = `data:image/svg+xml,${encodeURIComponent(svg)}`;
  await image.decode();
  const { width, height } = image;
  const scale = Math.min(
    PNG_SCALE,
    Math.sqrt(MAX_PIXELS / (width * height)),
    MAX_SIDE / Math.max(width, height),
  );
  const canvas = new OffscreenCanvas(width * scale, height * scale);
  canvas.getContext("2d")?.drawImage(image, 0, 0, canvas.width, canvas.height);
  return canvas.convertToBlob();
}

export async function saveFigure(figure: Figure, format: Format, explorer: Element): Promise<void> {
  const svg = new XMLSerializer().serializeToString(await drawn(figure.sheet(), explorer));
  const file = format === "png" ? await rastered(svg) : new Blob([svg], { type: "image/svg+xml" });
  const link = explorer.ownerDocument.createElement("a");
  link.href = URL.createObjectURL(file);
  link.download = `${figure.name.toLowerCase().replace(/\P{L}+/gu, "-")}.${format}`;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), PATIENCE_MS);
}
