// Reviews and edit actions in the real Helix.

import assert from "node:assert/strict";
import test from "node:test";

import { Helix } from "./helix.mjs";
import { until } from "./support/project.mjs";

const SAVE = /Save \S+ \(:w\)/;

async function start(t, files) {
  const started = await Helix.start(t, files);
  return { ...started, replace: (old, replacement, name = Object.keys(files)[0]) => started.agent.replace(name, old, replacement) };
}

test("an agent's edit to unsaved text is adjusted and accepted, and a rejection leaves no trace", async (t) => {
  const { project, helix, agent, replace } = await start(t, { "app.py": "\uFEFFname = 'é😀'\r\nlimit = 1\r\n" });
  await helix.change("limit", "retries");
  await agent.sees("app.py", "retries");

  const accepted = replace("retries = 1", "retries = 3\ndelay = 5");
  await helix.review();
  await helix.shows(/-retries = 1\n.*\+retries = 3\n.*\+delay = 5/);
  await helix.change("delay = 5", "delay = 9");
  await helix.decide("Accept");
  await helix.shows(SAVE);
  await helix.isOn("app.py [+]");
  assert.equal(project.read("app.py"), "\uFEFFname = 'é😀'\r\nlimit = 1\r\n");
  await helix.save();
  const outcome = await accepted;
  const bytes = "\uFEFFname = 'é😀'\r\nretries = 3\r\ndelay = 9\r\n";
  assert.equal(project.read("app.py"), bytes);
  assert.deepEqual([outcome.status, outcome.saved, outcome.modifiedByUser], ["applied", true, true]);
  assert.match(outcome.userEdits, /-delay = 5\r?\n\+delay = 9/);

  const rejected = replace("delay = 9", "delay = 0");
  await helix.review();
  await helix.insert("O", "# Reason: too eager");
  await helix.decide("Reject");
  const refusal = await rejected;
  assert.equal(refusal.status, "rejected");
  assert.match(refusal.llmContent, /too eager/);
  await helix.isOn("app.py");
  await helix.quit();
  assert.equal(project.read("app.py"), bytes);
  await until("a clean workspace", () => project.list().join() === "app.py");
});

for (const by of ["key", "code action"]) {
  test(`accept, reject, drop a hunk, adjust and create, by ${by}`, async (t) => {
    const text = (first, last) => `${first}\n${"same\n".repeat(10)}${last}\n`;
    const { project, helix, agent, replace } = await start(t, { "notes.txt": text("old top", "old end") });
    const accept = async (call) => {
      await helix.decide("Accept", by);
      await helix.shows(SAVE);
      await helix.isOn("notes.txt [+]");
      await helix.save();
      return call;
    };

    let call = replace("old top", "top");
    await helix.review(by);
    assert.equal((await accept(call)).modifiedByUser, false);
    assert.equal(project.read("notes.txt"), text("top", "old end"));

    // From here on a proposal may open by itself, and then has no code action to open it.
    call = replace("top", "wrong");
    await helix.review();
    await helix.decide("Reject", by);
    assert.equal((await call).status, "rejected");
    await helix.isOn(" notes.txt  ");

    call = agent.call("write_to_file", { path: "notes.txt", content: text("dropped", "new end"), line_count: 12 });
    await helix.review();
    await helix.action("Reject this hunk");
    await until("the hunk to go", () => !helix.screen().includes("+dropped"));
    await helix.change("new end", "my end");
    assert.equal((await accept(call)).modifiedByUser, true);
    assert.equal(project.read("notes.txt"), text("top", "my end"));

    call = agent.call("write_to_file", { path: "new/folder/made.md", content: "# Made\n", line_count: 1 });
    await helix.review();
    assert.ok(!project.list().includes("new"));
    await helix.decide("Accept", by);
    assert.equal((await call).saved, true);
    assert.equal(project.read("new/folder/made.md"), "# Made\n");
    await helix.isOn("new/folder/made.md");
  });
}

test("a diff that cannot be read stays open with its adjustments", async (t) => {
  const { project, helix, replace } = await start(t, { "a.txt": "one\ntwo\n" });
  const call = replace("two", "deux");
  await helix.review();
  await helix.change("deux", "zwei");
  await helix.insert("o", "drei");
  await helix.decide("Accept");
  await helix.shows("Line 10 of the proposal: Start this line with +");
  await helix.shows(/\+zwei\n● +10 +drei/);
  await helix.isOn(".diff [+]");

  await helix.insert("I", "+");
  await helix.decide("Accept");
  await helix.shows(SAVE);
  await helix.save();
  assert.equal((await call).status, "applied");
  assert.equal(project.read("a.txt"), "one\nzwei\ndrei\n");
});

