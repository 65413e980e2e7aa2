// The plugin in a headless Neovim: what its view carries, and what it serves.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";

import { Headless, pluginProject } from "./neovim/editor.mjs";
import { until } from "./support/project.mjs";

const IS_OPEN = "require('redline.review').is_waiting()";

async function start(t, files, init) {
  const project = pluginProject(t, { home: "first\nsecond\n", ...files }, init);
  const nvim = new Headless(project);
  await nvim.edit("home");
  await nvim.flush();
  await project.editorRunning();
  const agent = await project.agent();
  /** Opens the review of a whole text. */
  const propose = async (name, content) => {
    const call = agent.call("write_to_file", { path: name, content, line_count: content.split("\n").length, raw: true });
    await review(nvim);
    return { call };
  };
  return { project, nvim, agent, propose };
}

async function review(nvim) {
  await nvim.until("vim.g.redline_status == '1 to review'");
  // A test can ask again before the server has heard that the review was closed.
  await until("the review", () => nvim.lua(`vim.cmd('Redline') return vim.wait(1000, function() return ${IS_OPEN} end, 5)`));
}

async function accept(nvim, call) {
  await nvim.command("Redline accept");
  await nvim.until("vim.g.redline_status == ''");
  return call;
}

const TEXTS = ["", "\n", "\n\n", "a", "a\n", "a\n\n", "\na", "a\rb\r", "a \t\n  \n", "😀\u2028\f\n", "x\n# vim: set tw=7 ft=lua:\n"];

test("any text passes through the view unchanged", async (t) => {
  const pairs = TEXTS.flatMap((text, index) => [[null, text], [TEXTS.at(index - 1), text], ["old\n", text]]);
  const files = pairs.flatMap(([old], row) => (old === null ? [] : [[`${row}.py`, old]]));
  const { project, nvim, propose } = await start(t, Object.fromEntries(files));
  for (const [row, [old, text]] of pairs.entries()) {
    const { call } = await propose(`${row}.py`, text);
    assert.deepEqual(await nvim.lua("return { vim.bo.filetype, vim.bo.textwidth, #vim.lsp.get_clients({ bufnr = 0 }) }"), ["", 0, 0]);
    const outcome = await accept(nvim, call);
    assert.deepEqual([old, project.read(`${row}.py`), Boolean(outcome.modifiedByUser)], [old, text, false]);
  }
});

test("NUL and CR survive beside an adjustment", async (t) => {
  const { project, nvim, agent } = await start(t, { "a.txt": "a\0b\nc\rd\nold\n" });
  await nvim.edit("a.txt");
  await nvim.flush();
  const call = agent.call("replace", { file_path: project.path("a.txt"), old_string: "old", new_string: "new" });
  await review(nvim);
  await nvim.command("normal! A!");
  await accept(nvim, call);
  assert.equal(project.read("a.txt"), "a\0b\nc\rd\nnew!\n");
});

test("writing a range over its own file keeps the line endings, the BOM and the encoding", async (t) => {
  const bytes = (text) => ({ "dos.txt": Buffer.from(text), "wide.txt": Buffer.from(text, "utf16le") });
  const { project, nvim } = await start(t, bytes("\ufeffa\r\nb\r\n"));
  for (const [name, expected] of Object.entries(bytes("\ufeffb\r\n"))) {
    await nvim.edit(name);
    await nvim.command(`2Redline write_to_file path=${name}`);
    await nvim.until(IS_OPEN);
    await accept(nvim);
    await until(`the bytes of ${name}`, () => fs.readFileSync(project.path(name)).equals(expected));
  }
});

test("a CR before a CRLF survives, with and without an adjustment", async (t) => {
  const { project, nvim, agent } = await start(t, { "a.txt": "a\r\r\nold\r\n" });
  for (const [old_string, new_string, typed] of [["old", "new", ""], ["new", "newer", "!"]]) {
    const call = agent.call("replace", { file_path: project.path("a.txt"), old_string, new_string });
    await review(nvim);
    await nvim.command(`normal! A${typed}`);
    await accept(nvim, call);
    assert.equal(project.read("a.txt"), `a\r\r\n${new_string}${typed}\r\n`);
  }
});

