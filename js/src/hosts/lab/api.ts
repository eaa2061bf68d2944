/**
 * The parts of JupyterLab 4 that the extension uses. Its own type packages would bring hundreds of
 * others with them, so these are written out, and the browser tests hold them to the real thing.
 */

export interface Widget {
  readonly node: HTMLElement;
  readonly isDisposed: boolean;
  readonly title: { icon: unknown };
  readonly disposed: Signal;
  close(): void;
  dispose(): void;
  onActivateRequest(): void;
}

interface Signal {
  connect(slot: () => void): void;
}

/** One for each open file, shared by its tabs. */
export interface Context {
  readonly path: string;
  readonly localPath: string;
  readonly ready: Promise<void>;
  readonly pathChanged: Signal;
  readonly model: { dirty: boolean };
}

export interface DocumentWidget extends Widget {
  readonly context: Context;
  readonly content: Widget;
  readonly toolbar: { addItem(name: string, item: unknown): void };
}

export interface ServerSettings {
  baseUrl: string;
  wsUrl: string;
  token: string;
  appendToken: boolean;
}

export interface App {
  commands: { execute(name: string, args: object): Promise<unknown> };
  docRegistry: Record<"addFileType" | "addModelFactory" | "addWidgetFactory", (it: object) => void>;
  serviceManager: {
    serverSettings: ServerSettings;
    contents: {
      driveName(path: string): string;
      newUntitled(options: object): Promise<{ path: string }>;
      save(path: string, model: object): Promise<unknown>;
    };
  };
}

export interface Tracker {
  add(widget: DocumentWidget): Promise<void>;
  save(widget: DocumentWidget): Promise<void>;
}

export interface Restorer {
  restore(tracker: Tracker, options: object): Promise<unknown>;
}

/** The packages that JupyterLab shares with its extensions, and whose exports make up `Lab`. */
export const PACKAGES = [
  "@jupyterlab/application",
  "@jupyterlab/apputils",
  "@jupyterlab/coreutils",
  "@jupyterlab/docregistry",
  "@jupyterlab/services",
  "@jupyterlab/ui-components",
  "@lumino/widgets",
];

export interface Lab {
  ILayoutRestorer: unknown;
  WidgetTracker: new (options: { namespace: string }) => Tracker;
  PathExt: Record<"basename" | "dirname" | "join", (...paths: string[]) => string>;
  URLExt: Record<"encodeParts" | "join", (...parts: string[]) => string>;
  ABCWidgetFactory: new (options: object) => object;
  DocumentWidget: new (options: { content: Widget; context: Context }) => DocumentWidget;
  TextModelFactory: new (isCollaborative: boolean) => object;
  ServerConnection: {
    makeRequest(url: string, init: RequestInit, settings: ServerSettings): Promise<Response>;
  };
  LabIcon: new (options: { name: string; svgstr: string }) => unknown;
  ToolbarButton: new (options: object) => unknown;
  Widget: new () => Widget;
}
