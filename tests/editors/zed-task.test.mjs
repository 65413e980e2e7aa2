// A real agent's whole task, reviewed in Zed with the keys and clicks counted.

import assert from "node:assert/strict";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";

import { Claude, edit, read } from "./agents/index.mjs";
import * as task from "./agents/task.mjs";
import { until } from "./support/project.mjs";
import { start } from "./zed/reviewing.mjs";

const [KEEP, REVERT, COMMENT, NEXT] = ["y", "n", "m", "j"].map((letter) => `alt+shift+${letter}`);

async function begin(t, mode) {
  // Zed would look for Python's own servers on the network.
  const { project, zed, agent: reader } = await start(t, { "A.txt": "start\n", ...task.FILES }, { languages: { Python: { language_servers: ["redline"] } } });
  const agent = new Claude(project);
  agent.setup();
  project.run("redline", ["mode", mode]);
  const changes = () =>
    JSON.parse(project.run("redline", ["changes", "--json"])).files.flatMap((file) => file.changes.map(({ line }) => ({ ...file, line })));
  const counts = (count) => until(() => `${count} of ${JSON.stringify(changes())}`, () => changes().length === count);
  return { project, zed, agent, reader, changes, counts };
}

test("before: each verdict opens the next edit", async (t) => {
  const { project, zed, agent, counts } = await begin(t, "before");
  const run = await agent.start(task.STEPS, { shell: true });
  await zed.click("Review");
  for (const index of task.EDITS.keys()) {
    await zed.shows("You can adjust");
    // A click that comes sooner is taken for the second half of a double click.
    await sleep(700);
    await zed.click("Accept");
    await until("the edit's result", () => run.results.length > task.EDITED.length + index);
  }
  await run.finished();
  await zed.screenshot("task-before");
  await zed.lacks("To review");
  await counts(task.COMMANDS.length);
  assert.deepEqual(task.textsIn(project), task.RESULT);
});

test("after: one key keeps each hunk, a revert leaves unsaved text alone, and the model hears of it and of a comment", async (t) => {
  const { project, zed, agent, reader, changes, counts } = await begin(t, "after");
  await agent.run(task.STEPS, { shell: true });
  await counts(task.HUNKS);
  await zed.press(NEXT);
  for (const [index, change] of changes().entries()) {
    await zed.isAt(change.status === "deleted" ? `old-${encodeURIComponent(change.path)}.diff` : change.path, change.line);
    await zed.screenshot(`unreviewed-${index}`);
    await zed.press(KEEP);
    await counts(task.HUNKS - index - 1);
  }
  t.diagnostic(`after: ${task.HUNKS + 1} keys`);
  assert.deepEqual(task.textsIn(project), task.RESULT);

  project.write("notes.txt", "top\n\nwolf\n\nmiddle\n\ntiger\n");
  await agent.run([read("notes.txt"), edit("notes.txt", "wolf", "sheep"), edit("notes.txt", "tiger", "kitten")]);
  await zed.open("notes.txt");
  await zed.type("typed\r");
  await reader.sees("notes.txt", "typed\ntop");
  await zed.press(NEXT);
  await zed.isAt("notes.txt", 4);
  await zed.press(REVERT);
  await zed.isAt("notes.txt", 8);
  await zed.press(COMMENT);
  await zed.shows("Comment on line");
  await zed.type("a cat will do\r");
  await zed.lacks("Comment on line");
  await zed.press(KEEP);
  await counts(0);
  await zed.press("ctrl+s");
  await project.holds("notes.txt", "typed\ntop\n\nwolf\n\nmiddle\n\nkitten\n");
  const { heard } = await agent.run([read("notes.txt")]);
  for (const text of [/-sheep/, /notes\.txt:8[^]*a cat will do/]) assert.match(heard, text);
});
