// `redline apply` in a terminal, with the patch on stdin.

import assert from "node:assert/strict";
import test from "node:test";

import { Helix } from "./helix.mjs";
import { APPLY, Command } from "./support/command.mjs";
import { DELETE, EDIT, FILES, patchOf, texts } from "./support/patch.mjs";
import { Project } from "./support/project.mjs";

const PATCH = patchOf(EDIT, DELETE, "*** Update File: old.txt\n*** Move to: new.txt\n");

async function answerHunks(command, ...answers) {
  await command.shows(/Deletes gone\.txt\. Moves old\.txt to new\.txt\.[^]*Delete gone\.txt[^]*Move old\.txt to new\.txt/);
  await command.answer(APPLY, "h");
  for (const [index, answer] of answers.entries()) await command.answer(`Hunk ${index + 1} of 3`, answer);
  assert.equal(await command.exitCode(), 0);
}

test("none of the rest leaves out a move that has no hunk", async (t) => {
  const project = new Project(t, FILES);
  await answerHunks(new Command(project, ["apply"], { input: PATCH }), "y", "q");
  assert.deepEqual(texts(project), { ...FILES, "edited.txt": "uno\n" });
});

test("redline review asks of a deletion and of a move", async (t) => {
  const { project, helix, agent } = await Helix.start(t, FILES);
  const call = agent.call("apply_patch", { patch: PATCH });
  await helix.shows("To review: ");
  await answerHunks(new Command(project, ["review"]), "n", "y", "y");
  assert.equal((await call).status, "applied");
  assert.deepEqual(texts(project), { "edited.txt": "one\n", "new.txt": FILES["old.txt"] });
});

test("a piped patch opens at once in the editor", async (t) => {
  const { project, helix } = await Helix.start(t, FILES);
  const command = new Command(project, ["apply"], { input: patchOf(DELETE) });
  await helix.isOn("gone.txt.diff");
  await helix.decide("Accept");
  assert.equal(await command.exitCode(), 0);
  assert.deepEqual(Object.keys(texts(project)), ["edited.txt", "old.txt"]);
});
