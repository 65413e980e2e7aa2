// Deletions and moves in the real Zed's diff tab.

import assert from "node:assert/strict";
import { test } from "node:test";

import { DELETE, FILES, MOVE, patchOf, texts } from "./support/patch.mjs";
import { adjust, review, start } from "./zed/reviewing.mjs";

test("a deletion and a move are named in the tab and in the prompt", async (t) => {
  const { project, zed } = await start(t, FILES);

  const deletion = project.callOnce("apply_patch", { patch: patchOf(DELETE) });
  await review(zed);
  await zed.shows("DELETE.gone");
  await zed.shows("goodbye");
  await zed.shows("whole file is deleted");
  await zed.screenshot("patch-delete");
  await zed.click("Accept");
  assert.equal((await deletion).summary, "Deleted gone.txt");

  const move = project.callOnce("apply_patch", { patch: patchOf(MOVE) });
  await review(zed);
  await zed.shows("Move old.txt to");
  await adjust(zed, "proposed", " by hand");
  await zed.screenshot("patch-move");
  await zed.click("Accept");
  assert.equal((await move).status, "applied");
  await zed.isOn("new.txt");
  await zed.screenshot("patch-after");
  assert.deepEqual(texts(project), { "edited.txt": "one\n", "lib/new.txt": "first\nproposed by hand\n" });
});
