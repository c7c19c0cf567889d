// Bundles the viewer into the Python package, with the licences of the libraries in it.
import { readFileSync, writeFileSync } from "node:fs";
import { buildSync } from "esbuild";

const { outputFiles, metafile } = buildSync({
  entryPoints: [
    { in: "src/main.ts", out: "viewer" },
    { in: "src/viewer.css", out: "viewer" },
  ],
  outdir: "../mygraph/export/assets",
  bundle: true,
  minify: true,
  target: "es2022",
  legalComments: "inline",
  metafile: true,
  write: false,
});
const folders = Object.keys(metafile.inputs).map((path) => path.match(/^node_modules\/[^/]+/)?.[0]);
const licences = [...new Set(folders.filter(Boolean))].map(
  (folder) => `/*! ${folder.split("/")[1]}\n${readFileSync(`${folder}/LICENSE`, "utf8")}*/\n`,
);
for (const { path, text } of outputFiles) {
  writeFileSync(path, path.endsWith(".js") ? licences.join("") + text : text);
}
