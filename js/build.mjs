// Builds the committed bundles. --check fails if they differ from a fresh build, and --watch
// rebuilds them, readable and with source maps, whenever a source changes.
import { createHash } from "node:crypto";
import { readFile, writeFile } from "node:fs/promises";
import { deflateSync, inflateSync } from "node:zlib";
import { build, context } from "esbuild";

const STATIC = new URL("../inif/view/static/", import.meta.url);
// anywidget sends its bundle with every widget, and every export holds the other.
const MAX_BYTES = 150_000;
const BANNER = "// Generated from js/src by `npm run build`. Includes Preact (MIT licence).";
const DEFLATED = /(?<=atob\(")[\w+/=]+/;
const STYLES = "src/styles/index.css";
const SHARED = { absWorkingDir: import.meta.dirname, bundle: true, minify: true, write: false };

/** An expression for the module whose deflated source is `base64`. */
const imported = (base64) => `(async () => {
  const bytes = Uint8Array.from(atob("${base64}"), (it) => it.charCodeAt(0));
  const code = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  const headers = { "content-type": "text/javascript" };
  const url = URL.createObjectURL(await new Response(code, { headers }).blob());
  return import(url).finally(() => URL.revokeObjectURL(url));
})()`;

// Exports from different builds can share a page, so each build has an element of its own.
const defining = (module, version) =>
  `${module}.then((it) => it.define("inif-export-${version}"));`;

const BUNDLES = {
  "widget.js": {
    entry: "src/hosts/widget.ts",
    loader: (module) => `export default (await ${module}).default;`,
  },
  "export.js": {
    entry: "src/hosts/export/plain.ts",
    loader: defining,
    define: { BUILT_FOR_PYTHON: "false", BUILT_PLAIN: "true" },
  },
  "lesson.js": {
    entry: "src/hosts/lesson/element.tsx",
    loader: defining,
    define: { BUILT_FOR_PYTHON: "false" },
  },
};

/** Servers send these as they are. pyproject.toml installs the second where JupyterLab looks. */
const APP_ENTRY = "src/hosts/served/app.ts";
const LAB_ENTRY = "src/hosts/lab/container.ts";

const versionOf = (code) => createHash("sha256").update(code).digest("hex").slice(0, 10);

/** Lab lets browsers keep an extension's files for good, so each build has an address of its own. */
function labManifest(code) {
  const _build = { load: `static/remoteEntry.js?v=${versionOf(code)}`, extension: "./extension" };
  const description = "Opens INIF files in the token explorer";
  const manifest = { name: "inif-widget", version: "0.1.0", description, jupyterlab: { _build } };
  return `${JSON.stringify(manifest, null, 2)}\n`;
}

async function bundle(entry, options) {
  const { outputFiles } = await build({ ...SHARED, entryPoints: [entry], ...options });
  return outputFiles[0].text;
}

/** Deflated bytes differ between versions of Node, so bundles are compared by what they hold. */
function inflated(text) {
  return text.replace(DEFLATED, (base64) => inflateSync(Buffer.from(base64, "base64")).toString());
}

/** The bundles that differ from their files, as [file, text]. */
async function stale(options = {}) {
  // src/built.d.ts says what the last two mean.
  const define = {
    BUILT_STYLES: JSON.stringify(await bundle(STYLES)),
    BUILT_FOR_PYTHON: "true",
    BUILT_PLAIN: "false",
  };
  const script = { format: "esm", target: "es2022", charset: "utf8", define, ...options };
  const found = [];
  for (const [name, { entry, loader, define: own }] of Object.entries(BUNDLES)) {
    const code = await bundle(entry, { ...script, define: { ...define, ...own } });
    const module = imported(deflateSync(code, { level: 9 }).toString("base64"));
    const text = `${BANNER}\n${loader(module, versionOf(code))}\n`;
    if (!options.sourcemap && text.length > MAX_BYTES)
      throw new Error(`${name} has ${text.length} bytes; the limit is ${MAX_BYTES}.`);
    const known = await readFile(new URL(name, STATIC), "utf8")
      .then(inflated)
      .catch(() => "");
    if (known !== inflated(text)) found.push([name, text]);
  }
  const extension = await bundle(LAB_ENTRY, { ...script, format: "iife" });
  const served = {
    "app.js": `${BANNER}\n${await bundle(APP_ENTRY, script)}`,
    "labextension/static/remoteEntry.js": extension,
    "labextension/package.json": labManifest(extension),
  };
  for (const [name, text] of Object.entries(served)) {
    const known = await readFile(new URL(name, STATIC), "utf8").catch(() => "");
    if (known !== text) found.push([name, text]);
  }
  return found;
}

async function write(options) {
  for (const [name, text] of await stale(options)) {
    await writeFile(new URL(name, STATIC), text);
    console.log(`Wrote ${name}, ${text.length} bytes.`);
  }
}

/** The watched build only tells that a source has changed, and prints any mistake in it. */
async function keepBuilding() {
  const rebuild = ({ errors }) =>
    errors.length > 0 ? undefined : write({ minify: false, sourcemap: "inline" });
  const sources = await context({
    ...SHARED,
    entryPoints: [
      STYLES,
      APP_ENTRY,
      LAB_ENTRY,
      ...Object.values(BUNDLES).map(({ entry }) => entry),
    ],
    outdir: "unwritten",
    plugins: [{ name: "bundles", setup: (watched) => watched.onEnd(rebuild) }],
  });
  await sources.watch();
}

if (process.argv.includes("--watch")) {
  await keepBuilding();
  console.log("Watching js/src. Run `npm run build` before you commit.");
} else if (!process.argv.includes("--check")) {
  await write();
} else if ((await stale()).length > 0) {
  console.error("A committed bundle is stale. Run `npm run build` in js/.");
  process.exit(1);
}
