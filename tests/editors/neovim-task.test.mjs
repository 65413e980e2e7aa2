// A real agent's whole task, reviewed in Neovim with the keys counted.

import assert from "node:assert/strict";
import { test } from "node:test";

import { Claude } from "./agents/index.mjs";
import * as task from "./agents/task.mjs";
import { IN_REVIEW, Person, STOPPED_CLOCK, quit, start } from "./neovim/plugin.mjs";
import { redline, until } from "./support/project.mjs";

const STATUS = "vim.o.statusline = '%f [%{g:redline_status}]'\n";

async function begin(t, mode) {
  const { project, nvim } = await start(t, task.FILES, { init: STOPPED_CLOCK + STATUS });
  const agent = new Claude(project);
  agent.setup();
  project.run(redline, ["mode", mode]);
  return { project, nvim, person: new Person(project, nvim), run: await agent.start(task.STEPS, { shell: true }) };
}

/** Presses `key` on each of `count` changes, and gives the screens. */
async function stepThrough({ nvim, person }, count, key) {
  await nvim.shows(`[${count} unreviewed]`);
  await person.presses("\\", "v");
  const screens = [];
  for (let left = count; left > 0; left--) {
    await nvim.shows(new RegExp(`^${left} left:`, "m"));
    screens.push(nvim.screen());
    await person.presses(key);
  }
  await nvim.shows("[]");
  return screens.join("");
}

test("before: every edit is seen and accepted within 40 keys", async (t) => {
  const { project, nvim, person, run } = await begin(t, "before");
  await nvim.shows("To review");
  await person.presses("\\", "v");
  for (const { file, content, after } of task.EDITS) {
    const rows = (content ?? after).trim().split("\n");
    await until(() => `${rows} in:\n${nvim.screen()}`, () => [`${file}  ${IN_REVIEW}`, ...rows].every((text) => nvim.screen().includes(text)));
    await person.presses("Enter");
  }
  await run.finished();
  await stepThrough({ nvim, person }, task.COMMANDS.length, "Enter");
  t.diagnostic(`${person.keys} keys`);
  assert.ok(person.keys <= 40);
  assert.deepEqual(task.textsIn(project), task.RESULT);
  await quit(nvim);
});

for (const [verb, key, result] of [["kept", "Enter", task.RESULT], ["reverted", "BSpace", task.FILES]]) {
  test(`after: every hunk is seen and ${verb} with one key`, async (t) => {
    const { project, nvim, person, run } = await begin(t, "after");
    await run.finished();
    const seen = await stepThrough({ nvim, person }, task.HUNKS, key);
    t.diagnostic(`${person.keys} keys`);
    assert.ok(person.keys <= task.HUNKS + 5);
    const lastLines = task.EDITS.map(({ content, after }) => (content ?? after).trim().split("\n").at(-1));
    await nvim.enter(":echo 'announced:' execute('messages') =~ 'v steps through them'");
    await nvim.shows("announced: 1");
    for (const text of [...lastLines, "New file", `Moved from ${task.MOVED.from}`, "No longer used"]) assert.ok(seen.includes(text), text);
    await quit(nvim);
    assert.deepEqual(task.textsIn(project), result);
  });
}

test("accepting with the rest afterwards lets the turn through", async (t) => {
  const { project, nvim, person, run } = await begin(t, "before");
  await nvim.shows("To review");
  await person.presses("\\", "v");
  await nvim.shows(IN_REVIEW);
  await person.presses("\\", "A");
  await run.finished();
  await nvim.shows(`[${task.HUNKS - 1} unreviewed]`);
  assert.deepEqual(task.textsIn(project), task.RESULT);
});
