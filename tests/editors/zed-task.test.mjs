// A real agent's whole task, reviewed afterwards in Zed with the keys counted.

import assert from "node:assert/strict";
import { test } from "node:test";

import { Claude, edit, read } from "./agents/index.mjs";
import * as task from "./agents/task.mjs";
import { until } from "./support/project.mjs";
import { start } from "./zed/reviewing.mjs";

const [KEEP, REVERT, COMMENT, NEXT] = ["y", "n", "m", "j"].map((letter) => `alt+shift+${letter}`);

test("reviewing afterwards", async (t) => {
  // Zed would look for Python's own servers on the network.
  const settings = { languages: { Python: { language_servers: ["redline"] } } };
  const { project, zed } = await start(t, { "A.txt": "top\n\nwolf\n\nmiddle\n", ...task.FILES }, settings);
  const agent = new Claude(project);
  agent.setup();
  project.run("redline", ["mode", "after"]);
  const count = () => JSON.parse(project.run("redline", ["changes", "--json"])).files.flatMap(({ changes }) => changes).length;

  await t.test("a revert leaves unsaved text alone, and the model hears of it and of a comment", async () => {
    await agent.run([read("A.txt"), edit("A.txt", "wolf", "sheep")]);
    await zed.shows("sheep");
    await zed.press("ctrl+Home");
    await zed.type("typed\r");
    await zed.shows("typed");
    await zed.press("Down", "Down", REVERT);
    await zed.lacks("sheep");
    await zed.press("ctrl+s");
    await project.holds("A.txt", "typed\ntop\n\nwolf\n\nmiddle\n");
    await zed.press("ctrl+Home", COMMENT);
    await zed.shows("for the agent");
    await zed.type("a cat will do\r");
    await zed.lacks("for the agent");
    const { heard } = await agent.run([read("A.txt")]);
    for (const text of [/-sheep/, /A\.txt:1[^]*a cat will do/]) assert.match(heard, text);
  });

  await t.test("one key keeps each hunk of a whole task, and goes to the next", async () => {
    await agent.run(task.STEPS, { shell: true });
    assert.equal(count(), task.HUNKS);
    await zed.press(NEXT);
    await zed.isOn("README.md");
    let keys = 1;
    // Nothing tells when the cursor has moved. A key that comes before then keeps nothing, and is pressed again.
    for (let left = count(); left > 0; left = count()) {
      await until(`fewer than ${left} changes`, async () => {
        keys++;
        await zed.press(KEEP);
        return until("a keep", () => count() < left, 3).catch(() => false);
      });
    }
    t.diagnostic(`${keys} keys`);
    assert.deepEqual(task.textsIn(project), task.RESULT);
  });
});
