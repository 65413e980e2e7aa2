// The real Helix, while buffers and their files differ. It neither reloads nor saves for a server.

import assert from "node:assert/strict";
import fs from "node:fs";
import test from "node:test";

import { Helix } from "./helix.mjs";
import { redline } from "./support/project.mjs";

const TEXT = "one\ntwo\nthree\nfour\nfive\n";

for (const change of ["echo six >>a.txt", "mv a.bak a.txt"]) {
  test(`after \`${change}\` the disk's text counts, and the buffer is marked until :reload`, async (t) => {
    const { project, helix, agent } = await Helix.start(t, { "a.txt": TEXT, "a.bak": `${TEXT}six\n` });
    project.run("sh", ["-c", change]);
    assert.equal(await agent.read("a.txt"), `${TEXT}six\n`);
    await helix.shows(":reload");
    const outcome = await helix.accept(agent.replace("a.txt", "two", "2"));
    const expected = "one\n2\nthree\nfour\nfive\nsix\n";
    assert.deepEqual([outcome.status, outcome.saved, project.read("a.txt")], ["applied", true, expected]);
    await helix.isOn(" a.txt  ");
    // The warning is shown only while the cursor is on its line, and the review ends on the edit's.
    await helix.isOn(" 2:1");
    await helix.press("g", "g");
    await helix.shows(":reload");
    assert.doesNotMatch(helix.screen(), /:w\b/);
    await helix.enter(":reload");
    await helix.shows("6  six");
    await helix.hides("●");
    await helix.quit();
    assert.equal(project.read("a.txt"), expected);
  });
}

test("hidden buffers of a changed, a deleted and a moved file do not count", async (t) => {
  const { project, helix, agent } = await Helix.start(t, { "gone.txt": "old\n", "moved.txt": "old\n", "changed.txt": "old\n", "home.txt": "\n" });
  for (const name of ["moved.txt", "changed.txt", "home.txt"]) {
    await helix.enter(`:open ${name}`);
    await helix.isOn(name);
  }
  project.run("sh", ["-c", "rm gone.txt && mv moved.txt b.txt && echo old >>changed.txt"]);
  assert.equal((await agent.replace("gone.txt", "old", "new")).error.code, "file_not_found");
  const outcome = await helix.accept(agent.call("search_and_replace", { path: ".", search: "old", replace: "new" }));
  assert.deepEqual([outcome.replacements, project.read("b.txt"), project.read("changed.txt")], [3, "new\n", "new\nnew\n"]);
  await helix.enter(":open changed.txt");
  await helix.shows(":reload");
  await helix.enter(":write-quit-all");
  await helix.ended();
  assert.deepEqual(project.list().filter((name) => name.endsWith(".txt")), ["b.txt", "changed.txt", "home.txt"]);
});

test("typing and a change on disk are merged in the buffer, which is then safe to save", async (t) => {
  const { project, helix, agent } = await Helix.start(t, { "a.txt": TEXT });
  await helix.insert("A", " typed");
  await agent.sees("a.txt", "typed");
  fs.appendFileSync(project.path("a.txt"), "six\n");
  assert.equal(await agent.read("a.txt"), "one typed\ntwo\nthree\nfour\nfive\nsix\n");
  const call = agent.replace("a.txt", "three", "3");
  await helix.review();
  await helix.decide("Accept");
  await helix.shows(/6 +six[^]*:w!/);
  await helix.enter(":w!");
  assert.deepEqual([(await call).saved, project.read("a.txt")], [true, "one typed\ntwo\n3\nfour\nfive\nsix\n"]);
});

test("typing that clashes with a change on disk is a conflict, and both stay", async (t) => {
  const { project, helix, agent } = await Helix.start(t, { "a.txt": TEXT });
  await helix.insert("A", " typed");
  await agent.sees("a.txt", "typed");
  const onDisk = TEXT.replace("one", "one on disk");
  project.write("a.txt", onDisk);
  assert.equal((await agent.replace("a.txt", "three", "3")).error.code, "conflict");
  await helix.shows("one typed");
  assert.equal(project.read("a.txt"), onDisk);
});

test("an accepted edit that :qa! discards is reported as such, file by file", async (t) => {
  const { project, helix, agent } = await Helix.start(t, { "open.txt": "old\n", "closed.txt": "old\n" });
  const call = agent.call("search_and_replace", { path: ".", search: "old", replace: "new" });
  await helix.review();
  await helix.decide("Accept");
  await helix.shows(/open\.txt.*:w|:w.*open\.txt/);
  await helix.enter(":qa!");
  await helix.ended();
  const outcome = await call;
  assert.deepEqual([project.read("open.txt"), project.read("closed.txt")], ["old\n", "new\n"]);
  assert.doesNotMatch(outcome.llmContent, /Do not repeat/);
  assert.deepEqual([outcome.error.code, outcome.replacements], ["not_applied", 1]);
  assert.deepEqual(outcome.files, [{ path: "closed.txt", state: "saved" }, { path: "open.txt", state: "dropped" }]);
});

test("under Ctrl-Z closed files are edited, and a proposal goes on waiting", async (t) => {
  const { project, helix, agent } = await Helix.start(t, { "a.txt": "one\n", "closed.txt": "cat\n" }, { inShell: true });
  const call = agent.replace("a.txt", "one", "1");
  await helix.shows("To review: ");
  await helix.press("C-z");
  await helix.shows("Stopped");
  await helix.enter('redline sub --yes cat dog closed.txt; echo "exit code $?"');
  await helix.shows("exit code 0");
  await helix.enter('redline sub --yes dog bird .; echo "second exit code $?"');
  await helix.shows("second exit code 0");
  assert.equal(project.read("closed.txt"), "bird\n");
  // This outlasts the time that an editor has to answer.
  await helix.enter("sleep 12; fg");
  await helix.isOn("NOR");
  await helix.press("Space", "v");
  await helix.isOn(".diff");
  await helix.decide("Accept");
  await helix.isOn("a.txt [+]");
  await helix.save();
  assert.deepEqual([(await call).status, project.read("a.txt")], ["applied", "1\n"]);
  await helix.enter(":quit");
  await helix.hides("NOR");
});

test("a sub that changed only a buffer is undone and redone, and an earlier new file stays", async (t) => {
  const { project, helix } = await Helix.start(t, { "a.txt": "cat\n" });
  await (await project.agent("--yes")).call("write_to_file", { path: "made.txt", content: "made\n", line_count: 1 });
  for (const [command, text] of [[["sub", "--yes", "cat", "dog", "."], "dog"], [["undo", "--yes"], "cat"], [["redo", "--yes"], "dog"]]) {
    project.run(redline, command);
    await helix.shows(`1  ${text}`);
    assert.deepEqual([project.read("a.txt"), project.read("made.txt")], ["cat\n", "made\n"]);
  }
});
