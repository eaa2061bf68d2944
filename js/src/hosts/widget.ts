/** The anywidget entry point: one host for each widget, shared by all its views. */
import { jupyterLine } from "./jupyter";
import { KernelHost, type Model } from "./kernel";
import { mount } from "./mount";

interface Context {
  model: Model;
  signal: AbortSignal;
}

export default () => {
  let host: KernelHost;
  return {
    initialize({ model, signal }: Context) {
      host = new KernelHost(model, signal, jupyterLine(model));
    },
    render({ el, signal }: Context & { el: HTMLElement }) {
      mount(el, host, signal);
      // A host may not tell of a shutdown, and a steady heartbeat would keep idle kernels from being culled.
      el.addEventListener("mouseenter", () => host.checkLink(), { signal });
    },
  };
};
