/** An explorer of a served file, which fills its element: a whole window, or a tab of JupyterLab. */
import { computed, effect, signal } from "@preact/signals";
import { render } from "preact";
import type { ExplorerState } from "../../state/explorer";
import { plural } from "../../state/text";
import { whatIfParts } from "../../whatif/parts";
import type { LiveHost } from "../live";
import { mount } from "../mount";
import { goTo, placeOf } from "./place";
import { ServerLink } from "./socket";

const STYLES = `
.inif-served { height: 100% }
.inif-served > .inif-explorer { height: 100% !important; border: 0; border-radius: 0 }
.inif-served-note {
  display: grid; place-content: center; justify-items: center; gap: 16px; height: 100%; padding: 0 32px;
  color: var(--jp-ui-font-color2, GrayText); font: 14px/1.5 var(--jp-ui-font-family, system-ui), sans-serif;
  text-align: center; overflow-wrap: anywhere;
}
.inif-served-note[role="alert"] { color: var(--jp-ui-font-color1, CanvasText) }
.inif-served-note > bdi { max-width: 70ch }
.inif-served-note[role="status"] { animation: 0.5s step-end inif-served-late }
@keyframes inif-served-late { from { opacity: 0 } }`;

export interface FileState {
  /** Of the file that Save writes. */
  name: string;
  isDirty: boolean;
}

export class ServedExplorer {
  readonly state = signal<ExplorerState | null>(null);
  private readonly file = computed<FileState | null>(() => {
    const session = this.state.value?.session;
    const saving = session?.saving.value;
    if (!session || !saving?.name) return null;
    const isDirty = saving.saved === false || session.edits.value.length > 0;
    return { name: saving.name, isDirty: isDirty && !session.options.value.readOnly };
  });
  private readonly frame = document.createElement("div");
  private readonly link: ServerLink;
  private mounted = new AbortController();

  /** `place` is where to begin, as in the end of an address. */
  constructor(
    private readonly element: HTMLElement,
    url: () => URL,
    private place = "",
  ) {
    this.frame.className = "inif-served";
    element.append(Object.assign(document.createElement("style"), { textContent: STYLES }));
    element.append(this.frame);
    this.say("Opening…");
    this.link = new ServerLink(url, {
      onHost: (host) => this.show(host),
      onNotice: (text) => this.report(text),
      onFailure: (error) => this.fail(error),
      onUnreachable: () => this.state.value ?? this.say("Waiting for the server…"),
    });
  }

  /** Returns the function that ends the watch. */
  watch(listener: (file: FileState) => void): () => void {
    return effect(() => {
      if (this.file.value) listener(this.file.value);
    });
  }

  focus(): void {
    if (!this.frame.contains(document.activeElement)) this.state.value?.focus("tokens");
  }

  report(error: unknown): void {
    this.state.value?.session.report(error);
  }

  /** Resolves with whether the file holds everything. If it does not, the explorer shows why. */
  async save(): Promise<boolean> {
    const session = this.state.value?.session;
    if (!session || !this.file.value?.isDirty) return true;
    session.notice.value = null;
    return (await session.dispatch({ kind: "save" })) && session.saving.value?.saved === true;
  }

  /** Discards the unsaved edits, and shows the file as it is on disk. */
  async revert(): Promise<void> {
    const session = this.state.value?.session;
    if (session && this.file.value?.isDirty && !(await session.dispatch({ kind: "discard" })))
      return;
    this.link.restart();
  }

  close(discarding: boolean): void {
    this.link.close(discarding);
    this.unmount();
  }

  private show(host: LiveHost): void {
    const unconfirmed = this.state.value?.session.edits.value.length ?? 0;
    const hadFocus = this.element.contains(document.activeElement);
    this.unmount();
    const state = mount(this.frame, host, this.mounted.signal, { whatIf: whatIfParts });
    goTo(state.session, this.place);
    this.state.value = state;
    if (hadFocus) state.focus("tokens");
    if (unconfirmed > 0) {
      const edits = plural(unconfirmed, "edit");
      state.session.report(
        `The server stopped with ${edits} not confirmed. History lists all that was kept.`,
      );
    }
  }

  private unmount(): void {
    if (this.state.value) this.place = placeOf(this.state.value.session);
    this.mounted.abort();
    this.mounted = new AbortController();
  }

  private say(text: string): void {
    render(
      <div class="inif-served-note" role="status">
        {text}
      </div>,
      this.frame,
    );
  }

  private fail(error: string): void {
    this.unmount();
    this.state.value = null;
    const retry = () => {
      this.say("Opening…");
      this.link.restart();
    };
    render(
      <div class="inif-served-note" role="alert">
        <bdi>{error}</bdi>
        <button type="button" onClick={retry}>
          Try again
        </button>
      </div>,
      this.frame,
    );
  }
}
