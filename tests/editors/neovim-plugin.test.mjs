// The plugin as `redline setup neovim` installs it, in a terminal of 80 columns.

import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";

import { inTerminal, pluginProject } from "./neovim/editor.mjs";
import { IN_REVIEW, openReview, quit, start } from "./neovim/plugin.mjs";
import { until } from "./support/project.mjs";
import { Terminal } from "./support/terminal.mjs";

test("an agent's edit to unsaved text is adjusted and accepted, and the next rejected", async (t) => {
  const { project, nvim, agent, replace } = await start(t, { notes: "\ufeffone\r\ntwo\r\n" });
  nvim.type("Gounsaved");
  await nvim.press("Escape");
  await until("the unsaved text", async () => (await agent.read("notes")).includes("unsaved"));
  const accepted = replace("notes", "unsaved", "proposed\nlines");
  await openReview(nvim);
  await nvim.shows(/Replace 1 occurrence in notes +\+2 -1\n<CR> accept +<BS> reject/);
  nvim.type("A and adjusted");
  await nvim.press("Escape");
  await nvim.enter(":w");
  await nvim.shows("Saving does not accept");
  assert.equal(project.read("notes"), "\ufeffone\r\ntwo\r\n");
  nvim.type("\\a");
  const outcome = await accepted;
  const expected = "\ufeffone\r\ntwo\r\nproposed and adjusted\r\nlines\r\n";
  assert.equal(project.read("notes"), expected);
  assert.deepEqual([outcome.status, outcome.saved, outcome.modifiedByUser], ["applied", true, true]);
  assert.match(outcome.userEdits, /\+proposed and adjusted/);

  const rejected = replace("notes", "two", "2");
  await openReview(nvim);
  nvim.type("\\r");
  await nvim.shows("because");
  await nvim.enter('spell it "out" | 100%');
  assert.equal((await rejected).status, "rejected");
  assert.match((await rejected).llmContent, /spell it \\?"out\\?" \| 100%/);
  await quit(nvim);
  assert.equal(project.read("notes"), expected);
  assert.deepEqual(project.list(), ["notes"]);
});

test("with no file open, files and hunks are dropped, and closing keeps that for later", async (t) => {
  const long = `old\n${"same\n".repeat(9)}old\n`;
  const { project, nvim, agent } = await start(t, { "a.txt": long, "b.txt": "old\n", "c.txt": "old\n" }, { open: [] });
  const call = agent.call("search_and_replace", { path: ".", search: "old", replace: "new" });
  await openReview(nvim);
  await nvim.shows("1/3 a.txt");
  nvim.type("\\h]f\\x");
  await nvim.shows(/2\/3 b\.txt.*DROPPED/);
  nvim.type("[f[fA!");
  await nvim.press("Escape");
  await nvim.enter(":q");
  await nvim.shows("Kept for later");
  await openReview(nvim);
  nvim.type("\\a");
  assert.equal((await call).status, "applied");
  assert.deepEqual(["a.txt", "b.txt", "c.txt"].map((name) => project.read(name)), [long.replace(/old\n$/, "new\n"), "old\n", "new!\n"]);
  await quit(nvim);
});

test("typing is never interrupted, by a review or by its withdrawal", async (t) => {
  const name = `${"a-very-long-name-".repeat(6)}中文.txt`;
  const project = pluginProject(t, { [name]: "one\n" }, "vim.o.statusline = '[%{g:redline_status}]'");
  const nvim = await inTerminal(project, name);
  nvim.type("otyping");
  await nvim.shows("typing");
  const withdraw = (await project.agent()).propose(name, "one", "1");
  await nvim.shows("[1 to review]");
  nvim.type(" on");
  await nvim.shows("typing on");
  await nvim.press("Escape");
  await openReview(nvim);
  nvim.type("Ahalf");
  await nvim.shows("1half");
  await withdraw();
  await nvim.shows("no longer waits");
  nvim.type(" a word");
  await nvim.shows("1half a word");
  await nvim.press("Escape");
  await nvim.enter(":q");
  await nvim.hides(IN_REVIEW);
  await nvim.enter(":silent w");
  await quit(nvim);
  assert.equal(project.read(name), "one\ntyping on\n");
});

test("redline sub opens its review at once, but not over someone who types", async (t) => {
  const project = pluginProject(t, { "a.txt": "one\n" }, "vim.o.statusline = '[%{g:redline_status}]'");
  const nvim = await inTerminal(project, "a.txt");
  const first = new Terminal(project, ["redline", "sub", "one", "two", "a.txt"]);
  await nvim.shows(IN_REVIEW);
  nvim.type("\\a");
  await first.ended();
  nvim.type("otyping");
  await nvim.shows("-- INSERT --");
  const second = new Terminal(project, ["redline", "sub", "two", "three", "a.txt"]);
  await nvim.shows("[1 to review]");
  nvim.type(" on");
  await nvim.shows("typing on");
  await nvim.press("Escape");
  await nvim.shows(/open with :Redline|Proposed/);
  await nvim.enter(":Redline");
  await nvim.shows(IN_REVIEW);
  nvim.type("\\a");
  await second.ended();
  await nvim.shows("three\ntyping on\n");
  assert.equal(project.read("a.txt"), "three\n");
});

test("a proposal is announced to someone who is in a :terminal", async (t) => {
  const { nvim, replace } = await start(t, { "a.txt": "one\n" }, { open: [] });
  await nvim.enter(":terminal");
  nvim.type("i");
  await nvim.shows("-- TERMINAL --");
  const call = replace("a.txt", "one", "two");
  await nvim.shows("To review: Replace 1 occurrence in a.txt");
  await nvim.enter("echo $((6 * 7))");
  await nvim.shows(/\b42$/m);
  await nvim.press("C-\\", "C-n");
  await openReview(nvim);
  await nvim.enter(":Redline reject");
  assert.equal((await call).status, "rejected");
});

test("a person's commands edit a range, a selection, a closed file and a new one", async (t) => {
  const { project, nvim } = await start(t, { "a.txt": "a1\na2\na3\n", "closed.txt": "shut\r\n" });
  const answer = async (prompt, text) => {
    await nvim.shows(prompt);
    await nvim.enter(text);
  };
  const accept = async (name, text) => {
    await nvim.shows(IN_REVIEW);
    nvim.type("\\a");
    await until(() => `${name} as ${text}:\n${nvim.screen()}`, () => fs.existsSync(project.path(name)) && project.read(name) === text);
  };
  await nvim.enter(":2,3Redline search_and_replace use_regex");
  await answer("Search for:", "^a(\\d)$");
  await answer("Replace with:", "b$1\\t| %");
  await accept("a.txt", "a1\nb2\t| %\nb3\t| %\n");

  await nvim.enter("2G0vl:Redline replace");
  await answer("With:", "c");
  await accept("a.txt", "a1\nc\t| %\nb3\t| %\n");

  await nvim.enter(":Redline replace file_path=closed.txt old_string=shut new_string=still\\ shut");
  await accept("closed.txt", "still shut\r\n");

  await nvim.enter(":1Redline write_to_file");
  await answer("Write to:", "new/folder/b.txt");
  await accept("new/folder/b.txt", "a1\n");

  await nvim.enter(":Redline replace old_string=missing new_string=x");
  await nvim.shows('No match for "missing" in a.txt');
  await quit(nvim);
});
