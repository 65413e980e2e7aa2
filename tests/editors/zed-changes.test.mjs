// Zed while things change: a shell writes, the person types in the target, a change is undone.

import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";

import { until } from "./support/project.mjs";
import { adjust, clearMessages, review, start } from "./zed/reviewing.mjs";

test("things change around a review", async (t) => {
  // Zed hides a message after five seconds, which can be less than it takes to read the screen.
  const settings = { global_lsp_settings: { notifications: { dismiss_timeout_ms: 30_000 } } };
  const { project, zed, agent } = await start(t, { "first.txt": "first\n" }, settings);
  const replace = (name, old_string, new_string) => project.callOnce("replace", { file_path: project.path(name), old_string, new_string });
  const holds = (name, text) =>
    until(async () => `${text} in place of ${await agent.read(name)}`, async () => (await agent.read(name)) === text);
  const open = async (name, text) => {
    project.write(name, text);
    await zed.open(name);
  };
  /** All share the window, so a failure ends the test. */
  const step = async (name, body) => {
    let hasPassed = false;
    await clearMessages(zed);
    await t.test(name, async () => {
      await body().finally(() => zed.screenshot(name.replace(/\W+/g, "-")));
      hasPassed = true;
    });
    if (!hasPassed) throw new Error(`failed: ${name}`);
  };

  await step("a shell's change under a clean buffer is read and kept", async () => {
    await open("clean.txt", "alpha\nbeta\n");
    fs.appendFileSync(project.path("clean.txt"), "shell\n");
    assert.equal(await agent.read("clean.txt"), "alpha\nbeta\nshell\n");
    const called = replace("clean.txt", "alpha", "proposed");
    await review(zed);
    await zed.click("Accept");
    await zed.isOn("clean.txt");
    await zed.press("ctrl+s");
    assert.equal((await called).saved, true);
    assert.equal(project.read("clean.txt"), "proposed\nbeta\nshell\n");
  });

  await step("a change to a buffer alone is undone there", async () => {
    await open("undo.txt", "wolf\nend\n");
    await zed.type("typed ");
    await holds("undo.txt", "typed wolf\nend\n");
    project.run("redline", ["sub", "--yes", "wolf", "sheep", "undo.txt"]);
    await zed.shows("typed sheep");
    project.run("redline", ["undo", "--yes"]);
    await zed.shows("typed wolf");
    assert.equal(project.read("undo.txt"), "wolf\nend\n");
    assert.equal(project.read("clean.txt"), "proposed\nbeta\nshell\n");
  });

  await step("typing before the review opens is shown, and a clash is resolved in its tab", async () => {
    await open("clash.txt", "heading\n\nvalue\n");
    const called = replace("clash.txt", "value", "theirs");
    await zed.shows("Review");
    await zed.press("End");
    await zed.type(" early");
    await zed.press("Down", "Down", "End");
    await zed.type(" mine");
    await holds("clash.txt", "heading early\n\nvalue mine\n");
    await zed.click("Review");
    await zed.shows("theirs");
    await zed.shows("early");
    await zed.shows("between the markers");
    await zed.screenshot("clash");
    await zed.click("Accept");
    await zed.shows("Resolve");
    await zed.screenshot("clash-refused");
    assert.equal(await agent.read("clash.txt"), "heading early\n\nvalue mine\n");
    await zed.click("theirs");
    await zed.action("Reject all");
    await zed.lacks("now");
    await zed.click("Accept");
    await zed.isOn("clash.txt");
    await zed.press("ctrl+s");
    assert.equal((await called).status, "applied");
    assert.equal(project.read("clash.txt"), "heading early\n\ntheirs\n");
  });

  await step("adjustments are kept after a rejection", async () => {
    await open("reject.txt", "keep\nold\n");
    const called = replace("reject.txt", "old", "fresh");
    await review(zed);
    await adjust(zed, "fresh", " words");
    await zed.click("Reject");
    assert.equal((await called).status, "rejected");
    await zed.shows("kept-");
    const kept = project.list().filter((name) => name.startsWith(".redline/kept-"));
    assert.equal(kept.length, 1);
    assert.match(project.read(kept[0]), /^-old\n\+fresh words$/m);
    assert.equal(await agent.read("reject.txt"), "keep\nold\n");
  });

  await step("a shell's change under typing is merged, and no save erases it", async () => {
    await open("both.txt", "alpha\n\nbeta\n\nend\n");
    await zed.type("typed ");
    await holds("both.txt", "typed alpha\n\nbeta\n\nend\n");
    fs.appendFileSync(project.path("both.txt"), "shell\n");
    assert.equal(await agent.read("both.txt"), "typed alpha\n\nbeta\n\nend\nshell\n");
    const called = replace("both.txt", "beta", "proposed");
    await review(zed);
    await zed.click("Accept");
    await zed.isOn("both.txt");
    await zed.shows("proposed");
    await zed.shows("shell");
    await zed.screenshot("merged");
    assert.match(project.read("both.txt"), /shell/);
    await zed.press("ctrl+s");
    await zed.click("Overwrite");
    assert.equal((await called).status, "applied");
    await until("the save", () => project.read("both.txt") === "typed alpha\n\nproposed\n\nend\nshell\n");
  });
});
