// Changes that are made already, reviewed in their own buffers.

import assert from "node:assert/strict";
import { test } from "node:test";

import { Headless, pluginProject } from "./neovim/editor.mjs";
import { Person, STOPPED_CLOCK, insert, quit, start } from "./neovim/plugin.mjs";

const TEXT = "one\ntwo\nthree\nfour\nfive\n";
const STATUS = "vim.o.statusline = '%f%m [%{g:redline_status}]'\n";

/** An agent has made `edits`, each as the arguments of `replace`. */
async function after(t, files, edits, init = "") {
  const started = await start(t, files, { init: STOPPED_CLOCK + STATUS + init, flags: ["--yes"] });
  for (const edit of edits) await started.replace(...edit);
  await started.nvim.shows(`[${edits.length} unreviewed]`);
  return { ...started, person: new Person(started.project, started.nvim) };
}

test("marks follow typing and a formatter, and are no diagnostics", async (t) => {
  const { project, nvim, person } = await after(t, { "a.txt": TEXT }, [["a.txt", "one", "ONE"], ["a.txt", "four\n", ""]]);
  await nvim.shows(/^one\nONE\ntwo\nthree\nfour\nfive\n/);
  await insert(nvim, "ggOmine");
  await nvim.shows(/^mine\none\nONE\ntwo\nthree\nfour\nfive\n/);
  // Many formatters replace every line.
  await nvim.enter(":%!cat");
  await nvim.enter(":echo 'diagnostics:' luaeval('#vim.diagnostic.get()')");
  await nvim.shows("diagnostics: 0");
  await nvim.shows(/^mine\none\nONE\ntwo\nthree\nfour\nfive\n/);
  await person.presses("G");
  await nvim.enter(":Redline revert");
  await nvim.shows("[1 unreviewed]");
  await project.holds("a.txt", TEXT.replace("one", "ONE"));
  await nvim.shows("a.txt[+]");
  await quit(nvim, ":wq");
  assert.equal(project.read("a.txt"), TEXT.replace("one", "mine\nONE"));
});

test("stepping keeps, reverts and comments across files, and the agent hears of it", async (t) => {
  const edits = [["a.txt", "two", "TWO"], ["a.txt", "five", "FIVE"], ["b.txt", "three", "THREE"]];
  const { project, nvim, person, agent } = await after(t, { "a.txt": TEXT, "b.txt": TEXT }, edits);
  await person.presses("\\", "v");
  await nvim.shows("3 left:");
  await person.presses("Enter", "Enter");
  await nvim.shows("2 left:");
  await nvim.press("Enter", "c");
  await nvim.shows("Comment on line 5:");
  await nvim.enter("WHY CAPITALS");
  await person.presses("BSpace");
  await nvim.shows(/1 left:[^]*b\.txt/);
  await person.presses("BSpace");
  await nvim.shows("b.txt []");
  await nvim.hides("left:");
  await project.holds("a.txt", TEXT.replace("two", "TWO"));
  await project.holds("b.txt", TEXT);
  const { llmContent } = await agent.replace("b.txt", "one", "1");
  for (const heard of [/WHY CAPITALS/, /FIVE/, /THREE/]) assert.match(llmContent, heard);
});

test("Escape and an edit give the keys back, the person's own too", async (t) => {
  const init = "vim.cmd([[autocmd BufRead * nnoremap <buffer> <CR> <Cmd>echo 'my' 'key' line('$')<CR>]])";
  const { nvim, person } = await after(t, { "a.txt": TEXT }, [["a.txt", "two", "TWO"]], init);
  for (const [keys, lines] of [[["Escape"], 5], [["G", "d", "d"], 4]]) {
    await person.presses("\\", "v");
    await nvim.shows("1 left:");
    await person.presses(...keys);
    await nvim.hides("1 left:");
    await person.presses("Enter");
    await nvim.shows(`my key ${lines}`);
  }
  await nvim.shows("[1 unreviewed]");
});

test("reverting all asks first, and can be undone", async (t) => {
  const { project, nvim, person } = await after(t, { "a.txt": TEXT, "b.txt": TEXT }, [["a.txt", "two", "TWO"], ["b.txt", "one", "ONE"]]);
  await person.presses("\\", "v");
  await nvim.shows("2 left:");
  await person.presses("X");
  await nvim.shows("Revert 2 changes in 2 files?");
  await person.presses("y");
  await nvim.shows("[]");
  await project.holds("a.txt", TEXT);
  await project.holds("b.txt", TEXT);
  await nvim.enter(":Redline undo");
  await nvim.shows("[2 unreviewed]");
  await nvim.enter(":Redline changes");
  await nvim.shows(/a\.txt\|2\| \+1 -1 +was: two\nb\.txt\|1\| \+1 -1 +was: one/);
});

test("all changes open as one review, which keeps what is left in it", async (t) => {
  const edits = [["a.txt", "one", "ONE"], ["a.txt", "five", "FIVE"], ["b.txt", "three", "THREE"]];
  const { project, nvim, person } = await after(t, { "a.txt": TEXT, "b.txt": TEXT }, edits);
  await nvim.enter(":Redline");
  await nvim.shows(/<CR> keep all +<BS> revert all[^]*1\/2 a\.txt +To keep/);
  await person.presses("Tab", "\\", "h", "Tab");
  await nvim.shows("2/2 b.txt");
  await person.presses("Enter");
  await nvim.shows("a.txt []");
  await project.holds("a.txt", TEXT.replace("one", "ONE"));
  assert.equal(project.read("b.txt"), TEXT.replace("three", "THREE"));
});

test("the code action asks for its comment, and the mode is set by a command", async (t) => {
  const { nvim, agent } = await after(t, { "a.txt": TEXT }, [["a.txt", "one", "ONE"]]);
  await nvim.enter(":lua vim.lsp.buf.code_action({ apply = true, filter = function(it) return it.title:find('^Comment') end })");
  await nvim.shows("Comment on line 1:");
  await nvim.enter("BY ACTION");
  await nvim.enter(":Redline mode after");
  await nvim.enter(":call wait(60000, 'g:redline_mode == \"after\"') | echo 'mode is' g:redline_mode");
  await nvim.shows("mode is after");
  assert.match((await agent.replace("a.txt", "five", "5")).llmContent, /BY ACTION/);
});

test("typing draws nothing anew until it pauses", async (t) => {
  const lines = (word) => Array.from({ length: 1000 }, (_, index) => `${word} ${index}\nsame\n`).join("");
  const project = pluginProject(t, { "a.txt": lines("old") });
  const nvim = new Headless(project);
  await nvim.edit("a.txt");
  await project.editorRunning();
  await (await project.agent("--yes")).call("search_and_replace", { path: "a.txt", search: "old", replace: "new" });
  await nvim.until("vim.g.redline_status == '1000 unreviewed'");
  const drawn = `local paint, count = require('redline.paint'), 0
    local changes = paint.changes
    paint.changes = function(...) count = count + 1 return changes(...) end
    for _ = 1, 20 do vim.api.nvim_buf_set_lines(0, 0, 0, true, { 'typed' }) end
    local at_once = count
    vim.wait(60000, function() return count > 0 end)
    return at_once`;
  assert.equal(await nvim.lua(drawn), 0);
  await nvim.until("require('redline.changes').of(0)[1].line == 20");
});
