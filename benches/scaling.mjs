// Work that no peer does, at one size and at ten times that.

import assert from "node:assert/strict";

import fs from "node:fs";
import path from "node:path";

import { Lsp, Mcp, layOut, read, root, timed } from "./clients.mjs";
import * as corpus from "./corpus.mjs";
import { ms, race, rounded, table } from "./timing.mjs";

const { KB, MB } = corpus;
const file_path = path.join(root, "file");

/** @typedef {{time: number, peaks?: number[]}} Cost */

/** @param {number} large @param {(size: number) => Promise<Cost>} measure */
const scaled = (large, measure) => async () => {
  const [tenth, whole] = [await measure(large / 10), await measure(large)];
  return [ms(tenth.time), ms(whole.time), `${rounded(whole.time / tenth.time)}x`, whole.peaks ? `${whole.peaks.map(rounded).join("; ")} MB` : ""];
};

/** Times `trial`, and stops `server`. The peaks are what came on top of its idle memory, in the first call and in all.
 * @param {Mcp | Lsp} server @param {import("./timing.mjs").Trial} trial @param {number} rounds @returns {Promise<Cost>} */
async function costIn(server, trial, rounds) {
  const idle = server.megabytes("VmRSS");
  await race({ first: trial }, 1);
  const first = server.megabytes("VmHWM") - idle;
  const { time } = await race({ time: trial }, rounds);
  const peaks = [first, server.megabytes("VmHWM") - idle];
  server.stop();
  return { time, peaks };
}

/** One MCP call that turns `text` into `expected`, or where that is the same, misses.
 * @param {string} text @param {string} tool @param {object} args @param {string} expected */
function call(text, tool, args, expected) {
  const before = () => fs.writeFileSync(file_path, text, { flush: true });
  layOut({});
  const server = new Mcp();
  const check = (/** @type {any} */ { content: [{ text: told }] }) => {
    assert.ok(read("file") === expected, told);
    assert.match(told, expected === text ? /tabs/ : /^Re/);
  };
  // A rewrite needs the whole file read, and one read has a limit.
  const pages = tool === "write_to_file" ? Math.ceil(text.split("\n").length / 1000) : 0;
  const readAll = () => Array.from({ length: pages }, (_, page) => server.call("read_file", { path: "file", start_line: page * 1000 + 1, end_line: page * 1000 + 1000 }));
  return costIn(server, { before: () => [before(), readAll()], run: () => server.call(tool, args), check }, 7);
}

/** @param {(text: string) => string} shape */
const oneEdit = (shape) => (/** @type {number} */ bytes) => {
  const half = corpus.text(bytes / 2);
  const [old_string, new_string] = ["bench_one\nbench_two", "bench_one\nbench_three"];
  const [text, expected] = [old_string, new_string].map((middle) => shape(`${half}${middle}\n${half}`));
  return call(text, "replace", { file_path, old_string: shape(old_string), new_string: shape(new_string) }, expected);
};

/** @param {string} search @param {string} replace */
const pattern = (search, replace, shape = (/** @type {string} */ text) => text) => (/** @type {number} */ bytes) => {
  const text = shape(corpus.text(bytes));
  return call(text, "search_and_replace", { path: "file", search, replace, use_regex: true }, text.replace(new RegExp(search, "g"), replace));
};

/** @param {(line: string, index: number, all: string[]) => string} change */
const rewrite = (change) => (/** @type {number} */ count) => {
  const lines = corpus.lines(count);
  const [text, content] = [lines, lines.map(change)].map((lines) => `${lines.join("\n")}\n`);
  return call(text, "write_to_file", { path: "file", content, line_count: count }, content);
};

/** @param {number} bytes */
function miss(bytes) {
  const text = `${corpus.text(bytes)}if (result) {\n\treturn value;\n}\n`;
  return call(text, "replace", { file_path, old_string: "if (result) {\n        return value;\n}", new_string: "" }, text);
}

/** @param {number} bytes */
function opened(bytes) {
  layOut({ file: `bench_count = bench_count + 1\n${corpus.text(bytes)}` });
  const server = new Lsp();
  const uri = server.open("file");
  let version = 1;
  const key = (/** @type {number} */ line, /** @type {number} */ from, /** @type {number} */ to, /** @type {string} */ text) => {
    const range = { start: { line, character: from }, end: { line, character: to } };
    return { method: "textDocument/didChange", params: { textDocument: { uri, version: ++version }, contentChanges: [{ range, text }] } };
  };
  const dryRun = (/** @type {string} */ old_string) => server.command("redline.replace", [{ file_path, old_string, new_string: "x", dry_run: true }]);
  return { server, uri, key, dryRun };
}

