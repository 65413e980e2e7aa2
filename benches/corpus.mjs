// Real source text in five languages, from what is installed for the benchmark.

import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";

export const KB = 1024;
export const MB = KB * KB;

/** @param {string} folder @param {RegExp} name @returns {string[]} */
function sourcesIn(folder, name) {
  const paths = fs.readdirSync(folder, { recursive: true, encoding: "utf8" }).filter((file) => name.test(file));
  const isUsual = (/** @type {fs.Stats} */ file) => file.isFile() && file.size > 2 * KB && file.size < 100 * KB;
  const texts = paths.sort().map((file) => path.join(folder, file)).filter((file) => isUsual(fs.lstatSync(file))).map((file) => fs.readFileSync(file, "utf8"));
  // The peers disagree on CR, and on what a word is beyond ASCII; other rows cover those.
  return texts.filter((text) => /^[\t\n -~]*\n$/.test(text));
}

function load() {
  const metadata = execFileSync("cargo", ["metadata", "--format-version=1", "--locked"], { encoding: "utf8", maxBuffer: 64 * MB });
  /** @type {{name: string, manifest_path: string}[]} */
  const crates = JSON.parse(metadata).packages;
  const rust = crates.filter(({ name }) => ["tokio", "rustix", "regex-automata", "clap_builder", "serde_json"].includes(name));
  const peers = path.join(process.env.REDLINE_EDITORS ?? "", "peers");
  const modules = path.join(import.meta.dirname, "node_modules");
  const languages = Object.entries({
    rs: rust.flatMap((crate) => sourcesIn(path.dirname(crate.manifest_path), /\.rs$/)),
    py: sourcesIn(path.join(peers, "lib/python3.12"), /\.py$/),
    js: sourcesIn(path.join(modules, "@google/gemini-cli-core"), /\.js$/),
    ts: sourcesIn(path.join(modules, "zod"), /(?<!\.d)\.ts$/),
    h: sourcesIn(path.join(peers, "include"), /\.h$/),
  });
  const longest = Math.max(...languages.map(([, texts]) => texts.length));
  const inTurns = Array.from({ length: longest }, (_, index) => languages.map(([extension, texts]) => ({ extension, text: texts[index] })));
  return inTurns.flat().filter(({ text }) => text);
}

/** The languages take turns. */
export const files = load();

/** Whole lines, `bytes` long or just under. @param {number} bytes */
export function text(bytes) {
  const all = files.map((file) => file.text).join("");
  const enough = all.repeat(Math.ceil(bytes / all.length));
  return enough.slice(0, enough.lastIndexOf("\n", bytes) + 1);
}

/** @param {number} count */
export function lines(count) {
  return text(count * 200).split("\n").slice(0, count);
}

/** Small files, ten to a folder. Each starts with `bench_old` and its number. @param {number} count */
export const project = (count) =>
  Object.fromEntries(
    Array.from({ length: count }, (_, index) => {
      const { extension, text } = files[index % files.length];
      const name = `package${Math.floor(index / 600)}/module${Math.floor(index / 10) % 60}/source${index}.${extension}`;
      return [name, `bench_old ${index}\n${text.slice(0, text.lastIndexOf("\n", 4 * KB) + 1)}`];
    }),
  );
