/** The widget's half of inif_widget/saved_preview.py. */

interface Output {
  metadata: { inif_preview?: string };
  toJSON(): { data: Record<string, unknown> };
}

/** JupyterLab's model of a notebook. */
export interface Notebook {
  cells?: Iterable<{
    outputs?: { length: number; get(at: number): Output; set(at: number, json: object): void };
  }>;
}

/** For as long as this view is there, since a model outlives its notebook's tab and its kernel. */
export function hidePreview(view: HTMLElement, id: string, teardown: AbortSignal): void {
  const style = view.ownerDocument.createElement("style");
  style.textContent = `.${id}, .jp-OutputArea-child:has(> * > .${id}) { display: none !important }`;
  view.ownerDocument.head.append(style);
  teardown.addEventListener("abort", () => style.remove());
}

/** Python's own updates reach only a page that has run the cell itself. */
export function writePreview({ cells = [] }: Notebook, id: string, html: string): void {
  for (const { outputs } of cells) {
    for (let at = 0; outputs && at < outputs.length; at++) {
      if (outputs.get(at).metadata.inif_preview !== id) continue;
      const output = outputs.get(at).toJSON();
      if (output.data["text/html"] !== html)
        outputs.set(at, { ...output, data: { ...output.data, "text/html": html } });
    }
  }
}
