// A real agent's whole task, reviewed in the extension with the keys counted.

import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";

import { Claude, edit, read, shell } from "./agents/index.mjs";
import * as task from "./agents/task.mjs";
import { until } from "./support/project.mjs";
import { BUTTON, PROPOSED, reviewing } from "./vscode/reviewing.mjs";
import { codeProject, Window } from "./vscode/window.mjs";

const [KEEP, REVERT, COMMENT, NEXT] = ["y", "n", "m", "j"].map((letter) => `Shift+Alt+${letter}`);
const [KEEP_ALL, MODE, ACCEPT] = ["Control+Shift+Alt+y", "Control+Shift+Alt+m", "Control+Alt+Enter"];
const [STATUS, LINE] = [".statusbar-item", ".monaco-editor.focused .view-line"];

test("a whole task", async (t) => {
  const project = codeProject(t, task.FILES);
  project.run("redline", ["setup", "vscode", "--yes"]);
  const agent = new Claude(project);
  agent.setup();
  const window = await Window.open(project);
  const { button, review, step } = reviewing(t, window);

  let keys = 0;
  const press = (key) => (keys++, window.press(key));
  const counts = (count) => (count > 0 ? window.shows(STATUS, new RegExp(`\\b${count} unreviewed`)) : window.lacks(STATUS, "unreviewed"));
  const begin = () => {
    keys = 0;
    for (const name of [task.NEW, task.MOVED.to]) fs.rmSync(project.path(name), { force: true });
    for (const [name, text] of Object.entries(task.FILES)) project.write(name, text);
    return agent.start(task.STEPS, { shell: true });
  };
  const keepEach = async (count) => {
    await counts(count);
    await press(NEXT);
    for (let left = count; left > 0; left--) {
      await window.shows(".monaco-editor.focused .codelens-decoration", "Keep");
      await window.screenshot(`unreviewed-${left}-of-${count}`);
      await press(KEEP);
      await counts(left - 1);
    }
  };

  await step("before: each verdict opens the next edit", async () => {
    const run = await begin();
    await window.shows(STATUS, "1 to review");
    await press(NEXT);
    for (const { file, content, after } of task.EDITS) {
      // The last review may still be on the screen, with the same words in another file.
      await window.shows(".tab.active", file);
      const words = (content ?? after).split("\n").map((row) => row.trim().replace(/\W/g, "."));
      for (const row of words.filter(Boolean)) await window.shows(PROPOSED, new RegExp(row));
      await window.shows(BUTTON, "Accept");
      await press(ACCEPT);
    }
    await run.finished();
    await keepEach(task.COMMANDS.length);
    t.diagnostic(`before: ${keys} keys`);
    assert.deepEqual(task.textsIn(project), task.RESULT);
  });

  await step("after: one key keeps each hunk", async () => {
    await window.press(MODE);
    await window.shows(STATUS, "Review after");
    await (await begin()).finished();
    await keepEach(task.HUNKS);
    t.diagnostic(`after: ${keys} keys`);
    assert.ok(keys <= task.HUNKS + 5);
    assert.deepEqual(task.textsIn(project), task.RESULT);
  });

  await step("a revert leaves unsaved text alone, and the model hears of it and of a comment", async () => {
    project.write("notes.txt", "top\n\nwolf\n\nmiddle\n\ntiger\n");
    await agent.run([read("notes.txt"), edit("notes.txt", "wolf", "sheep"), edit("notes.txt", "tiger", "kitten")]);
    await counts(2);
    await window.openFile("notes.txt");
    await window.type("typed ");
    await window.decorates("wolf");
    await window.find(LINE, "sheep").click({ position: { x: 5, y: 5 } });
    await window.press(REVERT);
    await counts(1);
    await window.shows(LINE, "wolf");
    await window.press(COMMENT);
    await window.answer("Comment on line 7", "a cat will do");
    await window.shows(".notification-list-item", /comment/i);
    await window.press(KEEP_ALL);
    await counts(0);
    await window.shows(LINE, /typed.top/);
    await window.press("Control+s");
    await project.holds("notes.txt", "typed top\n\nwolf\n\nmiddle\n\nkitten\n");
    const { heard } = await agent.run([read("notes.txt")]);
    for (const text of [/-sheep/, /notes\.txt:7[^]*a cat will do/]) assert.match(heard, text);
  });

  await step("1,000 files open as one review, in which one is reverted and the rest are kept", async () => {
    const names = Array.from({ length: 1000 }, (_, number) => `many/${1000 + number}.txt`);
    for (const name of names) project.write(name, "old\n");
    await agent.run([shell("sed -i s/old/new/ many/*.txt")], { shell: true });
    await counts(1000);
    await window.command("Redline: Review All Changes");
    await window.shows(".tab.active", "1 of 1000");
    await button("Next File");
    await window.shows(".tab.active", "2 of 1000");
    await button("Revert File");
    await window.shows(".pane .monaco-list-row", "to revert");
    await window.screenshot("all-changes");
    await button("Keep All");
    await counts(0);
    await until("the revert", () => project.read(names[1]) === "old\n");
    assert.deepEqual(names.filter((name) => project.read(name) !== "new\n"), [names[1]]);
  });

  await step("the rest of a turn can be left for afterwards", async () => {
    await window.press(MODE);
    await window.lacks(STATUS, "Review after");
    const run = await begin();
    await review();
    await window.command("Redline: Accept, and Review the Rest Afterwards");
    await run.finished();
    await counts(task.HUNKS - 1);
    await window.press("Control+Shift+Alt+n");
    await window.find(".quick-input-list .label-name", "Revert all").click();
    await counts(0);
    assert.deepEqual(task.textsIn(project), { ...task.FILES, [task.NEW]: task.RESULT[task.NEW] });
  });
});
