/**
 * What anywidget's model does not tell. A message that has nowhere to go is dropped in silence, so
 * the state of the line to the kernel is read from the ipywidgets model behind it.
 */
import type { Line, Model } from "./kernel";
import { type Notebook, writePreview } from "./preview";

interface Kernel {
  id: string;
  status: string;
  connectionStatus: string;
}

interface WidgetModel {
  comm_live: boolean;
  comm?: { on_msg(handler: (message: unknown) => unknown): void };
  widget_manager: { kernel?: Kernel | null; context?: { model?: Notebook } };
  _handle_comm_msg(message: unknown): Promise<void>;
}

/** A listener is given the real model. Other hosts, such as marimo, have none. */
export function modelBehind(model: Model): WidgetModel | undefined {
  if ((model.get("layout") as Partial<WidgetModel> | null)?.comm_live === undefined) return;
  let found: WidgetModel | undefined;
  model.on("change:_probe", (real: unknown) => {
    found = real as WidgetModel;
  });
  model.set("_probe", !model.get("_probe"));
  return found;
}

/**
 * If a widget takes over two seconds to load, as on a slow machine, anywidget 0.11 refuses all its
 * messages for good. Then they are passed straight to ipywidgets.
 */
async function mendIfDeaf(model: WidgetModel): Promise<boolean> {
  try {
    await model._handle_comm_msg({ content: { data: { method: "none" } } });
    return false;
  } catch {
    const base: WidgetModel = Object.getPrototypeOf(Object.getPrototypeOf(model));
    model.comm?.on_msg((message) => base._handle_comm_msg.call(model, message));
    return true;
  }
}

export function keepPreviewCurrent(model: Model, real: WidgetModel): void {
  const write = () => {
    const [notebook, html] = [real.widget_manager.context?.model, model.get("_preview")];
    if (notebook && html && real.comm_live)
      writePreview(notebook, String(model.get("_preview_id")), String(html));
  };
  model.on("change:_preview", write);
  write();
}

export function jupyterLine(real: WidgetModel): Line {
  const manager = real.widget_manager;
  const first = manager.kernel?.id;
  return {
    mended: mendIfDeaf(real),
    state() {
      // A model from a saved notebook has no comm, and a restart ends every comm.
      if (!real.comm_live) return "lost";
      if (first === undefined) return "live";
      const { kernel } = manager;
      if (kernel?.id !== first || kernel.status === "dead") return "lost";
      if (kernel.connectionStatus === "disconnected") return "lost";
      return kernel.connectionStatus === "connected" ? "live" : "connecting";
    },
  };
}
