// A real agent's whole task, reviewed in Zed with the keys counted.

import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";

import { Claude, edit, read } from "./agents/index.mjs";
import * as task from "./agents/task.mjs";
import { LOOK_MS, until } from "./support/project.mjs";
import { decide, review, start } from "./zed/reviewing.mjs";

const [KEEP, REVERT, COMMENT, NEXT] = ["y", "n", "m", "j"].map((letter) => `alt+shift+${letter}`);

test("a whole task", async (t) => {
  // Zed would look for Python's own servers on the network.
  const settings = { languages: { Python: { language_servers: ["redline"] } } };
  const { project, zed } = await start(t, { "A.txt": "top\n\nwolf\n\nmiddle\n", ...task.FILES }, settings);
  const agent = new Claude(project);
  agent.setup();
  const count = () => JSON.parse(project.run("redline", ["changes", "--json"])).files.flatMap(({ changes }) => changes).length;

  /** The first change is in the file `first`. Gives the number of keys. */
  const keepEach = async (first) => {
    await zed.press(NEXT);
    await zed.isOn(first);
    let keys = 1;
    // Nothing tells when the cursor has moved. A key that comes before then keeps nothing, and is pressed again.
    for (let left = count(); left > 0; left = count()) {
      await until(`fewer than ${left} changes`, async () => {
        keys++;
        await zed.press(KEEP);
        return until("a keep", () => count() < left, 3).catch(() => false);
      });
    }
    return keys;
  };

  await t.test("a verdict key takes the adjustments of the tab that it closes", async () => {
    for (const [verdict, text] of [["Reject", "old\n"], ["Accept", "fresh words\n"]]) {
      project.write("B.txt", "old\n");
      const called = project.callOnce("replace", { file_path: project.path("B.txt"), old_string: "old", new_string: "fresh" });
      await review(zed);
      await zed.isInDiff();
      await zed.press("ctrl+End", "Up", "End");
      await zed.type(" words");
      await decide(zed, verdict);
      assert.match((await called).llmContent, /\+fresh words/);
      assert.equal(project.read("B.txt"), text);
    }
    fs.rmSync(project.path(await project.keeps("+fresh words")));
  });

  await t.test("in a .diff, the key asks nothing and takes the adjustments", async () => {
    ["B.txt", "C.txt"].forEach((name) => project.write(name, "wet\n"));
    const called = project.callOnce("search_and_replace", { path: ".", search: "wet", replace: "fresh", glob: "[BC].txt" });
    await review(zed);
    await zed.shows("Reason");
    await zed.press("ctrl+End", "Up", "End");
    await zed.type(" words");
    await sleep(LOOK_MS);
    await zed.press("alt+shift+a");
    assert.match((await called).llmContent, /\+fresh words/);
    assert.deepEqual([project.read("B.txt"), project.read("C.txt")], ["fresh\n", "fresh words\n"]);
    await zed.isOn("A.txt");
  });

  await t.test("before: one key accepts each edit, and leaves no tab and no prompt", async () => {
    const run = await agent.start(task.STEPS, { shell: true });
    await review(zed);
    let keys = 0;
    for (const { file, content, after } of task.EDITS) {
      const hasLanded = () => fs.existsSync(project.path(file)) && project.read(file).includes(content ?? after);
      // A busy Zed may still show the last prompt, and a key that comes too soon brings its tab back.
      await until(`the edit of ${file}`, async () => {
        keys++;
        await decide(zed, "Accept");
        return until("the edit", hasLanded, 30).catch(() => false);
      }, 180);
    }
    await run.finished();
    await until("no proposal is open", () => !fs.existsSync(project.path(".redline")));
    await zed.isOn("A.txt");
    await zed.lacks("Accept");
    await zed.screenshot("task-before");
    t.diagnostic(`before: one click and ${keys + (await keepEach(`${task.DELETED}.diff`))} keys`);
    assert.deepEqual(task.textsIn(project), task.RESULT);
    for (const name of [task.NEW, task.MOVED.to]) fs.rmSync(project.path(name));
    for (const [name, text] of Object.entries(task.FILES)) project.write(name, text);
  });

  await t.test("a revert leaves unsaved text alone, and the model hears of it and of a comment", async () => {
    project.run("redline", ["mode", "after"]);
    await zed.open("A.txt");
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
    const keys = await keepEach("README.md");
    t.diagnostic(`after: ${keys} keys`);
    assert.deepEqual(task.textsIn(project), task.RESULT);
  });
});
