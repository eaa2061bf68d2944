/** The page of `inif open`, in which the explorer has the window, its address and its keys. */
import { effect } from "@preact/signals";
import { isSave } from "../../panels/keyboard";
import { ServedExplorer } from "./explorer";
import { ICON } from "./icon";
import { goTo, placeOf } from "./place";

/** Browsers refuse to change the address many times a second. */
const ADDRESS_DELAY_MS = 250;

function socketUrl(): URL {
  const url = new URL(`socket${location.search}`, location.href);
  url.protocol = url.protocol.replace("http", "ws");
  return url;
}

/** A server that is started again has a new secret. Its page hands that to the file's older tabs. */
function shareSecret(file: string): void {
  const channel = new BroadcastChannel(`inif-${file}`);
  channel.onmessage = ({ data }) => history.replaceState(null, "", `${data}${location.hash}`);
  channel.postMessage(location.search);
}

function followAddress(explorer: ServedExplorer): void {
  addEventListener("hashchange", () => {
    if (explorer.state.value) goTo(explorer.state.value.session, location.hash);
  });
  effect(() => {
    const session = explorer.state.value?.session;
    if (!session) return;
    const place = placeOf(session);
    const write = () => history.replaceState(null, "", `${location.search}${place}`);
    const timer = setTimeout(write, ADDRESS_DELAY_MS);
    return () => clearTimeout(timer);
  });
}

/** `file` tells this file from others that have been served at the same address. */
export function fillWindow(file: string): void {
  const icon = document.querySelector("link[rel=icon]");
  icon?.setAttribute("href", `data:image/svg+xml,${encodeURIComponent(ICON)}`);
  const explorer = new ServedExplorer(document.body, socketUrl, location.hash);
  shareSecret(file);
  followAddress(explorer);
  explorer.watch(({ name, isDirty }) => {
    document.title = `${isDirty ? "● " : ""}${name} · inif`;
  });
  addEventListener("keydown", (event) => {
    if (!isSave(event)) return;
    event.preventDefault();
    void explorer.save();
  });
  // Confirmed edits are in the journal, so only those on their way are worth a question.
  addEventListener("beforeunload", (event) => {
    if (explorer.state.value?.session.edits.value.length) event.preventDefault();
  });
}
