/** The entry point of app.js. The page of `inif open` runs it, and the JupyterLab extension imports it. */
import { fillWindow } from "./page";

export { ServedExplorer } from "./explorer";

const file = document.body.dataset.inifFile;
if (file) fillWindow(file);
