import { render } from "preact";
import type { Additions } from "../panels/additions";
import { Explorer } from "../panels/Explorer";
import { ExplorerState } from "../state/explorer";
import type { Host } from "../state/host";

/** The built style sheet, put here by build.mjs. */
declare const BUILT_STYLES: string;
const STYLES = BUILT_STYLES;

type OwnSheet = CSSStyleSheet & { inifSource?: string };

/** Styles the document or shadow root that holds `element`, once for all explorers in it. */
export function adoptStyles(element: HTMLElement): void {
  const root = (element.isConnected ? element.getRootNode() : element.ownerDocument) as
    | Document
    | ShadowRoot;
  if (root.adoptedStyleSheets.some((sheet: OwnSheet) => sheet.inifSource === STYLES)) return;
  const sheet: OwnSheet = new (element.ownerDocument.defaultView ?? window).CSSStyleSheet();
  sheet.replaceSync(STYLES);
  sheet.inifSource = STYLES;
  root.adoptedStyleSheets = [...root.adoptedStyleSheets, sheet];
}

export function mount(
  element: HTMLElement,
  host: Host,
  teardown: AbortSignal,
  additions: Additions = {},
): ExplorerState {
  adoptStyles(element);
  const state = new ExplorerState(host, additions.whatIf);
  render(<Explorer {...{ state, additions }} />, element);
  // A view is often attached after it is drawn, and may be moved to another root later. Without
  // its styles the toolbar has another size, which is the only sign of that.
  const observer = new ResizeObserver(() => adoptStyles(element));
  observer.observe(element.querySelector(".inif-toolbar") ?? element);
  teardown.addEventListener("abort", () => {
    observer.disconnect();
    render(null, element);
  });
  return state;
}
