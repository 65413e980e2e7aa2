// redline beside its peers, and beside the bare I/O.

import assert from "node:assert/strict";

import fs from "node:fs";
import path from "node:path";

import { EditTool } from "@google/gemini-cli-core/dist/src/tools/edit.js";

import { Mcp, filesystemServer, layOut, read, root, timed } from "./clients.mjs";
import * as corpus from "./corpus.mjs";
import { median, ms, race, rounded, table } from "./timing.mjs";

const { KB, MB } = corpus;
export const IO = "I/O";

/** It runs in this process, so it pays for no pipe. */
const gemini = new EditTool(
  /** @type {any} */ ({
    isPlanMode: () => false,
    getTargetDir: () => root,
    getApprovalMode: () => "yolo",
    validatePathAccess: () => null,
    getDisableLLMCorrection: () => true,
    getMemoryContextManager: () => undefined,
    getUsageStatisticsEnabled: () => false,
    getFileSystemService: () => ({
      readTextFile: (/** @type {string} */ file) => fs.promises.readFile(file, "utf8"),
      writeTextFile: (/** @type {string} */ file, /** @type {string} */ text) => fs.promises.writeFile(file, text),
    }),
  }),
  /** @type {any} */ ({}),
);

/** Reads each file and replaces it with itself, as durably as redline does. @param {string[]} names */
export function bareIo(names) {
  const sync = (/** @type {string} */ file) => {
    const handle = fs.openSync(file, "r");
    fs.fsyncSync(handle);
    fs.closeSync(handle);
  };
  const files = names.map((name) => path.join(root, name));
  const started = performance.now();
  let forking = 0;
  const syncDisk = () => {
    const before = performance.now();
    const { ownTime } = timed("sync --file-system .");
    forking += performance.now() - before - ownTime;
  };
  files.forEach((file) => fs.writeFileSync(`${file}.new`, fs.readFileSync(file)));
  if (files.length > 1) syncDisk();
  else sync(`${files[0]}.new`);
  files.forEach((file) => fs.renameSync(`${file}.new`, file));
  if (files.length > 1) syncDisk();
  else sync(root);
  return { ownTime: performance.now() - started - forking };
}

/** @param {Record<string, number>} times */
export function cells({ redline: ours, [IO]: floor, ...peers }) {
  const best = Math.min(...Object.values(peers));
  return [ms(ours), Object.entries(peers).map(([name, time]) => `${name} ${ms(time)}`).join(", "), `${rounded(best / ours)}x`, ms(floor)];
}

/** Each tool has a file of its own, and swaps `old` and `next` in it, back and forth.
 * @param {string} text @param {string} old @param {string} next @param {number} rounds */
async function overMcp(text, old, next, rounds) {
  const count = text.split(old).length - 1;
  layOut({ redline: text, gemini: text, filesystem: text, IO: text });
  const [ours, theirs] = [new Mcp(), new Mcp(["node", filesystemServer, root])];
  const texts = [text, text.replaceAll(old, next)];
  /** @param {string} name @param {(file: string, from: string, to: string) => any} edit @param {((result: any) => string) | null} diff */
  const swapping = (name, edit, diff) => {
    let turn = 0;
    const run = () => (turn++ % 2 ? edit(path.join(root, name), next, old) : edit(path.join(root, name), old, next));
    return { run, check: (/** @type {any} */ result) => assert.ok(read(name) === texts[turn % 2] && (!diff || diff(result).includes(next)), name) };
  };
  const trials = {
    redline: swapping(
      "redline",
      (file_path, old_string, new_string) => ours.call("replace", { file_path, old_string, new_string, expected_replacements: count }),
      // Its result has no diff of what the caller wrote.
      null,
    ),
    "Gemini CLI": swapping(
      "gemini",
      (file_path, old_string, new_string) =>
        gemini.build({ file_path, old_string, new_string, instruction: "edit", allow_multiple: count > 1 }).execute({ abortSignal: new AbortController().signal }),
      (result) => result.returnDisplay.fileDiff,
    ),
    // It can replace only one place with each edit.
    edit_file: swapping(
      "filesystem",
      (file, oldText, newText) => theirs.call("edit_file", { path: file, edits: Array(count).fill({ oldText, newText }) }),
      (result) => result.content[0].text,
    ),
    [IO]: { run: () => bareIo(["IO"]), check: () => assert.ok(read("IO") === text) },
  };
  const times = await race(trials, rounds);
  [ours, theirs].forEach((server) => server.stop());
  return cells(times);
}

/** @param {number} bytes @param {number} rounds */
function oneEdit(bytes, rounds) {
  const text = corpus.text(bytes);
  const middle = text.indexOf("\n", text.length / 2) + 1;
  return overMcp(`${text.slice(0, middle)}max_bench_retries = 3\n${text.slice(middle)}`, "max_bench_retries = 3", "max_bench_retries = 5", rounds);
}

