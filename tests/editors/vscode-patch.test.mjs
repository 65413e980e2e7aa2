// Deletions and moves in the extension's diff editor.

import assert from "node:assert/strict";
import { test } from "node:test";

import { DELETE, EDIT, FILES, MOVE, patchOf, texts } from "./support/patch.mjs";
import { BUTTON, CURRENT, reviewing } from "./vscode/reviewing.mjs";
import { codeProject, Window } from "./vscode/window.mjs";

const ROW = ".pane-body .monaco-list-row";

test("a patch is adjusted file by file, and the tab follows a move", async (t) => {
  const project = codeProject(t, FILES);
  project.run("redline", ["setup", "vscode", "--yes"]);
  const window = await Window.open(project);
  const { button, review, append } = reviewing(t, window);
  await window.openFile("old.txt");
  const call = (await project.agent("--wait", "280")).call("apply_patch", { patch: patchOf(EDIT, DELETE, MOVE) });
  await review();
  await window.find(ROW, /gone\.txt\s*deleted/).click();
  await window.shows(".tab.active", "Delete gone.txt");
  await window.shows(`${CURRENT}, .line-delete`, "goodbye");
  await window.shows(BUTTON, "Accept");
  await window.screenshot("patch-delete");
  await window.find(ROW, "moved to lib/new.txt").click();
  await window.shows(".tab.active", "Move old.txt to lib/new.txt");
  await append("proposed", " by hand");
  await window.screenshot("patch-move");
  await button("Accept");
  assert.equal((await call).status, "applied");
  assert.deepEqual(texts(project), { "edited.txt": "uno\n", "lib/new.txt": "first\nproposed by hand\n" });
  await window.shows(".tab", /^new\.txt/);
  await window.lacks(".tab", "old.txt");
  await window.shows(".view-line", "by hand");
  await window.screenshot("patch-after");
});
