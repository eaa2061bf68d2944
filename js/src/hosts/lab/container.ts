/**
 * The entry point of the prebuilt extension. JupyterLab loads one as a container of webpack's module
 * federation: `init` is handed the packages that Lab shares, and `get` gives the extension's module.
 */
import { type Lab, PACKAGES } from "./api";
import { plugin } from "./plugin";

/** By package and version. */
type Shared = Record<string, Record<string, { get(): Promise<() => object> }>>;

declare global {
  var _JUPYTERLAB: Record<string, object> | undefined;
}

let shared: Shared = {};

/** Each of these is a singleton, and so has one version. */
async function load(name: string): Promise<object> {
  const [only] = Object.values(shared[name] ?? {});
  if (!only) throw new Error(`This Jupyter has no ${name}.`);
  return (await only.get())();
}

globalThis._JUPYTERLAB ??= {};
globalThis._JUPYTERLAB["inif-widget"] = {
  init(scope: Shared) {
    shared = scope;
  },
  async get() {
    const lab: Lab = Object.assign({}, ...(await Promise.all(PACKAGES.map(load))));
    return () => ({ __esModule: true, default: plugin(lab) });
  },
};
