// The extension while things change: the person types, a shell writes, the agent gives up, a window reloads or crashes.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { fileURLToPath } from "node:url";

import { until } from "./support/project.mjs";
import { BUTTON, CURRENT, PROPOSED, reviewing } from "./vscode/reviewing.mjs";
import { codeProject, dataFolder, TOAST, Window } from "./vscode/window.mjs";

const LENS = ".codelens-decoration a";

function keptFile(project, text) {
  const hasText = (name) => /^\.redline\/kept-.*\.diff$/.test(name) && project.read(name).includes(text);
  return until(`a kept file with ${text}`, () => project.list().find(hasText));
}

async function start(t, settings) {
  const project = codeProject(t, { "notes.txt": "notes\n" }, settings);
  project.run("redline", ["setup", "vscode", "--yes"]);
  const window = await Window.open(project);
  const agent = await project.agent("--wait", "250");
  return {
    project,
    window,
    agent,
    ...reviewing(t, window),
    replace: (name, old_string, new_string) => project.callOnce("replace", { file_path: project.path(name), old_string, new_string }),

    /** Opens a new file with `text`, and waits until the server has what is then typed at its start. */
    async typeIn(name, text, typed) {
      project.write(name, text);
      await window.openFile(name);
      await window.type(typed);
      await until("the typing", async () => (await agent.read(name)).includes(typed));
    },
  };
}

test("adjustments outlive their proposal", async (t) => {
  const { project, window, agent, review, button, append, step, replace } = await start(t);
  /** Waits until a kept file has `text`, and the person has been told its name. */
  const isKept = async (text) => {
    const name = await keptFile(project, text);
    await window.shows(TOAST, name);
    return name;
  };

  await step("when the agent is cancelled, the tab stays under the typing", async () => {
    project.write("cancel.txt", "old\n");
    await window.openFile("cancel.txt");
    const withdrawal = new AbortController();
    const parameters = { file_path: project.path("cancel.txt"), old_string: "old", new_string: "new" };
    const call = agent.client.callTool({ name: "replace", arguments: parameters }, undefined, { signal: withdrawal.signal });
    await review();
    await append("new", " adju");
    withdrawal.abort();
    await assert.rejects(call);
    await window.shows(BUTTON, "No Longer Waiting");
    await window.shows(TOAST, "no longer waiting");
    await window.type("sted");
    await isKept("+new adjusted");
    await window.screenshot("cancelled");
    assert.equal(await agent.read("cancel.txt"), "old\n");
    await window.command("View: Close Editor");
  });

  await step("after a rejection, also those in a dropped file", async () => {
    for (const name of ["a", "b"]) project.write(`reject/${name}.txt`, `${name} old\n`);
    const call = project.callOnce("search_and_replace", { path: "reject", search: "old", replace: "new" });
    await review();
    await append("a new", " dropped");
    await button("Drop File");
    await button("Next File");
    await append("b new", " rejected");
    await button("Reject");
    await window.answer("Reason", "");
    assert.equal((await call).status, "rejected");
    assert.match(project.read(await isKept("+b new rejected")), /^\+a new dropped$/m);
  });

  await step("a dropped file keeps them for later, and after the rest is accepted", async () => {
    for (const name of ["a", "b"]) project.write(`drop/${name}.txt`, `${name} old\n`);
    const call = project.callOnce("search_and_replace", { path: "drop", search: "old", replace: "new" });
    await review();
    await append("a new", " left out");
    await button("Drop File");
    await window.command("View: Close Editor");
    await window.lacks(".tab");
    await review();
    await window.shows(BUTTON, "Undo Drop");
    await window.shows(PROPOSED, /left.out/);
    await button("Accept");
    assert.equal((await call).status, "applied");
    assert.deepEqual([project.read("drop/a.txt"), project.read("drop/b.txt")], ["a old\n", "b new\n"]);
    await isKept("+a new left out");
  });

  await step("when the server restarts, the tab stays under the typing", async () => {
    project.write("restart.txt", "old\n");
    const call = replace("restart.txt", "old", "new");
    await review();
    await append("new", " before");
    await window.command("Notifications: Clear All Notifications");
    await window.restartServer();
    assert.equal((await call).status, "failed");
    await window.shows(BUTTON, "No Longer Waiting");
    await isKept("+new before");
    await window.command("Notifications: Clear All Notifications");
    await append("new before", " after");
    await isKept("new before after");
    await window.command("View: Close Editor");
  });

  await step("when the window reloads", async () => {
    project.write("reload.txt", "old\n");
    const call = replace("reload.txt", "old", "new");
    await review();
    await append("new", " reloaded");
    await window.press("Shift+Alt+m");
    await window.answer("Comment on line 1", "not sent");
    await project.keeps("At reload.txt:1: not sent");
    await window.reload();
    assert.equal((await call).status, "failed");
    await isKept("+new reloaded");
    assert.equal(project.read("reload.txt"), "old\n");
  });
});

