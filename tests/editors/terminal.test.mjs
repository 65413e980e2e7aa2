// The review in a terminal, with stdin piped.

import assert from "node:assert/strict";
import test from "node:test";

import { Helix } from "./helix.mjs";
import { APPLY, Command } from "./support/command.mjs";
import { Project } from "./support/project.mjs";

function write(project, content, variables) {
  const call = { tool: "write_to_file", arguments: { path: "a.txt", content, line_count: content.split("\n").length - 1 } };
  return new Command(project, ["call"], { input: JSON.stringify(call), variables });
}

test("y applies the change, whose changed words are marked in colour", async (t) => {
  const project = new Project(t, { "a.txt": "\uFEFFthe quick fox\r\n" });
  const command = write(project, "the slow fox\n");
  await command.shows(APPLY);
  const rows = command.tmux("capture-pane", "-p", "-e").replaceAll("\x1b", "ESC");
  assert.match(rows, /ESC\[31m-.?the ESC\[7mquickESC\[0/);
  assert.match(rows, /ESC\[32m\+.?the ESC\[7mslowESC\[0/);
  assert.equal(project.read("a.txt"), "\uFEFFthe quick fox\r\n");
  await command.answer(APPLY, "y");
  assert.equal(await command.exitCode(), 0);
  assert.equal(project.read("a.txt"), "\uFEFFthe slow fox\r\n");
});

test("a bare Enter decides nothing, and n rejects with its reason", async (t) => {
  const project = new Project(t, { "a.txt": "one\n" });
  const command = write(project, "two\n");
  await command.answer(APPLY, "");
  await command.shows("Type a letter");
  await command.answer(APPLY, "n keep it odd");
  assert.equal(await command.exitCode(), 3);
  assert.match(command.screen(), /n keep it odd\n[^]*keep it odd/);
  assert.equal(project.read("a.txt"), "one\n");
});

test("hunks are kept or dropped one by one", async (t) => {
  const text = (...lines) => `${lines.join(`\n${"same\n".repeat(8)}`)}\n`;
  const project = new Project(t, { "a.txt": text("a", "b", "c") });
  const command = write(project, text("A", "B", "C"));
  await command.answer(APPLY, "h");
  for (const [index, answer] of ["y", "n", "y"].entries()) await command.answer(`Hunk ${index + 1} of 3`, answer);
  assert.equal(await command.exitCode(), 0);
  assert.equal(project.read("a.txt"), text("A", "b", "C"));
});

test("a hunk splits into runs and then lines, and b takes an answer back", async (t) => {
  const project = new Project(t, { "a.txt": "cat 1\r\ncat 2\r\nsame\r\ncat 3", "b.txt": "cat 4\n" });
  const sub = new Command(project, ["sub", "cat", "dog"]);
  await sub.answer(APPLY, "h");
  const answers = [[1, 2, "s"], [1, 3, "s"], [1, 4, "d"], [4, 4, "b"], [1, 4, "y"], [2, 4, "n"], [3, 4, "y"], [4, 4, "n"]];
  for (const [number, total, answer] of answers) await sub.answer(`Hunk ${number} of ${total}`, answer);
  assert.equal(await sub.exitCode(), 0);
  await sub.shows("Replaced 2 occurrences in a.txt");
  assert.deepEqual([project.read("a.txt"), project.read("b.txt")], ["dog 1\r\ncat 2\r\nsame\r\ndog 3", "cat 4\n"]);
});

test("a bad edit in $EDITOR is kept for a second try, and saving is not accepting", async (t) => {
  const project = new Project(t, { "a.txt": "one\ntwo\n" }, ["helix"]);
  const command = write(project, "one\ndeux\n", ["EDITOR=hx"]);
  const edit = async (pattern, text) => {
    await command.answer(APPLY, "e");
    await command.shows("NOR");
    await command.enter(`/${pattern}`);
    await command.press("c");
    command.type(text);
    await command.shows("INS");
    await command.press("Escape");
    await command.shows("NOR");
    await command.enter(":write-quit");
  };
  await edit("\\+deux", "zwei");
  await command.shows(/Line \d+: Start this line with \+.* Choose e to go on with your version/);
  await edit("zwei", "+zwei!");
  await command.shows("Apply your version?");
  assert.equal(project.read("a.txt"), "one\ntwo\n");
  await command.answer("Apply your version?", "y");
  assert.equal(await command.exitCode(), 0);
  assert.equal(project.read("a.txt"), "one\nzwei!\n");
});

test("control characters are shown and not obeyed", async (t) => {
  const project = new Project(t, { "a.txt": "one\n" });
  const content = "hidden\rshown\x1b[2J\x1b]2;title\x07\u202Eend\n";
  const command = write(project, content);
  await command.answer(APPLY, "y");
  assert.equal(await command.exitCode(), 0);
  assert.match(command.screen(), /-one\n\+hidden.+shown.+\[2J.+\]2;title.+end\n/);
  assert.ok(!command.screen().includes("\u202E"));
  assert.notEqual(command.tmux("display", "-p", "#{pane_title}").trim(), "title");
  assert.equal(project.read("a.txt"), content);
});

test("sub changes several files, and undo asks before it reverts them", async (t) => {
  const before = { "a.txt": "cat\n", "b/b.txt": "a cat\r\n", "c.txt": "cat, cat" };
  const project = new Project(t, before);
  const texts = () => Object.keys(before).map((name) => project.read(name));
  const sub = new Command(project, ["sub", "cat", "dog"]);
  await sub.shows(/a\.txt[^]*b\/b\.txt[^]*c\.txt/);
  await sub.answer(APPLY, "h");
  await sub.answer("Hunk 1 of 3", "n");
  await sub.answer("Hunk 2 of 3", "a");
  assert.equal(await sub.exitCode(), 0);
  const after = ["cat\n", "a dog\r\n", "dog, dog"];
  assert.deepEqual(texts(), after);

  for (const [answer, code, expected] of [["", 3, after], ["y", 0, Object.values(before)]]) {
    const undo = new Command(project, ["undo"], { input: "y\n" });
    await undo.shows("-dog, dog");
    await undo.answer("Undo", answer);
    assert.equal(await undo.exitCode(), code);
    assert.deepEqual(texts(), expected);
  }
});

test("review decides a proposal that waits in a running Helix", async (t) => {
  const project = Helix.project(t, { "a.txt": "one\n" });
  const helix = await Helix.open(project, "a.txt");
  const agent = await project.agent("--wait", "280");
  const call = agent.call("replace", { file_path: project.path("a.txt"), old_string: "one", new_string: "eins" });
  await helix.shows("To review: ");

  const review = new Command(project, ["review"]);
  await review.shows("+eins");
  await review.answer(APPLY, "y");
  assert.equal(await review.exitCode(), 0);
  await review.shows(/not saved yet/i);
  await helix.shows("1  eins");
  await helix.enter(":write");
  assert.equal((await call).saved, true);
  assert.equal(project.read("a.txt"), "eins\n");
});

test("review shows an agent's proposals as one, takes a comment, and rejects the rest", async (t) => {
  const project = Helix.project(t, { "open.txt": "x\n", "a.txt": "one\ntwo\n", "b.txt": "one\n" });
  await Helix.open(project, "open.txt");
  const agent = await project.agent("--wait", "0");
  const ids = [];
  for (const [name, old] of [["a.txt", "one"], ["b.txt", "one"], ["a.txt", "two"]]) {
    ids.push((await agent.replace(name, old, "new")).id);
  }

  const review = new Command(project, ["review"]);
  await review.shows("2 proposals for 2 files");
  await review.answer(APPLY, "c b.txt:1 not here");
  await review.shows("quotes: new");
  await review.answer(APPLY, "x start again");
  assert.equal(await review.exitCode(), 0);
  const outcomes = await Promise.all(ids.map((id) => agent.call("wait_for_review", { id })));
  assert.deepEqual(outcomes.map(({ status }) => status), ["rejected", "rejected", "rejected"]);
  assert.match(outcomes[0].llmContent, /start again/);
  assert.match(outcomes[1].llmContent, /b\.txt:1 \(`new`\): not here/);
});
