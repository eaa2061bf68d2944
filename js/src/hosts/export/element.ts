/** Replaces the preview of an export by an explorer of its data. */
import { shieldKeys } from "../../panels/keyboard";
import type { ExplorerState } from "../../state/explorer";
import { unpack } from "./data";
import { ExportHost, HEIGHT } from "./host";
import { fragmentOf, placeIn } from "./links";

/** Browsers refuse to change the address many times a second. */
const ADDRESS_DELAY_MS = 250;

/** On a page of its own, the keys work at once. As in inif/view/export/page.py. */
const ALONE = ":root:has(>head>meta[name=inif-page]) > body > .inif-export:only-of-type > *";

const FRAME = `<style>
  .inif-explorer { height: var(--inif-height, ${HEIGHT}px) !important }
</style><div></div>`;

const parsed = () =>
  new Promise((resolve) => {
    if (document.readyState === "loading") document.addEventListener("DOMContentLoaded", resolve);
    else resolve(null);
  });

/** Among the exports on the page, from 1. */
function numberOf(element: Element): number {
  const all = element.ownerDocument.querySelectorAll(".inif-export > [data-document]");
  return [...all].indexOf(element) + 1;
}

/** Keeps the page's address and the explorer's place in step, in both directions. */
function followLinks(element: HTMLElement, host: ExportHost, { session }: ExplorerState): void {
  const { samples } = host.data;
  const follow = (fragment: string) => {
    const place = placeIn(fragment, samples, numberOf(element));
    if (typeof place === "string") session.report(place);
    else if (place && place.sample !== null) {
      session.notice.value = null;
      const key = place.colorBy === null ? host.data.colorBy : place.colorBy || null;
      void session.dispatch({ kind: "color", key, shared: place.sharedScale });
      void session.dispatch({ kind: "show", sample: place.sample, ranges: place.selection });
      element.scrollIntoView({ block: "nearest" });
    }
    return place !== null;
  };
  follow(location.hash);
  addEventListener("hashchange", () => follow(location.hash));
  // A link to a file on disk has no folder, so it is opened by pasting it into the page.
  addEventListener("paste", (event) => {
    const [, fragment] =
      /^[^\s#]*(#\S+)$/.exec(event.clipboardData?.getData("text").trim() ?? "") ?? [];
    if (fragment && follow(fragment)) event.preventDefault();
  });

  const opening = host.view.peek();
  let timer: ReturnType<typeof setTimeout> | undefined;
  host.view.subscribe((view) => {
    clearTimeout(timer);
    if (view !== opening)
      timer = setTimeout(
        () => history.replaceState(history.state, "", host.address?.().replace(/^[^#]*/, "")),
        ADDRESS_DELAY_MS,
      );
  });
}

/** Fills the frame. It gives the explorer that keys and links lead to, if that is one for good. */
type Open = (frame: HTMLElement, host: ExportHost) => ExplorerState | null;

async function start(element: HTMLElement, open: Open): Promise<void> {
  const [data] = await Promise.all([unpack(element.dataset.document ?? ""), parsed()]);
  const host = new ExportHost(data);
  Object.assign(element, { host });
  // A frame that was filled from a string has no address to give away.
  if (data.links && /^(https?|file):$/.test(location.protocol)) {
    host.address = () => {
      const view = host.view.peek();
      const colorBy = view.colorBy === data.colorBy ? null : (view.colorBy ?? "");
      const fragment = fragmentOf({ ...view, colorBy }, data.samples, numberOf(element));
      const url = new URL(fragment, location.href);
      // The folder is the sender's own business, and nobody else has the file there.
      return url.protocol === "file:" ? `${url.pathname.split("/").at(-1)}${url.hash}` : url.href;
    };
  }
  // A shadow root keeps the styles of the page around it out.
  const shadow = element.attachShadow({ mode: "open" });
  shadow.innerHTML = FRAME;
  const state = open(shadow.lastChild as HTMLElement, host);
  element.replaceChildren();
  shieldKeys(element);
  if (element.matches(ALONE)) state?.focus("tokens");
  if (state && host.address) followLinks(element, host, state);
}

/** The element lies in a hidden box after the one with the data, and starts that once it is on a page. */
export function defineElement(name: string, open: Open): void {
  if (customElements.get(name)) return;
  customElements.define(
    name,
    class extends HTMLElement {
      private started = false;

      /** Notebooks detach cells that scroll out of sight, so leaving the page ends nothing. */
      connectedCallback(): void {
        if (this.started) return;
        this.started = true;
        const element = this.parentElement?.previousElementSibling as HTMLElement;
        start(element, open).catch((error) =>
          element.prepend(`This export cannot be opened: ${error}`),
        );
      }
    },
  );
}