test("every way of closing keeps the adjustments and returns to the same place", async (t) => {
  const init = "vim.opt.diffopt:append('iwhite') vim.cmd('autocmd BufWritePre * %substitute/new/formatted/e')";
  const { project, nvim, propose } = await start(t, { "a.txt": "same\nold\n" }, init);
  await nvim.command("tabnew | tabprevious | vsplit | wincmd l | 2");
  const place = "return { vim.fn.win_getid(), vim.fn.line('.'), vim.fn.tabpagenr('$'), #vim.api.nvim_list_bufs(), vim.o.diffopt, vim.wo.diff }";
  const { call } = await propose("a.txt", "same\nnew\n");
  assert.doesNotMatch(await nvim.lua("return vim.o.diffopt"), /iwhite/);
  await nvim.command("normal! A discarded");
  await nvim.command("edit! | tabprevious");
  const here = await nvim.lua(place);
  await nvim.command("Redline");
  const ways = ["quit", "quit!", "wq", "tabclose", "bdelete!", "bwipeout!", "only", "wincmd t | quit"];
  const places = [];
  for (const way of ways) {
    await nvim.command("normal! GA+");
    await nvim.command(way);
    await nvim.until(`not ${IS_OPEN}`);
    places.push(await nvim.lua(place));
    await review(nvim);
  }
  assert.deepEqual(places, ways.map(() => [here[0], 2, 2, here[3] - 3, `${here[4]},iwhite`, false]));
  assert.equal(project.read("a.txt"), "same\nold\n");
  await accept(nvim, call);
  assert.equal(project.read("a.txt"), `same\nnew${"+".repeat(ways.length)}\n`);
});

test("a dropped new file is not created, also after the review was put off", async (t) => {
  const { project, nvim, propose } = await start(t);
  const { call } = await propose("new/a.txt", "made\n");
  await nvim.command("normal \\h");
  await nvim.command("quit");
  await nvim.until(`not ${IS_OPEN}`);
  await review(nvim);
  assert.equal((await accept(nvim, call)).status, "rejected");
  assert.deepEqual(project.list(), ["home"]);
});

test("a save that fails is reported to the person and to the agent", async (t) => {
  const { project, nvim } = await start(t, {}, "vim.cmd('autocmd BufWritePre * substitute/missing//')");
  const outcome = await (await project.agent("--yes")).replace("home", "first\nsecond", "proposed");
  assert.deepEqual([outcome.saved, project.read("home"), await nvim.lines()], [false, "first\nsecond\n", ["proposed"]]);
  assert.match(outcome.llmContent, /E486/);
  await nvim.until("vim.fn.execute('messages'):find('E486') ~= nil");
});

test("one server takes several projects, a loose file and a renamed buffer", async (t) => {
  const { project, nvim } = await start(t, {}, "vim.lsp.config('redline', { init_options = { review = 'none' } })");
  for (const name of ["other/.git/HEAD", "other/src/b.py", "loose/c.py"]) project.write(`../${name}`, "old\n");
  const folders = "vim.tbl_map(function(folder) return vim.fs.basename(folder.name) end, vim.lsp.get_clients()[1].workspace_folders)";
  const replaceHere = async (from, to) => {
    await nvim.command(`Redline replace old_string=${from} new_string=${to}`);
    await nvim.until(`vim.fn.getline(1) == '${to}'`);
    await nvim.command("write");
  };
  await nvim.edit("../other/src/b.py");
  await replaceHere("old", "new");
  await nvim.edit("../loose/c.py");
  assert.deepEqual(await nvim.lua(`return ${folders}`), ["project", "other"]);
  await replaceHere("old", "new");
  await nvim.command("saveas ../loose/d.py");
  await replaceHere("new", "newer");
  await nvim.edit(".redline/x.diff");
  assert.deepEqual(await nvim.lua(`return { #vim.lsp.get_clients(), ${folders} }`), [1, ["project", "other", "loose"]]);
  assert.deepEqual(["other/src/b.py", "loose/c.py", "loose/d.py"].map((name) => project.read(`../${name}`)), ["new\n", "new\n", "newer\n"]);
});

test("help and checkhealth work", async (t) => {
  // The help filetype needs a parser that conda-forge's Neovim 0.11 does not find.
  const { project, nvim } = await start(t, {}, "vim.cmd('filetype plugin off')");
  const tags = path.join(project.home, ".local/share/nvim/redline/doc/tags");
  const written = fs.readFileSync(tags, "utf8");
  await nvim.lua("vim.cmd.helptags(...)", path.dirname(tags));
  assert.equal(fs.readFileSync(tags, "utf8"), written);
  await nvim.command("help :Redline");
  assert.match(await nvim.lua("return vim.fn.getline('.')"), /\*:Redline\*/);
  await nvim.command("checkhealth redline");
  await nvim.until("vim.bo.filetype == 'checkhealth'");
  const report = (await nvim.lines()).join("\n");
  assert.match(report, /OK redline \S+ is running/);
  assert.doesNotMatch(report, /WARNING|ERROR/);
});

test("both sides open with the start of the first change in sight", async (t) => {
  const lines = (word, count) => Array.from({ length: count }, (_, index) => `${word} ${index}\n`).join("");
  const { nvim, propose } = await start(t, { long: lines("kept", 50) + lines("gone", 60) + lines("end", 50) }, "vim.g.redline_columns = 2");
  const { call } = await propose("long", lines("kept", 50) + lines("end", 50));
  const tops = "vim.cmd('redraw') return vim.tbl_map(function(window) return vim.fn.line('w0', window) end, vim.api.nvim_tabpage_list_wins(0))";
  assert.deepEqual(await nvim.lua(tops), [1, 48, 48]);
  await accept(nvim, call);
});
