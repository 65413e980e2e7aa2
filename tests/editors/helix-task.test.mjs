// A real agent's whole task, reviewed in Helix with the keys counted.

import assert from "node:assert/strict";
import test from "node:test";

import { Claude, edit, read } from "./agents/index.mjs";
import * as task from "./agents/task.mjs";
import { Helix } from "./helix.mjs";
import { redline, until } from "./support/project.mjs";

async function begin(t, mode, steps = task.STEPS) {
  const project = Helix.project(t, task.FILES);
  const agent = new Claude(project);
  agent.setup();
  project.run(redline, ["mode", mode]);
  const helix = await Helix.open(project, "README.md");
  return { project, helix, run: await agent.start(steps, { shell: true }) };
}

/** Presses Alt and `letter` on each of `count` changes, and gives the screens. */
async function stepThrough(helix, count, letter) {
  await helix.alt("j");
  const screens = [];
  for (let left = count; left > 0; left--) {
    await helix.shows(new RegExp(`\\b${left} changes? left`));
    screens.push(helix.screen());
    await helix.alt(letter);
  }
  await helix.shows("Nothing is left to review");
  return screens.join("");
}

const lastLine = ({ content, after }) => (content ?? after).trim().split("\n").at(-1);

test("before: every edit is seen and accepted within 40 keys", async (t) => {
  const { project, helix, run } = await begin(t, "before");
  await helix.shows("To review");
  await helix.alt("y");
  for (const step of task.EDITS) {
    const rows = (step.content ?? step.after).trim().split("\n");
    await until(() => `${rows} in:\n${helix.screen()}`, () => [`+++ b/${step.file}`, ...rows].every((text) => helix.screen().includes(text)));
    await helix.alt("y");
  }
  await run.finished();
  await stepThrough(helix, task.COMMANDS.length, "y");
  t.diagnostic(`${helix.keys} keys`);
  assert.ok(helix.keys <= 40);
  await helix.quit();
  assert.deepEqual(task.textsIn(project), task.RESULT);
});

for (const [verb, letter, result] of [["kept", "y", task.RESULT], ["reverted", "r", task.FILES]]) {
  test(`after: every hunk is seen and ${verb} with one key`, async (t) => {
    const { project, helix, run } = await begin(t, "after");
    await run.finished();
    const seen = await stepThrough(helix, task.HUNKS, letter);
    t.diagnostic(`${helix.keys} keys`);
    assert.ok(helix.keys <= task.HUNKS + 5);
    for (const text of [...task.EDITS.map(lastLine), task.MOVED.to, "No longer used"]) assert.ok(seen.includes(text), text);
    await helix.quit();
    assert.deepEqual(task.textsIn(project), result);
  });
}

test("a doubled key decides one proposal, and the rest can go through", async (t) => {
  const { project, helix, run } = await begin(t, "before");
  await helix.shows("To review");
  await helix.alt("y");
  await helix.shows(`+++ b/${task.NEW}`);
  await helix.alt("y", 2);
  await helix.shows("+++ b/shop/config.py");
  assert.equal(project.read("shop/config.py"), task.FILES["shop/config.py"]);
  await helix.alt("Y");
  await run.finished();
  assert.deepEqual(task.textsIn(project), task.RESULT);
});

test("a key in a buffer that is out of date only reloads it", async (t) => {
  const { project, helix, run } = await begin(t, "after", [read("README.md"), edit("README.md", "# Shop", "# Store")]);
  await run.finished();
  await helix.alt("r");
  await helix.shows(/# Store[^]*Look again/);
  assert.match(project.read("README.md"), /^# Store/);
  await helix.alt("r");
  await helix.shows("1  # Shop");
  await helix.quit();
  assert.equal(project.read("README.md"), task.FILES["README.md"]);
});
