// `redline apply` beside `git apply`, on patches that git has made.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";

import { env, layOut, read, root, timed } from "./clients.mjs";
import * as corpus from "./corpus.mjs";
import { bareIo, cells, IO } from "./peers.mjs";
import { race, table } from "./timing.mjs";

/** @param {Record<string, string>} files @param {string} folder */
const below = (files, folder) => Object.entries(files).map(([name, text]) => [`${folder}/${name}`, text]);

/** Changes every 40th line of each of `files`. @param {Record<string, string>} files */
async function patched(files) {
  const change = (/** @type {string} */ text) => text.split("\n").map((line, index) => (index % 40 === 5 && line ? `${line} // changed` : line)).join("\n");
  const expected = Object.fromEntries(Object.entries(files).map(([name, text]) => [name, change(text)]));
  layOut(Object.fromEntries([...below(files, "a"), ...below(expected, "b")]));
  const patch = spawnSync("git", ["diff", "--no-index", "--no-prefix", "a", "b"], { cwd: root, env, encoding: "utf8", maxBuffer: 512 * corpus.MB }).stdout;
  const changed = Object.keys(files).filter((name) => expected[name] !== files[name]);
  assert.ok(changed.length > 0);
  const before = () => layOut({ ...files, patch });
  const check = () => assert.ok(Object.entries(expected).every(([name, text]) => read(name) === text));
  const shell = (/** @type {string} */ script) => ({ before, run: () => timed(script), check });
  const trials = {
    redline: shell('"$0" apply --yes patch'),
    "git apply": shell("git apply --whitespace=nowarn patch"),
    "with a sync after": shell("git apply --whitespace=nowarn patch && sync --file-system ."),
    [IO]: { before, run: () => bareIo(changed), check: () => assert.ok(changed.every((name) => read(name) === files[name])) },
  };
  return cells(await race(trials, 7));
}

/** @param {number} count */
const tree = (count) => Object.fromEntries(corpus.files.slice(0, count).map(({ extension, text }, index) => [`${index % 10}/${index}.${extension}`, text]));

export const againstGitApply = () =>
  table(["Work", "redline", "Peers", "Against the fastest", "Plain durable I/O"], {
    "`apply_patch` to 12 files": () => patched(tree(12)),
    "`apply_patch` to 1,700 files": () => patched(tree(1700)),
    "`apply_patch` all through a 10 MB file": () => patched({ file: corpus.text(10 * corpus.MB) }),
  });