test("the person's own text, and changes on disk", async (t) => {
  const onSave = { "[json]": { "editor.formatOnSave": true } };
  const { project, window, agent, review, button, step, replace, typeIn } = await start(t, onSave);

  await step("typing before the review opens is on both sides", async () => {
    project.write("early.txt", "top\n\nold\n");
    const call = replace("early.txt", "old", "new");
    await window.shows(".statusbar-item", "1 to review");
    await window.openFile("early.txt");
    await window.type("typed ");
    await until("the typing", async () => (await agent.read("early.txt")).startsWith("typed"));
    await review();
    await window.shows(CURRENT, /typed.top/);
    await window.shows(PROPOSED, /typed.top/);
    await button("Accept");
    assert.equal((await call).modifiedByUser, false);
    assert.equal(project.read("early.txt"), "typed top\n\nnew\n");
  });

  await step("a clash opens first, cannot be accepted as it is, and is resolved there", async () => {
    const gap = (part) => Array.from({ length: 80 }, (_, line) => `line ${part}.${line}\n`).join("");
    const text = (first, second, third) => `${gap(1)}a = ${first}\n${gap(2)}b = ${second}\n${gap(3)}c = ${third}\n`;
    // The line of equals signs is the person's own, and no divider.
    const typed = text("mine\n=======\nmore", "mine", "mine");
    project.write("clash/a.txt", "a = old\n");
    project.write("clash/b.txt", text("old", "old", "old"));
    const call = project.callOnce("search_and_replace", { path: "clash", search: "old", replace: "proposed" });
    await window.shows(".statusbar-item", "1 to review");
    await window.openFile("clash/b.txt");
    await window.press("Control+a");
    await window.type(typed);
    await until("the typing", async () => (await agent.read("clash/b.txt")) === typed);
    await review("clash/b.txt");
    await window.shows(PROPOSED, "<<<<<<<");
    await window.shows(LENS, "Keep Current");
    await window.screenshot("clash");
    await button("Accept");
    await window.shows(TOAST, "Resolve the conflict");
    assert.equal(project.read("clash/a.txt"), "a = old\n");

    await window.find(LENS, "Keep Current").click();
    await window.shows(PROPOSED, /b.=.proposed/);
    await window.codeAction("Take Proposed");
    await window.shows(PROPOSED, /c.=.proposed/);
    await window.find(LENS, "Keep Both").click();
    await window.lacks(PROPOSED, "<<<<<<<");
    await button("Accept");
    assert.equal((await call).status, "applied");
    assert.equal(project.read("clash/b.txt"), text("mine\n=======\nmore", "proposed", "mine\nc = proposed"));
    assert.equal(project.read("clash/a.txt"), "a = proposed\n");
  });

  await step("unsaved text that is saved along is told to the person and the agent", async () => {
    await typeIn("along.txt", "\n\nold\n", "def half");
    const call = replace("along.txt", "old", "new");
    await review();
    await button("Accept");
    const outcome = await call;
    assert.equal(project.read("along.txt"), "def half\n\nnew\n");
    assert.match(outcome.llmContent, /\+def half$/m);
    await window.shows(TOAST, "Your unsaved text in along.txt");
  });

  await step("what format-on-save changes is reported, anywhere in the file", async () => {
    const rows = Array.from({ length: 20 }, (_, row) => `    "row${row}": ${row},\n`).join("");
    project.write("format.json", `{\n    "far":1,\n${rows}    "name": "old"\n}`);
    await window.openFile("format.json");
    await until("the formatter", async () => {
      await window.command("Format Document");
      return window.find(".tab.dirty").isVisible();
    });
    await window.command("File: Revert File");
    await window.lacks(".tab.dirty");
    const call = replace("format.json", "old", "new");
    await review();
    await button("Accept");
    const outcome = await call;
    assert.equal(project.read("format.json"), `{\n    "far": 1,\n${rows}    "name": "new"\n}`);
    assert.match(outcome.llmContent, /^\+ {4}"far": 1,$/m);
  });

  await step("a clean buffer takes a shell's change, and the next edits are saved", async () => {
    await typeIn("clean.txt", "one\n", "typed ");
    await window.press("Control+s");
    await project.holds("clean.txt", "typed one\n");
    // VS Code takes a change that comes before its save has ended for part of that save.
    await window.lacks(".tab.dirty");
    fs.appendFileSync(project.path("clean.txt"), "shell\n");
    await window.shows(".view-line", "shell");
    for (const [old, text] of [["one", "two"], ["two", "three"]]) {
      const call = replace("clean.txt", old, text);
      await review();
      await button("Accept");
      assert.equal((await call).saved, true);
      assert.equal(project.read("clean.txt"), `typed ${text}\nshell\n`);
    }
  });

  await step("a shell's change under typing is merged, and the save is left to the person", async () => {
    await typeIn("both.txt", "top\n\nold\n\nend\n", "typed ");
    const call = replace("both.txt", "old", "new");
    await review();
    fs.appendFileSync(project.path("both.txt"), "shell\n");
    await button("Accept");
    await window.shows(TOAST, "overwriting is safe");
    await window.lacks(TOAST, "Failed to save");
    assert.equal(project.read("both.txt"), "top\n\nold\n\nend\nshell\n");
    await window.overwrite();
    assert.equal((await call).saved, true);
    assert.equal(project.read("both.txt"), "typed top\n\nnew\n\nend\nshell\n");
  });

  await step("a requested save never goes over a change on disk", async () => {
    const server = fileURLToPath(new URL("vscode/saving-server.mjs", import.meta.url));
    fs.writeFileSync(path.join(dataFolder(project), "Machine/settings.json"), JSON.stringify({ "redline.path": server }));
    await window.openFile("notes.txt");
    await until("a save that nothing stands against", async () => {
      await window.type("!");
      return project.read("notes.txt").includes("!");
    });
    // Saves that follow each other at once are all made.
    for (let count = 0; count < 5; count++) await window.type("!");
    await window.lacks(".tab.dirty");
    await window.lacks(TOAST, "is not saved");
    const changes = {
      "longer.txt": (file) => fs.appendFileSync(file, "shell\n"),
      "same-size.txt": (file) => fs.writeFileSync(file, "TEXT\n"),
      "older.txt": (file) => {
        fs.writeFileSync(`${file}.bak`, "backup\n");
        fs.utimesSync(`${file}.bak`, 1e9, 1e9);
        fs.renameSync(`${file}.bak`, file);
      },
      "deleted.txt": (file) => fs.rmSync(file),
    };
    for (const [name, change] of Object.entries(changes)) {
      const onDisk = () => fs.existsSync(project.path(name)) && project.read(name);
      project.write(name, "text\n");
      await window.openFile(name);
      await window.type("typed");
      await window.shows(".tab.dirty", name);
      change(project.path(name));
      const changed = onDisk();
      await window.type("!");
      await window.shows(TOAST, `${name} has the edit, but is not saved`);
      await window.lacks(TOAST, "Failed to save");
      assert.equal(onDisk(), changed);
      await window.command("Notifications: Clear All Notifications");
      await window.command("View: Revert and Close Editor");
      await window.lacks(".tab", name);
    }
  });
});

