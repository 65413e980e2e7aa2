// Deletions and moves in the plugin's diff.

import assert from "node:assert/strict";
import { test } from "node:test";

import { insert, openReview, quit, start } from "./neovim/plugin.mjs";
import { DELETE, EDIT, FILES, MOVE, patchOf, texts } from "./support/patch.mjs";

test("a patch is adjusted file by file, and the window follows a move", async (t) => {
  const { project, nvim, agent } = await start(t, FILES);
  const call = agent.call("apply_patch", { patch: patchOf(EDIT, DELETE, MOVE) });
  await openReview(nvim);
  await nvim.shows("Deletes gone.txt. Moves old.txt to lib/new.txt.");
  nvim.type("\\x]f");
  await nvim.shows(/gone\.txt +DELETED.*\n- +goodbye/);
  await insert(nvim, "ispared");
  await nvim.shows("KEPT, with this text");
  nvim.type("u");
  await nvim.shows("DELETED");
  nvim.type("]f");
  await nvim.shows(/old\.txt +MOVED to lib\/new\.txt/);
  await insert(nvim, "A by hand");
  nvim.type("\\a");
  assert.equal((await call).status, "applied");
  assert.deepEqual(texts(project), { "edited.txt": "one\n", "lib/new.txt": "first\nproposed by hand\n" });
  await nvim.shows(/^first\nproposed by hand\n[^]*^lib\/new\.txt/m);
  await insert(nvim, "ggA line");
  await quit(nvim, ":wq");
  assert.deepEqual(texts(project), { "edited.txt": "one\n", "lib/new.txt": "first line\nproposed by hand\n" });
});

test("text typed during the review stops a move, and stays", async (t) => {
  const { project, nvim, agent } = await start(t, FILES);
  const call = agent.call("apply_patch", { patch: patchOf(EDIT, DELETE, MOVE) });
  await openReview(nvim);
  await insert(nvim, "gTA mine");
  nvim.type("gt");
  await nvim.shows("old.txt has unsaved text");
  nvim.type("\\a");
  assert.equal((await call).error.code, "conflict");
  assert.deepEqual(texts(project), FILES);
  await nvim.shows("first mine");
});

test(":Redline apply_patch reviews the patch in the buffer", async (t) => {
  const { project, nvim } = await start(t, { "fix.patch": patchOf(DELETE), ...FILES });
  await nvim.enter(":Redline apply_patch");
  await nvim.shows(/Delete gone\.txt[^]*DELETED/);
  nvim.type("\\a");
  await nvim.shows("Deleted gone.txt");
  assert.deepEqual(Object.keys(texts(project)), ["edited.txt", "fix.patch", "old.txt"]);
});
