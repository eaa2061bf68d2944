import type { App, Lab } from "./api";

/** The Python that Jupyter itself runs in, which is the one that has this extension. */
const KERNEL = "python3";

/** A JSON string is a Python string too. */
const cellFor = (name: string) =>
  `from inif_widget import Explorer\n\nw = Explorer(${JSON.stringify(name)})\nw`;

/** The notebook is made beside the file, because its kernel starts in its folder. */
export async function openInNotebook({ PathExt }: Lab, app: App, file: string): Promise<void> {
  const { contents } = app.serviceManager;
  const source = cellFor(PathExt.basename(file));
  const content = {
    cells: [
      { id: "inif", cell_type: "code", source, metadata: {}, outputs: [], execution_count: null },
    ],
    metadata: { kernelspec: { name: KERNEL, display_name: "Python 3" } },
    nbformat: 4,
    nbformat_minor: 5,
  };
  const { path } = await contents.newUntitled({ path: PathExt.dirname(file), type: "notebook" });
  await contents.save(path, { type: "notebook", format: "json", content });
  await app.commands.execute("docmanager:open", { path, kernel: { name: KERNEL } });
}