test("a call goes to the window in use", async (t) => {
  const { project, window: first, replace } = await start(t);
  project.write("shared.txt", "0\n");
  await first.openFile("shared.txt");
  const second = await first.another();
  await second.openFile("shared.txt");

  let count = 0;
  const isReviewedIn = async (window) => {
    const { review, button } = reviewing(t, window);
    const call = replace("shared.txt", `${count}`, `${++count}`);
    await review();
    await button("Accept");
    assert.equal((await call).saved, true);
    assert.equal(project.read("shared.txt"), `${count}\n`);
  };
  const workIn = async (window) => {
    await window.shows(".view-line", `${count}`);
    await window.find(".view-line").click();
    // Work is reported once a second.
    await window.page.waitForTimeout(1100);
    await window.press("Home", "End");
    await window.command("Notifications: Clear All Notifications");
  };

  await t.test("and not to one in the background, which has only reloaded the file", async () => {
    await workIn(first);
    await isReviewedIn(first);
    await second.shows(".view-line", "1");
    await isReviewedIn(first);
    await workIn(second);
    await isReviewedIn(second);
  });

  await t.test("and not to one that has crashed, whose adjustments are on disk", async () => {
    await workIn(second);
    const { review, append } = reviewing(t, second);
    // This call is still waiting when the test ends.
    replace("notes.txt", "notes", "words").catch(() => {});
    await review();
    await append("words", " of mine");
    await second.crash();
    await keptFile(project, "+words of mine");
    await isReviewedIn(first);
    await isReviewedIn(first);
  });
});
