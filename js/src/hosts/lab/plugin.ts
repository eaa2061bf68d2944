/** Tells JupyterLab about INIF files: their icon, the tab that opens them, and how to restore it. */
import { ICON } from "../served/icon";
import type { App, Context, DocumentWidget, Lab, Restorer } from "./api";
import { Tabs } from "./tabs";

const NAME = "inif";
const FACTORY = "INIF Explorer";

function activate(lab: Lab, app: App, restorer: Restorer | null): void {
  const icon = new lab.LabIcon({ name: "inif-widget:file", svgstr: ICON });
  const tracker = new lab.WidgetTracker({ namespace: NAME });
  const tabs = new Tabs(lab, app);

  class ModelFactory extends lab.TextModelFactory {
    get name() {
      return NAME;
    }
    /** With no format, Lab asks only whether the file is there, and never for what is in it. */
    get fileFormat() {
      return null;
    }
  }

  class WidgetFactory extends lab.ABCWidgetFactory {
    createNewWidget(context: Context) {
      const tab = tabs.open(context);
      tab.title.icon = icon;
      context.pathChanged.connect(() => void tracker.save(tab));
      void tracker.add(tab);
      return tab;
    }
  }

  app.docRegistry.addFileType({
    name: NAME,
    displayName: "INIF",
    extensions: [".inif", ".inif.json", ".inif.json.zst"],
    mimeTypes: ["application/octet-stream"],
    fileFormat: "base64",
    icon,
  });
  app.docRegistry.addModelFactory(new ModelFactory(false));
  app.docRegistry.addWidgetFactory(
    new WidgetFactory({ name: FACTORY, modelName: NAME, fileTypes: [NAME], defaultFor: [NAME] }),
  );
  void restorer?.restore(tracker, {
    command: "docmanager:open",
    args: ({ context }: DocumentWidget) => ({ path: context.path, factory: FACTORY }),
    name: ({ context }: DocumentWidget) => context.path,
  });
}

export const plugin = (lab: Lab) => ({
  id: "inif-widget:explorer",
  description: "Opens INIF files in the token explorer, with no kernel.",
  autoStart: true,
  optional: [lab.ILayoutRestorer],
  activate: (app: App, restorer: Restorer | null) => activate(lab, app, restorer),
});
