// A real agent's own edit, reviewed in Zed.

import assert from "node:assert/strict";
import { test } from "node:test";

import { Claude, edit, read, write } from "./agents/index.mjs";
import { adjust, review, start } from "./zed/reviewing.mjs";

test("an agent's own edit is adjusted and written, and the buffer shows it with or without unsaved text", async (t) => {
  const { project, zed, agent: reader } = await start(t, { "first.txt": "alpha\n\nbeta\n\ngamma\n" });
  const agent = new Claude(project);
  agent.setup();

  const first = await agent.start([read("first.txt"), edit("first.txt", "beta", "fresh")]);
  await review(zed);
  await adjust(zed, "fresh", " words");
  await zed.click("Accept");
  await first.finished();
  assert.match(first.heard, /\+fresh words/);
  await zed.isOn("first.txt");
  await zed.shows("fresh words");

  await zed.press("ctrl+Home");
  await zed.type("typed ");
  await reader.sees("first.txt", "typed alpha");
  const second = await agent.start([read("first.txt"), edit("first.txt", "gamma", "proposed")]);
  await review(zed);
  await zed.click("Accept");
  await second.finished();
  await zed.isOn("first.txt");
  await zed.shows("typed alpha");
  await zed.shows("proposed");
  await zed.screenshot("agent-merged");
  assert.equal(project.read("first.txt"), "alpha\n\nfresh words\n\nproposed\n");
});

test("a diff opens at its first change, and the model hears of a dropped hunk and of a reason", async (t) => {
  const text = (first, last) => `${"filler\n".repeat(100)}${first}\n${"same\n".repeat(8)}${last}\n`;
  const { project, zed } = await start(t, { "long.txt": text("wolf", "tiger") });
  const agent = new Claude(project);
  agent.setup();

  const first = await agent.start([read("long.txt"), write("long.txt", text("dropped", "taken"))]);
  await review(zed);
  await zed.shows("taken");
  await zed.screenshot("first-change");
  await zed.click("dropped");
  await zed.action("Reject this hunk", 1);
  await zed.lacks("dropped");
  await zed.click("Accept");
  await first.finished();
  assert.match(first.heard, /-dropped\n\+wolf/);
  assert.equal(project.read("long.txt"), text("wolf", "taken"));

  await zed.isOn("long.txt");
  const second = await agent.start([read("long.txt"), edit("long.txt", "wolf", "unwanted")]);
  await review(zed);
  await zed.click("Comment");
  await zed.shows("line that starts");
  await zed.press("End");
  await zed.type("ask me first");
  await zed.shows("ask me first");
  await zed.screenshot("reason");
  await zed.click("Reject");
  await second.finished();
  assert.match(second.heard, /ask me first/);
  assert.equal(project.read("long.txt"), text("wolf", "taken"));
});
