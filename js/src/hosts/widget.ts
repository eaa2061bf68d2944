/** The anywidget entry point: one host for each widget, shared by all its views. */
import { isEdit } from "../state/pending";
import type { Command, Place } from "../state/protocol";
import { whatIfParts } from "../whatif/parts";
import { jupyterLine, keepPreviewCurrent, modelBehind } from "./jupyter";
import { KernelHost, type Model } from "./kernel";
import { mount } from "./mount";
import { hidePreview } from "./preview";

interface Context {
  model: Model & { save_changes(): void };
  signal: AbortSignal;
}

/**
 * marimo runs the cells that depend on a widget when the page writes a trait, so this writes one
 * after each edit. Not after a change from Python, or a cell that makes one would run for ever.
 */
class RerunningHost extends KernelHost {
  constructor(private readonly context: Context) {
    super(context.model, context.signal);
  }

  override async send(command: Command, place?: Place): Promise<string | null> {
    const note = await super.send(command, place);
    if (isEdit({ command, place: null })) {
      this.context.model.set("_edited", Math.random());
      this.context.model.save_changes();
    }
    return note;
  }
}

export default () => {
  let host: KernelHost;
  return {
    initialize({ model, signal }: Context) {
      const real = modelBehind(model);
      host = real
        ? new KernelHost(model, signal, jupyterLine(real))
        : new RerunningHost({ model, signal });
      if (real) keepPreviewCurrent(model, real);
    },
    render({ el, model, signal }: Context & { el: HTMLElement }) {
      mount(el, host, signal, { whatIf: whatIfParts });
      hidePreview(el, String(model.get("_preview_id")), signal);
      // A host may not tell of a shutdown, and a steady heartbeat would keep idle kernels from being culled.
      el.addEventListener("mouseenter", () => host.checkLink(), { signal });
    },
  };
};
