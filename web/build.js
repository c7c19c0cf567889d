// Bundles each page's script and style into the Python package, with its libraries' licences.
import { existsSync, readdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { buildSync } from "esbuild";

const BUNDLES = {
  viewer: ["src/main.ts", "src/viewer.css"],
  live: ["src/live/page.ts", "src/live/live.css"],
  app: ["src/live/app.ts", "src/live/live.css"],
  plain: ["src/plain.ts"],
  inbox: ["src/inbox/page.ts", "src/inbox/inbox.css"],
};
const asked = process.argv.slice(2);

for (const [out, entries] of Object.entries(BUNDLES)) {
  if (asked.length && !asked.includes(out)) continue;
  const { outputFiles, metafile } = buildSync({
    entryPoints: entries.filter(existsSync).map((entry) => ({ in: entry, out })),
    outdir: "../mygraph/reports/export/assets",
    bundle: true,
    minify: true,
    target: "es2022",
    legalComments: "inline",
    metafile: true,
    write: false,
  });
  const used = Object.values(metafile.outputs).flatMap(({ inputs }) => Object.keys(inputs));
  const names = used.map((path) => path.match(/^node_modules\/((?:@[^/]+\/)?[^/]+)/)?.[1]);
  const licences = [...new Set(names.filter(Boolean))].map(licenceOf);
  for (const { path, text } of outputFiles) {
    // A page's CSP has the script's hash, and a browser reads every line end as a line feed.
    const script = (licences.join("") + text).replaceAll("\r", "");
    // A running server must not read half a file.
    writeFileSync(`${path}.new`, path.endsWith(".js") ? script : text);
    renameSync(`${path}.new`, path);
  }
}

function licenceOf(name) {
  const file = readdirSync(`node_modules/${name}`).find((each) => /^licen[cs]e/i.test(each));
  return `/*! ${name}\n${readFileSync(`node_modules/${name}/${file}`, "utf8")}*/\n`;
}