/** @param {number} bytes */
function command(bytes) {
  const { server, dryRun } = opened(bytes);
  return costIn(server, { run: () => dryRun("bench_count + 1"), check: (outcome) => assert.equal(outcome.edit.documentChanges[0].edits[0].newText, "x") }, 501);
}

/** @param {number} bytes */
async function keystroke(bytes) {
  const KEYS = 2000;
  const { server, key, dryRun } = opened(bytes);
  const line = read("file").split("\n").length >> 1;
  let keys = "";
  const before = () => (keys = Array.from({ length: KEYS }, (_, index) => server.encode(index % 2 ? key(line, 0, 1, "") : key(line, 0, 0, "k"))).join(""));
  const run = () => [fs.writeFileSync(server.input, keys), server.sync()];
  const { time } = await costIn(server, { before, run, check: () => assert.equal(dryRun("bench_count + 1").status, "proposed") }, 9);
  return { time: time / KEYS };
}

/** @param {number} bytes */
function codeActions(bytes) {
  const { server, uri, key } = opened(bytes);
  server.send(key(0, 6, 11, "total"));
  const cursor = { line: 0, character: 0 };
  const run = () => server.request("textDocument/codeAction", { textDocument: { uri }, range: { start: cursor, end: cursor }, context: { diagnostics: [] } });
  return costIn(server, { run, check: (actions) => assert.match(actions[0].title, /^Replace 1 more/) }, 501);
}

/** @param {number} bytes */
function acceptance(bytes) {
  const text = corpus.text(bytes);
  layOut({});
  const server = new Lsp();
  let id = "";
  const before = () => {
    fs.writeFileSync(file_path, text, { flush: true });
    ({ id } = server.command("redline.search_and_replace", [{ path: "file", search: "self", replace: "this_one" }, "review"]));
    server.command("redline.review", [id]);
    const sheet = path.join(root, `.redline/${id}.file.diff`);
    fs.writeFileSync(sheet, fs.readFileSync(sheet, "utf8").replace("this_one", "adjusted"));
  };
  const expected = text.replaceAll("self", "this_one").replace("this_one", "adjusted");
  return costIn(server, { before, run: () => server.command("redline.accept", [id]), check: () => assert.ok(read("file") === expected) }, 5);
}

/** @param {number} count */
function undo(count) {
  const files = corpus.files.slice(0, count).map(({ text }, index) => [`${index % 70}/${index}`, text]);
  layOut(Object.fromEntries(files));
  const check = () => assert.ok(files.every(([name, text]) => read(name) === text));
  return race({ time: { before: () => timed('"$0" sub --yes return yield .'), run: () => timed('"$0" undo --yes --quiet'), check } }, 5).then(({ time }) => ({ time }));
}

export const scaling = () =>
  table(["Work", "A tenth", "Whole", "Growth", "Peak memory: first call; all"], {
    "LSP: command to `WorkspaceEdit`, 160 KB buffer": scaled(160 * KB, command),
    "LSP: a keystroke, 10 MB buffer": scaled(10 * MB, keystroke),
    "LSP: code actions after a change, 160 KB buffer": scaled(160 * KB, codeActions),
    "LSP: accept an adjusted review of a common word in 10 MB": scaled(10 * MB, acceptance),
    "MCP: one edit, 10 MB": scaled(10 * MB, oneEdit((text) => text)),
    "MCP: one edit, 10 MB of CRLF": scaled(10 * MB, oneEdit((text) => text.replaceAll("\n", "\r\n"))),
    "MCP: one edit, 10 MB with each `e` as `é`": scaled(10 * MB, oneEdit((text) => text.replaceAll("e", "é"))),
    "MCP: one edit, one 10 MB line": scaled(10 * MB, oneEdit((text) => text.replaceAll("\n", " "))),
    "MCP: a common word, 10 MB of CRLF": scaled(10 * MB, pattern("self", "this_one", (text) => text.replaceAll("\n", "\r\n"))),
    "MCP: lookaround, 10 MB": scaled(10 * MB, pattern("(?<=self\\.)(\\w+)(?=\\()", "do_$1")),
    "MCP: a miss and its cause, 10 MB": scaled(10 * MB, miss),
    "MCP: `write_to_file`, 100,000 lines, a tenth changed": scaled(100_000, rewrite((line, index) => (index % 10 ? line : `${line};`))),
    "MCP: `write_to_file`, 100,000 lines, all changed": scaled(100_000, rewrite((line) => `${line};`)),
    "MCP: `write_to_file`, 100,000 lines, reversed": scaled(100_000, rewrite((_, index, all) => all[all.length - 1 - index])),
    "CLI: undo of a rename over 1,700 files": scaled(1700, undo),
  });
