// Follows docs/zed.md in the real Zed.

import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";

import { until } from "./support/project.mjs";
import { adjust, closeOthers, review, start, TASK_KEYS } from "./zed/reviewing.mjs";

const [ACCEPT_ALL, REJECT_THIS_HUNK] = [0, 2];

test("an agent's edits are reviewed in the diff tab", async (t) => {
  const { project, zed, agent } = await start(t, {
    "notes.txt": "\ufeffalpha\r\nbeta\r\ngamma\r\n",
    "closed.md": "keep  \r\nold\r\nend\t",
    "src/one.txt": "first\nsame\n",
    "src/two.txt": "second\nsame\n",
  });
  const replace = (name, old_string, new_string) => project.callOnce("replace", { file_path: project.path(name), old_string, new_string });

  await t.test("an adjusted edit lands on unsaved text, with the file's own bytes", async () => {
    await zed.press("End");
    await zed.type(" unsaved");
    await until("the typing", async () => (await agent.read("notes.txt")).includes("alpha unsaved"));
    const called = replace("notes.txt", "unsaved\nbeta", "unsaved\nproposed");
    await review(zed);
    await adjust(zed, "proposed", " by hand");
    assert.doesNotMatch(await agent.read("notes.txt"), /proposed/);
    await zed.click("Accept");
    await zed.isOn("notes.txt");
    await zed.press("ctrl+s");
    const outcome = await called;
    assert.equal(project.read("notes.txt"), "\ufeffalpha unsaved\r\nproposed by hand\r\ngamma\r\n");
    assert.deepEqual([outcome.status, outcome.saved, outcome.modifiedByUser], ["applied", true, true]);
    assert.match(outcome.userEdits, /^-proposed\r?\n\+proposed by hand\r?$/m);
    await closeOthers(zed, project);
  });

  await t.test("a rejection leaves no trace", async () => {
    const state = async () => [project.list(), project.read("notes.txt"), await agent.read("notes.txt")];
    const before = await state();
    const called = replace("notes.txt", "gamma", "unwanted");
    await review(zed);
    await zed.shows("unwanted");
    await zed.click("Reject");
    assert.equal((await called).status, "rejected");
    await zed.isOn("notes.txt");
    await closeOthers(zed, project);
    assert.deepEqual(await state(), before);
  });

  await t.test("saving the tab trims no line of a closed file", async () => {
    const called = replace("closed.md", "old", "fresh");
    await review(zed);
    await adjust(zed, "fresh", " words");
    await zed.press("ctrl+s");
    const copy = project.list().find((name) => name.endsWith("closed.md.txt"));
    await until("the trimmed copy", () => project.read(copy) === "keep\nfresh words\nend\n");
    await zed.click("Accept");
    assert.equal((await called).status, "applied");
    assert.equal(project.read("closed.md"), "keep  \r\nfresh words\r\nend\t");
    await zed.isOn("closed.md");
    await closeOthers(zed, project);
  });

  await t.test("a new file keeps an adjustment that was closed unsaved", async () => {
    const called = project.callOnce("write_to_file", { path: "new/made.txt", content: "new text\n", line_count: 1 });
    await review(zed);
    await zed.shows(".before");
    await zed.type("a brand ");
    await zed.press("ctrl+w");
    await zed.isOn("closed.md");
    await zed.action("Review");
    await zed.shows("brand");
    assert.ok(!fs.existsSync(project.path("new")));
    await zed.click("Accept");
    assert.equal((await called).status, "applied");
    assert.equal(project.read("new/made.txt"), "a brand new text\n");
    await zed.isOn("new/made.txt");
    await closeOthers(zed, project);
  });

  await t.test("several files open as one diff, and code actions decide", async () => {
    const called = project.callOnce("search_and_replace", { path: "src", search: "same", replace: "changed" });
    await review(zed);
    await zed.shows("second");
    await zed.action("this file", REJECT_THIS_HUNK);
    await zed.lacks("first");
    await zed.press("ctrl+End", "Up");
    await zed.action("this file", ACCEPT_ALL);
    assert.equal((await called).status, "applied");
    assert.deepEqual([project.read("src/one.txt"), project.read("src/two.txt")], ["first\nsame\n", "second\nchanged\n"]);
  });
});

test("unsaved adjustments in a tab that redline is not attached to are not passed over", async (t) => {
  const { project, zed } = await start(t, {
    "open.md": "Attached.\n",
    plain: "keep\nold\n",
    ".zed/settings.json": JSON.stringify({ languages: { "Plain Text": { language_servers: [] } } }),
  });
  const called = project.callOnce("replace", { file_path: project.path("plain"), old_string: "old", new_string: "fresh" });
  await review(zed);
  await adjust(zed, "fresh", " words");
  await zed.click("Accept");
  await zed.shows("cannot see unsaved changes");
  assert.equal(project.read("plain"), "keep\nold\n");
  await zed.press("ctrl+s");
  const copy = project.list().find((name) => name.endsWith("plain.txt"));
  await until("the saved copy", () => project.read(copy).includes("words"));
  await zed.click("Accept as saved");
  assert.equal((await called).modifiedByUser, true);
  assert.equal(project.read("plain"), "keep\nfresh words\n");
});

test("the tasks take the selection and the file as text", async (t) => {
  const [name, line] = ["it's $HOME; `x`.txt", "$(touch ran) '\"; touch ran # $ZED_ROW"];
  const { project, zed } = await start(t, { [name]: `${line}\nmiddle\nlast\n` });
  const runTask = async (label, question, answers) => {
    await zed.press(`ctrl+alt+${TASK_KEYS[label]}`);
    await zed.shows(question);
    await zed.type(answers);
    await zed.shows("You can adjust");
    await zed.click("Accept");
  };
  const save = async (text, question) => {
    await zed.isOn(name);
    await zed.press("ctrl+s");
    await until(() => `${text} in place of ${project.read(name)}`, () => project.read(name) === text);
    await zed.lacks(question);
    await zed.open(name);
  };

  await zed.press("shift+Down", "shift+End");
  await runTask("redline: write to file", "Write the", "copy.txt\r");
  await zed.isOn("copy.txt");
  assert.equal(project.read("copy.txt"), `${line}\nmiddle`);
  await zed.lacks("Write the");

  await zed.open(name);
  await zed.press("ctrl+Home", "shift+End");
  await runTask("redline: replace", "Replace", "\r  first\r\r");
  await save("  first\nmiddle\nlast\n", "Places that match");
  assert.ok(!fs.existsSync(project.path("ran")));
});
