// Deletions and moves in the real Helix.

import assert from "node:assert/strict";
import test from "node:test";

import { Helix } from "./helix.mjs";
import { DELETE, EDIT, FILES, MOVE, patchOf, texts } from "./support/patch.mjs";
import { redline } from "./support/project.mjs";

test("a deletion is dropped, a move is adjusted, and undo takes it all back", async (t) => {
  const { project, helix, agent } = await Helix.start(t, FILES);
  const call = agent.call("apply_patch", { patch: patchOf(EDIT, DELETE, MOVE) });
  await helix.review();
  await helix.shows(/Deletes gone\.txt\. Moves old\.txt to lib\/new\.txt\.[^]*is DELETED[^]*rename to lib\/new\.txt/);
  await helix.select("goodbye");
  await helix.action("Reject this file");
  await helix.hides("goodbye");
  await helix.change("proposed", "mine");
  await helix.decide("Accept");
  assert.match((await call).llmContent, /the deletion of gone\.txt/);
  assert.deepEqual(texts(project), { "edited.txt": "uno\n", "gone.txt": "goodbye\n", "lib/new.txt": "first\nmine\n" });
  await helix.isOn("lib/new.txt");
  await helix.enter(":buffer-close");
  await helix.shows("This file is gone from the disk");
  await helix.quit();
  project.run(redline, ["undo", "--yes"]);
  assert.deepEqual(texts(project), FILES);
});