test("the keys close no ordinary buffer, whatever its name", async (t) => {
  const name = `it's "$(touch made)" %{x}.diff`;
  const { project, helix, replace } = await start(t, { [name]: "one\n", "b.txt": "two\n" });
  for (const verdict of ["Accept", "Reject"]) {
    await helix.insert("A", ` ${verdict}`);
    await helix.decide(verdict);
    await helix.shows("No proposal is waiting");
  }

  // A proposal that is not open is only opened.
  const call = replace("two", "deux", "b.txt");
  await helix.shows("To review: ");
  await helix.decide("Accept");
  await helix.isOn(".b.txt.diff");
  await helix.press("g", "a");
  await helix.isOn(`${name} [+]`);
  await helix.decide("Reject");
  assert.equal((await call).status, "rejected");
  await helix.isOn("b.txt  ");
  await helix.enter(":write-quit-all");
  await helix.ended();
  assert.equal(project.read(name), "one Accept Reject\n");
  assert.ok(!project.list().includes("made"));
});

test("with two proposals open, the keys decide neither", async (t) => {
  const { project, helix, replace } = await start(t, { "a.txt": "one\n", "b.txt": "two\n", "c.txt": "three\n" });
  const first = replace("two", "deux", "b.txt");
  await helix.review();
  await helix.press("g", "a");
  const second = replace("three", "trois", "c.txt");
  await helix.shows("To review: ");
  await helix.action("in c.txt");
  await helix.isOn(".c.txt.diff");
  await helix.decide("Accept");
  await helix.shows("Several proposals are open");
  await helix.decide("Reject", "code action");
  assert.equal((await second).status, "rejected");
  await helix.isOn(".b.txt.diff");
  // Asking for it shows that the next key is meant for it.
  await helix.press("Space", "v");
  await helix.decide("Accept");
  assert.equal((await first).status, "applied");
  assert.deepEqual([project.read("b.txt"), project.read("c.txt")], ["deux\n", "three\n"]);
});

test("a tool runs by :lsp-workspace-command, and its error is shown", async (t) => {
  const { project, helix } = await start(t, { "a.rs": "const A: u8 = 50;\n" });
  const run = (search) => helix.enter(`:lsp-workspace-command redline.search_and_replace {"path": "a.rs", "search": "${search}", "replace": "7 %% 4"}`);
  await run("60");
  await helix.shows('No match for "60" in a.rs');
  await run("50");
  await helix.isOn(".a.rs.diff");
  await helix.decide("Accept");
  await helix.isOn("a.rs [+]");
  await helix.save();
  assert.equal(project.read("a.rs"), "const A: u8 = 7 % 4;\n");
});

test("a change made with c is repeated in the file, then in the workspace", async (t) => {
  const { project, helix } = await start(t, { "a.txt": "let count\ncount + counter\n😀 count\n", "b.txt": "count\r\n" });
  await helix.change("count", "total");
  await helix.action("Replace 2 more `count` with `total` in this file");
  await helix.shows("total + counter");
  await helix.change("counter", "sum");
  project.write("c.txt", "counter\r\n");
  await helix.action("Replace `counter` with `sum` in the workspace");
  await helix.isOn(".c.txt.diff");
  await helix.decide("Accept");
  await helix.isOn(" c.txt");
  await helix.enter(":write-quit-all");
  await helix.ended();
  assert.deepEqual(["a.txt", "b.txt", "c.txt"].map((name) => project.read(name)), ["let total\ntotal + sum\n😀 total\n", "count\r\n", "sum\r\n"]);
});

test("a change at several cursors is repeated whole, and again after an undo", async (t) => {
  const { project, helix } = await start(t, { "a.txt": "a == null\nb == null\nc == null\nd !== null\nreturn null\n" });
  await helix.press("x", "x", "s");
  await helix.enter("== null");
  await helix.insert("c", "=== undefined");
  await helix.press(",");
  const title = "Replace 1 more `== null` with `=== undefined` in this file";
  await helix.action(title);
  await helix.shows("c === undefined");
  await helix.press("u");
  await helix.shows("c == null");
  await helix.action(title);
  await helix.shows("c === undefined");
  await helix.save();
  assert.equal(project.read("a.txt"), "a === undefined\nb === undefined\nc === undefined\nd !== null\nreturn null\n");
});

test("a file without a language is edited on disk, and the advice keeps its unsaved text", async (t) => {
  const { project, helix, replace } = await start(t, { "a.txt": "one\n", NOTICE: "first\nsecond\nold\n" });
  await helix.enter(":open NOTICE");
  await helix.insert("A", " unsaved");
  assert.equal((await replace("unsaved", "x", "NOTICE")).error.code, "no_match");

  const call = replace("old", "new", "NOTICE");
  await helix.shows("To review: ");
  await helix.decide("Accept");
  await helix.shows("nothing was decided");
  await helix.isOn("NOTICE [+]");
  await helix.press("g", "a", "Space", "v");
  await helix.isOn(".NOTICE.diff");
  await helix.decide("Accept");
  assert.equal((await call).saved, true);
  assert.equal(project.read("NOTICE"), "first\nsecond\nnew\n");
  await helix.shows(":set-language plain-text");
  await helix.shows("first unsaved");

  await helix.enter(":set-language plain-text");
  await helix.shows("●");
  await helix.action("Merge the change on disk");
  await helix.shows("3  new");
  await helix.enter(":w!");
  await project.holds("NOTICE", "first unsaved\nsecond\nnew\n");
});
