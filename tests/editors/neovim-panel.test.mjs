// The replace panel in the real Neovim, with the plugin.

import test from "node:test";

import { pickAction } from "./neovim/editor.mjs";
import { insert, quit, start } from "./neovim/plugin.mjs";
import { AFTER_CAPTURES, AFTER_RENAME, CAPTURES, FILES, hasFiles, leavesNothing } from "./support/refactor.mjs";

test("a rename across case styles is trimmed, mended and undone, and a regex follows", async (t) => {
  const { project, nvim } = await start(t, FILES);
  const leaveInsertMode = async () => {
    await nvim.press("Escape");
    await nvim.hides("-- INSERT --");
  };
  await pickAction(nvim, "Search and replace…");
  await nvim.shows("-- INSERT --");
  await nvim.enter("account");
  nvim.type("case-styles");
  await nvim.shows("9 matches in 3 files");
  await leaveInsertMode();
  await nvim.enter("/^-2: legacy");
  nvim.type("2dd");
  await nvim.enter("/account)");
  nvim.type("\\h");
  await nvim.shows("+3: show(account, userName)");
  await nvim.enter("/account TEXT");
  await insert(nvim, "Caccount_id TEXT UNIQUE");
  await insert(nvim, "2GAId");
  await nvim.shows("+2: ACCOUNT_ID = 1");
  await nvim.shows("2 skipped");

  nvim.type("gO");
  await nvim.shows("db.txt:2: ACCOUNT_ID = 1");
  await nvim.enter(":lclose");
  await nvim.enter("/ACCOUNT_ID");
  nvim.type("gd");
  await nvim.shows(/db\.txt +2,1/);
  await nvim.press("C-o");
  await nvim.shows("panel.diff");
  nvim.type("\\a");
  await hasFiles(project, AFTER_RENAME);
  await nvim.hides("panel.diff");
  await nvim.enter(":Redline undo");
  await hasFiles(project, FILES);

  nvim.type("2G0ve\\S");
  await nvim.shows("2 matches in 2 files");
  await nvim.enter(CAPTURES.replace);
  nvim.type("regex");
  await nvim.shows("There is no group $1");
  await leaveInsertMode();
  await insert(nvim, `gg0WC${CAPTURES.search}`);
  await nvim.shows("+3: assert rows == 2");
  await pickAction(nvim, "Accept all");
  await hasFiles(project, AFTER_CAPTURES);
  await nvim.hides("panel.diff");
  await nvim.enter(":Redline search_and_replace");
  await nvim.shows("files: app.txt");
  await leaveInsertMode();
  await quit(nvim);
  await leavesNothing(project);
});
