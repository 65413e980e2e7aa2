// A real agent's own edit, reviewed in the extension.

import assert from "node:assert/strict";
import { test } from "node:test";

import { Claude, edit, read, shell, write } from "./agents/index.mjs";
import { PROPOSED, reviewing } from "./vscode/reviewing.mjs";
import { codeProject, TOAST, Window } from "./vscode/window.mjs";

const LINE = ".monaco-editor.focused .view-line";

test("an agent's own edits", async (t) => {
  const project = codeProject(t, { "a.txt": "top\n\nold\n\nend\n", "a.css": "a {\n  color: red;\n}\n" });
  project.run("redline", ["setup", "vscode", "--yes"]);
  const agent = new Claude(project);
  agent.setup();
  const window = await Window.open(project);
  const { review, button, append, step } = reviewing(t, window);

  await step("an adjusted edit is written, and joins the unsaved text in the buffer", async () => {
    await window.openFile("a.txt");
    await window.type("typed ");
    const run = await agent.start([read("a.txt"), edit("a.txt", "old", "new")]);
    await review();
    await append("new", " adjusted");
    await button("Accept");
    await run.finished();
    assert.match(run.heard, /\+new adjusted/);
    assert.equal(project.read("a.txt"), "top\n\nnew adjusted\n\nend\n");
    await window.shows(TOAST, "safe to overwrite");
    await window.shows(LINE, /new.adjusted/);
    await window.overwrite();
    await project.holds("a.txt", "typed top\n\nnew adjusted\n\nend\n");
  });

  await step("a rejection brings the model its reason and a comment, which has followed its line", async () => {
    project.write("b.txt", "top\nold\n");
    const run = await agent.start([read("b.txt"), edit("b.txt", "old", "unwanted")]);
    await review();
    await window.find(PROPOSED, "unwanted").click();
    await window.press("Shift+Alt+m");
    await window.answer("Comment on line 2", "not this word");
    await window.decorates("not this word");
    await append("top", "\nmine");
    await window.screenshot("comment");
    await button("Reject");
    await window.answer("Reason", "ask me first");
    await run.finished();
    for (const heard of [/ask me first/, /b\.txt:3[^]*not this word/, /\+mine/]) assert.match(run.heard, heard);
    assert.equal(project.read("b.txt"), "top\nold\n");
  });

  await step("a dropped hunk is not written, and the model hears of it and of the note", async () => {
    const text = (first, last) => `${first}\n${"same\n".repeat(8)}${last}\n`;
    project.write("c.txt", text("one", "two"));
    const run = await agent.start([read("c.txt"), write("c.txt", text("dropped", "taken"))]);
    await review();
    await window.find(PROPOSED, "dropped").click();
    await window.find('.gutterItem [aria-label^="Revert Block"]').click();
    await window.lacks(PROPOSED, "dropped");
    await window.command("Redline: Add a Note");
    await window.answer("Note", "half will do");
    await window.shows(".pane .message", "half will do");
    await button("Accept");
    await run.finished();
    for (const heard of [/-dropped\n\+one/, /half will do/]) assert.match(run.heard, heard);
    assert.equal(project.read("c.txt"), text("one", "taken"));
  });

  await step("a clean buffer shows the edit, and the model hears of the error that it brings", async () => {
    await window.openFile("a.css");
    const error = /new errors? since your edits:\na\.css:2: property value expected/;
    const untilHeard = (model) => (error.test(model.heard) ? undefined : (model.add(untilHeard), shell("sleep 0.2")));
    const run = await agent.start([read("a.css"), edit("a.css", "  color: red;", "  margin: ;"), untilHeard]);
    await review();
    await button("Accept");
    await window.shows(LINE, "margin");
    await run.finished();
    assert.match(run.heard, error);
  });
});