/** @param {Record<string, string>} files @param {string} pattern @param {string} template @param {string} peer @param {string} script */
async function overCli(files, pattern, template, peer, script) {
  const expected = Object.entries(files).map(([name, text]) => [name, text.replace(new RegExp(pattern, "g"), template)]);
  const changed = expected.filter(([name, text]) => text !== files[name]).map(([name]) => name);
  const before = () => layOut(files);
  const check = () => assert.ok(expected.every(([name, text]) => read(name) === text));
  const shell = (/** @type {string} */ script) => () => timed(script, pattern, template);
  const trials = {
    redline: { before, run: shell('"$0" sub --yes --regex "$1" "$2" .'), check },
    [peer]: { before, run: shell(script), check },
    "with a sync after": { before, run: shell(`${script} && sync --file-system .`), check },
    [IO]: { before, run: () => bareIo(changed), check: () => assert.ok(changed.every((name) => read(name) === files[name])) },
  };
  return cells(await race(trials, 7));
}

/** @param {string} pattern @param {string} template */
const inOneFile = (pattern, template) => overCli({ file: corpus.text(50 * MB) }, pattern, template, "sd", 'sd "$1" "$2" file');

/** @param {string} pattern @param {string} template */
function inTree(pattern, template) {
  const tree = corpus.files.slice(0, 1700).map(({ extension, text }, index) => [`${index % 10}/${index % 70}/${index}.${extension}`, text]);
  assert.equal(tree.length, 1700);
  return overCli(Object.fromEntries(tree), pattern, template, "ripgrep + sd", 'rg --files-with-matches --null "$1" . | xargs -0 sd "$1" "$2"');
}

/** A pattern that is hard for a backtracker, beside the engine whose rules redline follows.
 * @param {string} text @param {string} search */
async function besideNode(text, search) {
  layOut({ redline: text, node: text, IO: text });
  const [server, expected] = [new Mcp(), text.replace(new RegExp(search, "g"), "found")];
  assert.ok(expected !== text);
  const trial = (/** @type {string} */ name, /** @type {(file: string) => unknown} */ edit) => ({
    before: () => fs.writeFileSync(path.join(root, name), text, { flush: true }),
    run: () => edit(path.join(root, name)),
    check: () => assert.ok(read(name) === expected, name),
  });
  const times = await race(
    {
      redline: trial("redline", (file) => server.call("search_and_replace", { path: file, search, replace: "found", use_regex: true })),
      Node: trial("node", (file) => fs.writeFileSync(file, fs.readFileSync(file, "utf8").replace(new RegExp(search, "g"), "found"))),
      [IO]: { run: () => bareIo(["IO"]), check: () => assert.ok(read("IO") === text) },
    },
    5,
  );
  server.stop();
  return cells(times);
}

const longLine = () => `error ${corpus.text(20 * KB).replaceAll("name", "word").replaceAll("\n", " ")} error\nerror: name\n`;

async function starting() {
  layOut({});
  const start = (/** @type {string[] | undefined} */ command) => {
    const server = new Mcp(command);
    assert.ok(server.request("tools/list", {}).tools.length > 0);
    const measured = { time: server.firstAnswer, memory: server.megabytes("VmRSS") };
    server.stop();
    return measured;
  };
  const runs = Array.from({ length: 15 }, () => [start(undefined), start(["node", filesystemServer, root])]);
  const [ours, theirs] = [0, 1].map((side) => ({ time: median(runs.map((run) => run[side].time)), memory: median(runs.map((run) => run[side].memory)) }));
  const both = (/** @type {typeof ours} */ { time, memory }) => `${ms(time)}; ${rounded(memory)} MB`;
  return [both(ours), `edit_file ${both(theirs)}`, `${rounded(theirs.time / ours.time)}x; ${rounded(theirs.memory / ours.memory)}x`, ""];
}

const CALLS = /** @type {const} */ (["(\\w+)\\(\\)", "$1(void)"]);
const NAMES = /** @type {const} */ (["\\bget_(\\w+)", "fetch_$1"]);

export const againstPeers = () =>
  table(["Work", "redline", "Peers", "Against the fastest", "Plain durable I/O"], {
    "one edit in 16 KB, warm MCP": () => oneEdit(16 * KB, 400),
    "one edit in 10 MB, warm MCP": () => oneEdit(10 * MB, 21),
    "a common word all through 250 KB, warm MCP": () => overMcp(corpus.text(250 * KB), "self", "this_one", 41),
    "`(\\w+)\\(\\)` in a 50 MB file, `redline sub`": () => inOneFile(...CALLS),
    "`\\bget_(\\w+)` in a 50 MB file": () => inOneFile(...NAMES),
    "`(\\w+)\\(\\)` over 1,700 files": () => inTree(...CALLS),
    "`\\bget_(\\w+)` over 1,700 files": () => inTree(...NAMES),
    "`(?=.*error)(?=.*name).*` on a 20 KB line, warm MCP": () => besideNode(longLine(), "(?=.*error)(?=.*name).*"),
    "`(\\w+\\s?)+;$` on 26 letters that it misses, warm MCP": () => besideNode(`${"a".repeat(26)}!\nend;`, "(\\w+\\s?)+;$"),
    "start to first answer; idle memory": starting,
  });
