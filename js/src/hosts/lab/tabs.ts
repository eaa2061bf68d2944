/** The tabs that show INIF files. The explorer in them is loaded from the server, on first use. */
import type { ServedExplorer } from "../served/explorer";
import type { App, Context, DocumentWidget, Lab } from "./api";
import { openInNotebook } from "./notebook";

type FrontEnd = { ServedExplorer: typeof ServedExplorer };

const NO_SERVER =
  "Jupyter's server has not loaded inif's extension. If inif-widget was just installed, restart Jupyter.";
/** The second is the server's own disk too, under the name that Jupyter's collaboration gives it. */
const OWN_DRIVES = ["", "RTC"];

/** Lab shows no dialog for an error of this name, and the explorer has said what is wrong. */
const notSaved = () => Object.assign(new Error("Not saved"), { name: "ModalCancelError" });

export class Tabs {
  private frontEnd: Promise<FrontEnd> | undefined;
  private readonly explorers = new WeakMap<Context, Set<ServedExplorer>>();
  /** The tabs that the user has asked to close. */
  private readonly closing = new WeakSet<DocumentWidget>();

  constructor(
    private readonly lab: Lab,
    private readonly app: App,
  ) {}

  open(context: Context): DocumentWidget {
    const { lab, app } = this;
    const content = new lab.Widget();
    const tab = new lab.DocumentWidget({ content, context });
    const explorers = this.explorers.get(context) ?? this.takeOver(context);
    const toNotebook = async () => {
      await openInNotebook(lab, app, context.path);
      // Unsaved edits can be in one editor only, so the tab leaves them to the notebook.
      if (context.model.dirty) this.leave(tab);
    };
    const button = { label: "Open in a notebook", tooltip: "Open in a notebook beside this file" };
    const onClick = () => toNotebook().catch((error) => [...explorers][0]?.report(error));
    tab.toolbar.addItem("notebook", new lab.ToolbarButton({ ...button, onClick }));
    this.fill(tab, explorers).catch((error: Error) => {
      content.node.style.padding = "32px";
      content.node.textContent = error.message;
    });
    return tab;
  }

  /** Closes a tab with no question, and keeps its unsaved edits for whoever opens the file next. */
  private leave(tab: DocumentWidget): void {
    this.closing.delete(tab);
    tab.dispose();
  }

  /** Lab does not have the file's content, and must never write what it has in its place. */
  private takeOver(context: Context): Set<ServedExplorer> {
    const explorers = new Set<ServedExplorer>();
    this.explorers.set(context, explorers);
    // This turns off autosave and checkpoints, whose job the journal does.
    Object.defineProperty(context, "canSave", { value: false });
    Object.assign(context, {
      async save() {
        if ((await [...explorers][0]?.save()) === false) throw notSaved();
      },
      async saveAs() {
        [...explorers][0]?.report(
          "For a copy, save this file and duplicate it in the file browser.",
        );
        return false;
      },
      revert: () => Promise.all([...explorers].map((it) => it.revert())),
      createCheckpoint: async () => ({}),
    });
    return explorers;
  }

  private async fill(tab: DocumentWidget, explorers: Set<ServedExplorer>): Promise<void> {
    const { context, content } = tab;
    const { PathExt } = this.lab;
    if (!OWN_DRIVES.includes(this.app.serviceManager.contents.driveName(context.path)))
      throw new Error("Only files on the server's own disk can be opened.");
    const [{ ServedExplorer }] = await Promise.all([this.loadFrontEnd(), context.ready]);
    if (tab.isDisposed) return;
    const explorer = new ServedExplorer(content.node, () => this.socketUrl(context.localPath));
    explorers.add(explorer);
    content.onActivateRequest = () => explorer.focus();

    let shown: string | undefined;
    const unwatch = explorer.watch(({ name, isDirty }) => {
      context.model.dirty = isDirty;
      const isCopy = name !== (shown ?? name) && name !== PathExt.basename(context.path);
      shown = name;
      if (!isCopy) return;
      const path = PathExt.join(PathExt.dirname(context.path), name);
      void this.app.commands.execute("docmanager:open", { path }).then(() => this.leave(tab));
    });

    // Lab asks before it closes a file's last tab with unsaved edits. If they are still there once
    // it has closed the tab, the answer was Discard.
    const close = tab.close.bind(tab);
    tab.close = () => {
      if (explorers.size === 1) this.closing.add(tab);
      close();
    };
    tab.disposed.connect(() => {
      unwatch();
      explorers.delete(explorer);
      explorer.close(this.closing.has(tab) && context.model.dirty);
    });
  }

  private socketUrl(path: string): URL {
    const { URLExt } = this.lab;
    const { wsUrl, token, appendToken } = this.app.serviceManager.serverSettings;
    const url = new URL(`${URLExt.join(wsUrl, "inif/socket")}/${URLExt.encodeParts(path)}`);
    if (appendToken && token) url.searchParams.set("token", token);
    return url;
  }

  /** Fetched as Lab's own requests are, so that it passes whatever login the server has. */
  private loadFrontEnd(): Promise<FrontEnd> {
    const { ServerConnection, URLExt } = this.lab;
    const settings = this.app.serviceManager.serverSettings;
    const load = async () => {
      const url = URLExt.join(settings.baseUrl, "inif/app.js");
      const response = await ServerConnection.makeRequest(url, {}, settings);
      if (!response.ok) throw new Error(response.status === 404 ? NO_SERVER : response.statusText);
      const module = URL.createObjectURL(await response.blob());
      return import(module).finally(() => URL.revokeObjectURL(module));
    };
    this.frontEnd ??= load().catch((error) => {
      this.frontEnd = undefined;
      throw error;
    });
    return this.frontEnd;
  }
}
