// A real agent's own edit, reviewed in the real Helix.

import assert from "node:assert/strict";
import test from "node:test";

import { Claude, Codex, edit, raw, read } from "./agents/index.mjs";
import { Helix } from "./helix.mjs";

const TEXT = "one\ntwo\nthree\nfour\nfive\n";

async function start(t, Agent, files) {
  const project = Helix.project(t, files);
  const agent = new Agent(project);
  agent.setup();
  return { project, agent, helix: await Helix.open(project, Object.keys(files)[0]) };
}

test("the accept key leaves the buffer current, with nothing to save", async (t) => {
  const name = `it's "a" $x:3.txt`;
  const { project, agent, helix } = await start(t, Claude, { [name]: TEXT });
  const run = await agent.start([read(name), edit(name, "two", "MODEL")]);
  await helix.review();
  await helix.change("MODEL", "PERSON");
  await helix.decide("Accept");
  await helix.isOn(name);
  await helix.shows(/1 +one\s+2 +PERSON\s+3 +three/);
  await helix.shows("Accepted: ");
  await run.finished();
  assert.match(run.heard, /\+PERSON/);
  await helix.insert("O", "typed");
  await helix.save();
  await helix.quit();
  assert.equal(project.read(name), TEXT.replace("two", "typed\nPERSON"));
});

test("it reloads each open file of a patch, and keeps unsaved text", async (t) => {
  const { project, agent, helix } = await start(t, Codex, { "a.txt": TEXT, "b.txt": TEXT, "c.txt": TEXT });
  await helix.enter(":open b.txt c.txt");
  await helix.isOn("c.txt");
  await helix.change("five", "unsaved");
  const sections = ["a", "b", "c"].map((name) => `*** Update File: ${name}.txt\n@@\n-two\n+new ${name}\n`).join("");
  const run = await agent.start([raw("apply_patch", `*** Begin Patch\n${sections}*** End Patch\n`)]);
  await helix.accept(run.finished());
  await helix.shows("safe to overwrite c.txt (:w!)");
  for (const name of ["a", "b", "c"]) {
    await helix.enter(`:open ${name}.txt`);
    await helix.shows(`new ${name}`);
  }
  assert.equal(project.read("c.txt"), TEXT.replace("two", "new c"));
  await helix.enter(":w!");
  await project.holds("c.txt", TEXT.replace("two", "new c").replace("five", "unsaved"));
  await helix.quit();
});

test("after the code action, the buffer is marked as out of date", async (t) => {
  const { agent, helix } = await start(t, Claude, { "a.txt": TEXT });
  const run = await agent.start([read("a.txt"), edit("a.txt", "one", "1")]);
  await helix.review();
  await helix.decide("Accept", "action");
  await run.finished();
  await helix.isOn("a.txt");
  await helix.shows("Out of date");
});
