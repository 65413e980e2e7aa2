// Neovim with only lsp/redline.lua, in a terminal of 80 columns: a proposal is a diff file.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";

import { inTerminal, pickAction, plainProject } from "./neovim/editor.mjs";
import { until } from "./support/project.mjs";

const LINES = Array.from({ length: 12 }, (_, index) => `line ${index + 1}\n`).join("");

async function openReview(nvim) {
  await nvim.shows("To review");
  await pickAction(nvim, "Review proposal");
  await nvim.shows(/\.redline\/\S+\.diff/);
}

async function quit(nvim) {
  assert.doesNotMatch(nvim.screen(), /Press ENTER/);
  await nvim.enter(":q");
  await nvim.ended();
}

async function start(t, files) {
  const project = plainProject(t, files);
  const nvim = await inTerminal(project, Object.keys(files)[0]);
  return { project, nvim, agent: await project.agent() };
}

test("a hunk is dropped, a line adjusted, and the rest accepted", async (t) => {
  const { project, nvim, agent } = await start(t, { "a.py": LINES });
  const call = agent.call("search_and_replace", { path: "a.py", search: "line (1|12)\\b", replace: "row $1", use_regex: true });
  await openReview(nvim);
  await pickAction(nvim, "Reject this hunk");
  await until(() => nvim.screen(), () => !/\+row 1\b/.test(nvim.screen()) && nvim.screen().includes("+row 12"));
  await nvim.enter(":%s/^+row 12/& adjusted/");
  await pickAction(nvim, "Accept all");
  await nvim.shows("Save a.py (:w)");
  await nvim.shows(/^a\.py \[\+\]/m);
  assert.equal(project.read("a.py"), LINES);
  await nvim.enter(":w");
  const outcome = await call;
  assert.equal(project.read("a.py"), LINES.replace("line 12", "row 12 adjusted"));
  assert.match(outcome.userEdits, /\+row 12 adjusted/);
  await quit(nvim);
  await until("no trace", () => project.list().join() === "a.py");
});

test("a rejection carries its reason and leaves no trace", async (t) => {
  const { project, nvim, agent } = await start(t, { "a.py": LINES });
  const call = agent.call("replace", { file_path: project.path("a.py"), old_string: "line 5", new_string: "five" });
  await openReview(nvim);
  await nvim.enter(":0put ='# Reason: keep the digits'");
  await pickAction(nvim, "Reject all");
  const outcome = await call;
  assert.equal(outcome.status, "rejected");
  assert.match(outcome.llmContent, /keep the digits/);
  await nvim.shows(/^a\.py /m);
  await until("the closed proposal", () => !project.list().some((name) => name.endsWith(".diff")));
  await quit(nvim);
  assert.equal(project.read("a.py"), LINES);
  await until("no trace", () => project.list().join() === "a.py");
});

test("a file is created in a new folder", async (t) => {
  const { project, nvim, agent } = await start(t, { "a.py": LINES });
  const call = agent.call("write_to_file", { path: "new/folder/b.py", content: "made\n", line_count: 1 });
  await openReview(nvim);
  assert.ok(!project.list().includes("new"));
  await pickAction(nvim, "Accept all");
  assert.equal((await call).saved, true);
  assert.equal(project.read("new/folder/b.py"), "made\n");
  await nvim.shows(/^made$[^]*new\/folder\/b\.py /m);
  await quit(nvim);
});

test("a name of wide characters does not stop Neovim at Press ENTER", async (t) => {
  const path = `${"中文".repeat(15)}.py`;
  const { nvim, agent } = await start(t, { [path]: "old\n" });
  await nvim.press("C-l");
  agent.call("search_and_replace", { path, search: "old", replace: "new" }).catch(() => {});
  await nvim.shows("To review");
  await quit(nvim);
});

test("a change made with ciw is repeated by a code action", async (t) => {
  const { project, nvim } = await start(t, { "a.py": "count = 1\nprint(count)\nrecount(count)\n" });
  await nvim.shows("count = 1");
  nvim.type("ciwtotal");
  await nvim.press("Escape");
  await pickAction(nvim, "Replace 2 more `count` with `total` in this file");
  await nvim.shows("recount(total)");
  await nvim.enter(":w");
  await nvim.shows("written");
  assert.equal(project.read("a.py"), "total = 1\nprint(total)\nrecount(total)\n");
  await quit(nvim);
});

test("a buffer whose file has changed is marked, and each edit to it is one undo step", async (t) => {
  const { project, nvim } = await start(t, { "a.py": "one\n" });
  const agent = await project.agent("--yes");
  project.write("a.py", "one\ntwo\n");
  assert.equal(await agent.read("a.py"), "one\ntwo\n");
  await nvim.shows("W one");
  await nvim.enter(":edit");
  await nvim.shows(/^one\ntwo\n/);
  nvim.type("Gotyped");
  await agent.sees("a.py", "typed");
  await agent.replace("a.py", "one", "1");
  await nvim.press("Escape", "u");
  await nvim.shows("one\ntwo\ntyped\n");
});

for (const adjustment of ["", " adjusted"]) {
  test(`a withdrawn diff ${adjustment ? "with" : "without"} adjustments stays under the person's keys`, async (t) => {
    const { project, nvim, agent } = await start(t, { "a.py": LINES });
    // Insert mode hides the message line.
    await nvim.enter(":lua local show = vim.notify vim.notify = function(text) show(text) vim.fn.writefile({ text }, vim.env.HOME .. '/told', 'a') end");
    await nvim.press("C-l");
    const withdraw = agent.propose("a.py", "line 5", "five");
    await openReview(nvim);
    await nvim.enter("/^+five");
    nvim.type(`A${adjustment}`);
    await nvim.shows("-- INSERT --");
    await withdraw();
    await until("the withdrawal", () => fs.readFileSync(path.join(project.home, "told"), "utf8").split("\n").length > 2);
    nvim.type(" later");
    await nvim.press("Escape");
    await project.keeps(`+five${adjustment} later`);
    await nvim.shows(/\.redline\/\S+\.diff/);
    assert.equal(await agent.read("a.py"), LINES);
  });
}
