// The replace panel in the real Helix.

import test from "node:test";

import { Helix } from "./helix.mjs";
import { AFTER_CAPTURES, AFTER_RENAME, CAPTURES, FILES, hasFiles, leavesNothing } from "./support/refactor.mjs";

test("a rename across case styles is trimmed, mended and undone, and a regex follows", async (t) => {
  const project = Helix.project(t, FILES);
  const helix = await Helix.open(project, "app.txt");
  await helix.action("Search and replace…");
  await helix.shows("5 matches in 2 files");
  await helix.insert("i", "account");
  await helix.shows("+1: account = getUserName()");
  await helix.press("j");
  await helix.action("Turn on case-styles");
  await helix.shows("9 matches in 3 files");
  await helix.select("\\+2: legacy");
  await helix.press("x", "d");
  await helix.select("account\\)");
  await helix.action("Skip this match");
  await helix.shows("+3: show(account, userName)");
  await helix.change("account TEXT", "account_id TEXT UNIQUE");
  await helix.select("replace: account");
  await helix.insert("A", "Id");
  await helix.shows("+3: show(accountId, userName)");
  await helix.shows("2 skipped");

  await helix.select("ACCOUNT_ID");
  await helix.press("g", "d");
  await helix.isOn("db.txt");
  await helix.isOn("2:1");
  await helix.enter(":buffer-close");
  await helix.isOn("panel.diff");
  await helix.press("Space", "s");
  await helix.shows("web.txt:1: .account-id {}");
  await helix.press("Escape");
  await helix.action("Accept all");
  await helix.shows("# Replaced 7 occurrences");
  await helix.enter(":write-all");
  await hasFiles(project, AFTER_RENAME);
  await helix.action("Undo: ");
  await project.holds("db.txt", FILES["db.txt"]);
  await helix.shows("Undid");
  await helix.enter(":buffer-close!");
  await helix.isOn("app.txt [+]");
  await helix.save();
  await hasFiles(project, FILES);

  await helix.select("assertEqual");
  await helix.press("Space", "H");
  await helix.shows("search: assertEqual");
  await helix.shows("2 matches in 2 files");
  await helix.insert("i", CAPTURES.replace);
  await helix.press("j");
  await helix.insert("A", "regex");
  await helix.shows("There is no group $1");
  await helix.change("assertEqual", CAPTURES.search);
  await helix.shows("+3: assert rows == 2");
  await helix.alt("y");
  await helix.isOn("app.txt [+]");
  await helix.save();
  await hasFiles(project, AFTER_CAPTURES);
  await helix.quit();
  await leavesNothing(project);
});
