// The replace panel in the real Zed.

import { test } from "node:test";

import { AFTER_CAPTURES, AFTER_RENAME, CAPTURES, FILES, hasFiles } from "./support/refactor.mjs";
import { start } from "./zed/reviewing.mjs";

test("a rename across case styles is trimmed, mended and undone, and a regex follows", async (t) => {
  const { project, zed } = await start(t, FILES, { use_autoclose: false, buffer_line_height: "standard" });
  const toEndOf = (line) => zed.press("ctrl+Home", ...Array(line - 1).fill("Down"), "End");
  const acceptAll = async () => {
    // The panel's own text says "Accept all" too, so only another action shows that the menu is open.
    await zed.action("Search again");
    // Zed then shows the edit in a tab of its own, which must not come after the file's.
    await zed.isInDiff();
  };
  const saveApp = async (files) => {
    await project.holds("db.txt", files["db.txt"]);
    await zed.open("app.txt");
    await zed.shows(files["app.txt"].split("\n")[1].split(/[, ]/)[0]);
    await zed.press("ctrl+s");
    await hasFiles(project, files);
  };
  await zed.press("Right", "ctrl+period");
  await zed.shows("Search");
  await zed.press("Return");
  await zed.shows("5 matches");
  await zed.type("account");
  await toEndOf(3);
  await zed.type("case-styles");
  await zed.shows("9 matches");
  await toEndOf(28);
  await zed.action("Skip this match", 1);
  await zed.shows("show(account, userName)");
  await toEndOf(26);
  await zed.press("ctrl+shift+k");
  await toEndOf(18);
  await zed.press(...Array(" TEXT".length).fill("BackSpace"));
  await zed.type("_id TEXT UNIQUE");
  await toEndOf(2);
  await zed.type("Id");
  await zed.shows("2 skipped");
  await zed.press("alt+shift+a");
  await zed.screenshot("panel");
  await acceptAll();
  await saveApp(AFTER_RENAME);
  await zed.press("ctrl+Home");
  await zed.action("Undo:", 1);
  await saveApp(FILES);

  await zed.press("ctrl+Home", "Down", "alt+shift+s");
  await zed.shows("2 matches");
  await zed.type(CAPTURES.replace);
  await toEndOf(3);
  await zed.type("regex");
  await toEndOf(1);
  await zed.type(CAPTURES.search.replace("assertEqual", ""));
  await zed.shows("assert rows");
  await toEndOf(16);
  await zed.press("F12");
  await zed.isOn("db.txt");
  await zed.press("ctrl+w");
  await zed.shows("assert rows");
  await acceptAll();
  await saveApp(AFTER_CAPTURES);
});
