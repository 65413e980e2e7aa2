// The replace panel in VS Code, with the extension.

import assert from "node:assert/strict";
import { test } from "node:test";

import { until } from "./support/project.mjs";
import { AFTER_CAPTURES, AFTER_RENAME, CAPTURES, FILES, hasFiles } from "./support/refactor.mjs";
import { codeProject, Window } from "./vscode/window.mjs";

const PANEL = '.monaco-editor.focused[data-uri$=".panel.diff"]';

test("a rename across case styles is trimmed, mended and undone, and a regex follows", async (t) => {
  const project = codeProject(t, FILES, { "files.trimTrailingWhitespace": true });
  project.run("redline", ["setup", "vscode", "--yes"]);
  const window = await Window.open(project);
  await window.page.setViewportSize({ width: 1100, height: 720 });
  const line = (text) => window.shows(".view-line", text);
  const toEndOf = async (text) => {
    await window.find(".view-line", text).click();
    await window.press("End");
  };
  await window.openFile("app.txt");
  await window.codeAction("Search and replace…");
  await window.shows(PANEL);
  await window.type("account");
  await window.press("ArrowDown", "End");
  await window.type("case-styles");
  await line("9 matches in 3 files");
  await toEndOf("+2: legacy");
  await window.press("Control+Shift+K");
  await toEndOf("+3: show(");
  await window.codeAction("Skip this match");
  await line("+3: show(account, userName)");
  await toEndOf("account TEXT");
  await window.press("Control+Backspace", "Control+Backspace");
  await window.type("account_id TEXT UNIQUE");
  await toEndOf("replace: account");
  await window.type("Id");
  await line("+2: ACCOUNT_ID = 1");

  // The first undo takes back the list, which must not come back and trap the second.
  await window.press("Control+z");
  await line("+2: ACCOUNT = 1");
  await window.press("Control+z");
  await window.lacks(".view-line", "replace: accountId");
  await toEndOf("replace: account");
  await window.type("Id");
  await line("+2: ACCOUNT_ID = 1");
  await window.screenshot("panel");

  await window.pick("@db.txt:2", "db.txt:2: ACCOUNT_ID = 1");
  await window.press("F12");
  await window.shows('.monaco-editor.focused[data-uri$="db.txt"]');
  await window.find(".tab", "panel.diff").click();
  await window.find(".editor-actions .action-label", "Accept All").click();
  await hasFiles(project, AFTER_RENAME);
  await window.lacks(".tab", "panel.diff");
  await window.openFile("app.txt");
  await window.codeAction("Undo: ");
  await hasFiles(project, FILES);

  await window.press("Control+Home", "ArrowDown", "Shift+Alt+S");
  await window.shows(PANEL);
  await line("search: assertEqual");
  await window.type(CAPTURES.replace);
  await window.press("ArrowDown", "End");
  await window.type("regex");
  await toEndOf("search: assertEqual");
  await window.type(CAPTURES.search.replace("assertEqual", ""));
  await line("+3: assert rows == 2");
  // A blank at the end of a field is a part of its value, so a save must not trim it.
  await window.press("Control+s");
  const saved = () => project.read(project.list().find((name) => name.endsWith(".panel.diff")));
  await until("the saved panel", () => saved().includes("options: regex"));
  assert.match(saved(), /^files: $/m);
  await window.press("Control+Alt+Enter");
  await hasFiles(project, AFTER_CAPTURES);
  await window.lacks(".tab", "panel.diff");
});
