// Builds the committed bundle. With --check, fails if it differs from a fresh build.
import { mkdir, readFile, writeFile } from "node:fs/promises";
import { build } from "esbuild";

const TARGET = new URL("../inif/view/static/widget.js", import.meta.url);
// anywidget sends the bundle with every widget.
const MAX_BYTES = 150_000;

async function bundle(entry, options = {}) {
  const { outputFiles } = await build({
    entryPoints: [entry],
    absWorkingDir: import.meta.dirname,
    bundle: true,
    minify: true,
    write: false,
    ...options,
  });
  return outputFiles[0].text;
}

function fail(message) {
  console.error(message);
  process.exit(1);
}

/**
 * Writes each frequent word of the style sheet, which is ASCII, as one character from U+0100 on.
 * That saves two fifths of it. src/hosts/mount.tsx puts the words back.
 */
function packed(css) {
  const word = /[\w.(-]{4,}[:)]?/g;
  const counts = new Map();
  for (const found of css.match(word)) counts.set(found, (counts.get(found) ?? 0) + 1);
  const words = [...counts]
    .filter(([it, count]) => (it.length - 2) * (count - 1) > 5)
    .map(([it]) => it);
  const text = css.replace(word, (it) =>
    words.includes(it) ? String.fromCharCode(256 + words.indexOf(it)) : it,
  );
  return { words, text };
}

const styles = packed(await bundle("src/styles/index.css"));
const script = await bundle("src/hosts/widget.ts", {
  format: "esm",
  target: "es2022",
  charset: "utf8",
  // Plain calls are some kilobytes smaller than the automatic runtime's, which tsconfig.json asks for.
  tsconfigRaw: { compilerOptions: { useDefineForClassFields: false, verbatimModuleSyntax: true } },
  jsxFactory: "jsxElement",
  jsxFragment: "jsxFragment",
  inject: ["src/hosts/jsx.ts"],
  define: { BUILT_STYLES: JSON.stringify(styles) },
  banner: { js: "// Generated from js/src by `npm run build`. Includes Preact (MIT licence)." },
});

const bytes = Buffer.byteLength(script);
if (bytes > MAX_BYTES) fail(`The bundle has ${bytes} bytes; the limit is ${MAX_BYTES}.`);

if (process.argv.includes("--check")) {
  const committed = await readFile(TARGET, "utf8").catch(() => "");
  if (committed !== script) fail("The committed bundle is stale. Run `npm run build` in js/.");
} else {
  await mkdir(new URL(".", TARGET), { recursive: true });
  await writeFile(TARGET, script);
  console.log(`Wrote ${bytes} bytes.`);
}
