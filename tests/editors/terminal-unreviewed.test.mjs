// `redline review` on unreviewed changes, in a terminal.

import assert from "node:assert/strict";
import test from "node:test";

import { Command } from "./support/command.mjs";
import { DELETE, EDIT, FILES, patchOf, texts } from "./support/patch.mjs";
import { Project } from "./support/project.mjs";

const KEEP = "Keep? [y]es, [n]o: revert all";

test("a skip decides nothing, and a dropped hunk is reverted", async (t) => {
  const project = new Project(t, FILES);
  project.run("redline", ["mode", "after"]);
  const call = { tool: "apply_patch", arguments: { patch: patchOf(EDIT, DELETE) } };
  project.run("redline", ["call"], { input: JSON.stringify(call) });
  const landed = texts(project);
  assert.deepEqual(Object.keys(landed), ["edited.txt", "old.txt"]);

  const skipped = new Command(project, ["review"]);
  await skipped.answer(KEEP, "s");
  assert.equal(await skipped.exitCode(), 0);
  assert.deepEqual(texts(project), landed);

  const review = new Command(project, ["review"]);
  await review.shows("2 unreviewed changes in 2 files");
  await review.answer(KEEP, "h");
  await review.answer("Hunk 1 of 2", "y");
  await review.answer("Hunk 2 of 2", "n");
  await review.shows("Kept 1 change, reverted 1 change");
  assert.deepEqual(texts(project), { ...FILES, "edited.txt": "uno\n" });
});
