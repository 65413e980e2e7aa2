// Prints the licences of all that a release's binary holds. Usage: licences.mjs TARGET ZED_MANIFEST

import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import process from "node:process";

/** @typedef {{ title: string, files: string[] }} Work */

const [target, zedManifest] = process.argv.slice(2);
const run = (/** @type {string} */ program, /** @type {string[]} */ ...args) => execFileSync(program, args, { encoding: "utf8", maxBuffer: 1 << 26 });

/** @param {string} folder */
const licencesIn = (folder) =>
  fs.readdirSync(folder, { withFileTypes: true })
    .filter((entry) => entry.isFile() && /^(licen[cs]e|copying|copyright|notice|unlicense)/i.test(entry.name))
    .map((entry) => path.join(folder, entry.name));

/** The crates that are linked in. @param {string} manifest @param {string} platform @returns {Work[]} */
function crates(manifest, platform) {
  const common = ["--locked", "--manifest-path", manifest];
  const tree = run("cargo", "tree", ...common, "--target", platform, "--edges=normal,no-proc-macro", "--prefix=none");
  const linked = new Set(tree.split("\n").map((line) => line.split(" ", 2).join(" ")));
  /** @type {{ name: string, version: string, license: string, source: string | null, manifest_path: string }[]} */
  const all = JSON.parse(run("cargo", "metadata", ...common, "--format-version=1", "--filter-platform", platform)).packages;
  return all
    .filter(({ name, version, source }) => source && linked.has(`${name} v${version}`))
    .map((crate) => ({ title: `${crate.name} ${crate.version} (${crate.license})`, files: licencesIn(path.dirname(crate.manifest_path)) }));
}

/** The package `name` as `from` finds it, and all that it depends on. @param {string} name @param {string} from @returns {Work[]} */
function packages(name, from) {
  const folder = path.join(from, "node_modules", name);
  if (!fs.existsSync(folder)) return packages(name, path.dirname(from));
  const { version, license, dependencies = {} } = JSON.parse(fs.readFileSync(path.join(folder, "package.json"), "utf8"));
  return [{ title: `${name} ${version} (${license})`, files: licencesIn(folder) }, ...Object.keys(dependencies).flatMap((other) => packages(other, folder))];
}

const works = [...crates("Cargo.toml", target), ...crates(zedManifest, "wasm32-wasip2"), ...packages("vscode-languageclient", "editors/vscode")];
works.push({ title: "The Rust standard library (MIT OR Apache-2.0)", files: [] });
if (target.endsWith("linux-gnu")) {
  works.push({ title: "The GNU C Library (LGPL-2.1-or-later)", files: ["/usr/share/doc/libc6/copyright", "/usr/share/common-licenses/LGPL-2.1"] });
}

/** For each text, the works that have it. @type {Map<string, Set<string>>} */
const byText = new Map();
for (const { title, files } of works) {
  const texts = files.map((file) => fs.readFileSync(file, "utf8").trim());
  for (const text of texts.length > 0 ? texts : ["These come with no licence file. Their terms are named beside them."]) {
    byText.set(text, (byText.get(text) ?? new Set()).add(title));
  }
}
for (const [text, titles] of byText) process.stdout.write(`${"=".repeat(80)}\n${[...titles].join("\n")}\n\n${text}\n\n`);
