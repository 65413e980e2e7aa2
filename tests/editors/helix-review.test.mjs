// The real Helix, while the diff is adjusted, the target changes or the proposal ends.

import assert from "node:assert/strict";
import test from "node:test";

import { Helix } from "./helix.mjs";

const TEXT = "one\ntwo\nthree\n";

async function acceptAndSave(helix, call) {
  await helix.decide("Accept");
  await helix.shows("Save a.txt");
  await helix.isOn("a.txt [+]");
  await helix.save();
  return call;
}

test("an edit follows its function when look-alikes are swapped", async (t) => {
  const check = (name) => `def ${name}(user):\n    if user.is_admin:\n        return True\n    return False\n\n`;
  const { project, helix, agent } = await Helix.start(t, { "a.txt": check("read") + check("write") });
  const changed = check("read").replace("True", "user.is_active");
  const call = agent.replace("a.txt", check("read"), changed);
  await helix.review();
  await helix.press("g", "a");
  await helix.isOn(" a.txt");
  helix.type("gg5xdgep");
  await agent.sees("a.txt", check("write") + check("read"));
  assert.equal((await acceptAndSave(helix, call)).status, "applied");
  assert.equal(project.read("a.txt"), check("write") + changed);
});

for (const [how, keys] of [["deleted", "xd"], ["turned into context", "ghr "]]) {
  test(`the last of three adjacent matches stays in place when its - line is ${how}`, async (t) => {
    const { project, helix, agent } = await Helix.start(t, { "a.txt": "old a\nold b\nold c\n" });
    const call = agent.call("search_and_replace", { path: "a.txt", search: "old", replace: "new" });
    await helix.review();
    await helix.select("-old c");
    helix.type(keys);
    await helix.select("\\+new c");
    helix.type("xd");
    await helix.hides("new c");
    assert.deepEqual([(await acceptAndSave(helix, call)).replacements, project.read("a.txt")], [2, "new a\nnew b\nold c\n"]);
  });
}

test("a reason counts where Helix has indented it", async (t) => {
  const { helix, agent } = await Helix.start(t, { "a.txt": "    one\n    two\n" });
  const call = agent.replace("a.txt", "two", "2");
  await helix.review();
  await helix.select("one");
  await helix.insert("o", "# Reason: spell it out");
  await helix.shows(/\d {3,}# Reason: spell/);
  await helix.decide("Reject");
  assert.deepEqual([(await call).status, /spell it out/.test((await call).llmContent)], ["rejected", true]);
});

test("Alt-R rejects the proposal, and one that came meanwhile", async (t) => {
  const { project, helix, agent } = await Helix.start(t, { "a.txt": TEXT, "b.txt": TEXT });
  const first = agent.replace("a.txt", "two", "2");
  await helix.review();
  const second = agent.replace("b.txt", "two", "2");
  await helix.shows(/To review: .*b\.txt/);
  await helix.alt("R");
  assert.deepEqual([(await first).status, (await second).status], ["rejected", "rejected"]);
  await helix.hides(".diff");
  await helix.quit();
  assert.deepEqual(project.list().map((name) => project.read(name)), [TEXT, TEXT]);
});

test("a cancelled proposal keeps its adjustments, also those typed afterwards", async (t) => {
  const { project, helix, agent } = await Helix.start(t, { "a.txt": TEXT });
  const withdraw = agent.propose("a.txt", "two", "deux");
  await helix.review();
  await helix.change("deux", "zwei");
  await withdraw();
  await helix.shows(await project.keeps("+zwei"));
  await helix.isOn(".diff [+]");
  await helix.insert("A", " later");
  await project.keeps("+zwei later");
  assert.equal(project.read("a.txt"), TEXT);
});

test("a rejection keeps the adjustments, and says where", async (t) => {
  const { project, helix, agent } = await Helix.start(t, { "a.txt": TEXT });
  const call = agent.replace("a.txt", "two", "deux");
  await helix.review();
  await helix.change("deux", "zwei");
  await helix.decide("Reject");
  assert.equal((await call).status, "rejected");
  await helix.shows(await project.keeps("+zwei"));
  await helix.quit();
  assert.equal(project.read("a.txt"), TEXT);
});

test("quitting keeps the adjustments, and the next Helix says where", async (t) => {
  const { project, helix, agent } = await Helix.start(t, { "a.txt": TEXT });
  const call = agent.replace("a.txt", "two", "deux");
  await helix.review();
  await helix.change("deux", "zwei");
  await helix.enter(":qa!");
  await helix.ended();
  assert.notEqual((await call).status, "applied");
  const kept = await project.keeps("+zwei");
  await new Helix(project, ["hx", "a.txt"], { columns: 140 }).shows(kept);
  assert.equal(project.read("a.txt"), TEXT);
});

test("a review shows what was typed since the proposal", async (t) => {
  const { project, helix, agent } = await Helix.start(t, { "a.txt": TEXT });
  const call = agent.replace("a.txt", "three", "3");
  await helix.shows("To review: ");
  await helix.insert("A", " typed");
  await helix.press("Space", "v");
  await helix.shows(/ one typed\n[^]*-three\n.*\+3/);
  assert.deepEqual([(await acceptAndSave(helix, call)).modifiedByUser, project.read("a.txt")], [false, "one typed\ntwo\n3\n"]);
});

for (const [action, line] of [["Take the proposed lines", "deux"], ["Keep the current lines", "two typed"]]) {
  test(`a clash is shown in the diff, and resolved there by "${action}"`, async (t) => {
    const { project, helix, agent } = await Helix.start(t, { "a.txt": TEXT });
    const call = agent.replace("a.txt", TEXT, "one\ndeux\nthree\nfour\n");
    await helix.shows("To review: ");
    await helix.change("two", "two typed");
    await helix.press("Space", "v");
    await helix.shows(/<<<<<<<[^]*two typed[^]*deux[^]*>>>>>>>/);
    await helix.decide("Accept");
    await helix.shows(/^\S.*conflict.*\s*$(?![^])/m);
    await helix.isOn(".diff");
    await helix.action(action);
    await helix.hides("<<<<<<<");
    assert.deepEqual([(await acceptAndSave(helix, call)).status, project.read("a.txt")], ["applied", `one\n${line}\nthree\nfour\n`]);
  });
}

test("a clash that arises while the diff is open is marked, and reviewed again with the adjustments", async (t) => {
  const { project, helix, agent } = await Helix.start(t, { "a.txt": TEXT });
  const call = agent.replace("a.txt", "two", "deux");
  await helix.review();
  await helix.change("deux", "zwei");
  await helix.press("g", "a");
  await helix.isOn(" a.txt");
  await helix.change("two", "two typed");
  await helix.press("g", "a");
  await helix.isOn(".diff");
  await helix.shows("●");
  await helix.action("Review again");
  await helix.shows(/<<<<<<<[^]*two typed[^]*zwei[^]*>>>>>>>/);
  await helix.select("=======");
  await helix.action("Take the proposed lines");
  await helix.hides("<<<<<<<");
  assert.deepEqual([(await acceptAndSave(helix, call)).status, project.read("a.txt")], ["applied", "one\nzwei\nthree\n"]);
});
