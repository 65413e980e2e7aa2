// The extension acts on the tab that is on the screen, however that tab came to be there.

import assert from "node:assert/strict";
import { test } from "node:test";

import { until } from "./support/project.mjs";
import { BUTTON, CURRENT, PROPOSED, reviewing } from "./vscode/reviewing.mjs";
import { codeProject, TOAST, Window, writeUserFile } from "./vscode/window.mjs";

const REOPEN = "View: Reopen Closed Editor";
const [ACCEPT, BARE_ACCEPT] = ["Control+Alt+Enter", "Control+Alt+1"];

test("verdicts and controls", async (t) => {
  const project = codeProject(t, { "notes.txt": "notes\n" });
  writeUserFile(project, "keybindings.json", [{ key: "ctrl+alt+1", command: "redline.accept" }]);
  project.run("redline", ["setup", "vscode", "--yes"]);
  const window = await Window.open(project);
  const agent = await project.agent("--wait", "250");
  const { button, review, append, step } = reviewing(t, window);

  /** Writes the file `name`, and proposes to change its `old` to `new`. */
  const propose = (name) => {
    project.write(name, `top\n\n${name} old\n`);
    return project.callOnce("replace", { file_path: project.path(name), old_string: "old", new_string: "new" });
  };
  const proposeIn = (folder, names) => {
    for (const name of names) project.write(`${folder}/${name}.txt`, `${folder} ${name} old\n`);
    return project.callOnce("search_and_replace", { path: folder, search: "old", replace: "new" });
  };
  const lastLine = (name) => project.read(name).trimEnd().split("\n").at(-1);
  const reject = async () => {
    await button("Reject");
    await window.answer("Reason", "");
  };

  const accepts = {
    "the button": () => button("Accept"),
    "the key": () => window.press(ACCEPT),
    "the palette": () => window.command("Redline: Accept"),
    "the server's command": () => window.press(BARE_ACCEPT),
  };
  for (const [index, [way, accept]] of Object.entries(accepts).entries()) {
    await step(`${way} accepts a reopened tab, with its adjustments`, async () => {
      const [a, b] = [`a${index}.txt`, `b${index}.txt`];
      const [first, second] = [propose(a), propose(b)];
      await review(a, 2);
      await append("new", " before");
      await review(b, 2);
      await window.lacks(".tab", a);
      await window.command(REOPEN);
      await append("new before", " after");
      await accept();
      assert.equal((await first).modifiedByUser, true);
      assert.deepEqual([lastLine(a), lastLine(b)], [`${a} new before after`, `${b} old`]);
      await window.shows(".tab.active", b);
      await reject();
      assert.equal((await second).status, "rejected");
    });
  }

  await step("Drop File and Next File act on a reopened tab", async () => {
    const [first, second] = [proposeIn("left", ["one", "two"]), proposeIn("right", ["one", "two", "zero"])];
    await review("2 files", 2);
    await review("3 files", 2);
    await window.lacks(".tab", "left");
    await window.command(REOPEN);
    await window.shows(PROPOSED, "left one");
    await button("Drop File");
    await window.shows(BUTTON, "Undo Drop");
    await button("Next File");
    await window.shows(PROPOSED, "left two");
    await window.shows(BUTTON, "Drop File");

    await window.find(".tab", "right").click();
    await window.shows(PROPOSED, "right one");
    await button("Next File");
    await window.shows(PROPOSED, "right two");
    await window.lacks(".tab", "right/one");
    await window.command(REOPEN);
    await window.shows(PROPOSED, "right one");
    await window.command("Redline: Drop File");
    await window.command("Redline: Undo Drop");
    await window.find(".tab", "right/two").click();
    await window.shows(PROPOSED, "right two");
    await button("Drop File");
    await button("Accept");
    await second;
    await window.shows(PROPOSED, "left two");
    await button("Accept");
    await first;
    assert.deepEqual(
      ["left/one", "left/two", "right/one", "right/two"].map((name) => lastLine(`${name}.txt`)),
      ["left one old", "left two new", "right one new", "right two old"],
    );
  });

  await step("the tab of an ended proposal decides nothing, and says so", async () => {
    const [first, second] = [propose("ended.txt"), propose("other.txt")];
    await review("ended.txt", 2);
    await reject();
    await first;
    await review("other.txt");
    await window.command(REOPEN);
    await window.shows(BUTTON, "No Longer Waiting");
    await window.lacks(BUTTON, "Accept");
    for (const key of [ACCEPT, BARE_ACCEPT, "Control+Shift+Backspace"]) {
      await window.command("Notifications: Clear All Notifications");
      await window.find(PROPOSED, "ended.txt").click();
      await window.press(key);
      await window.shows(TOAST, "no longer waiting");
    }
    await window.command("View: Close Editor");
    await window.shows(PROPOSED, "other.txt");
    await reject();
    assert.equal((await second).status, "rejected");
    assert.deepEqual([lastLine("ended.txt"), lastLine("other.txt")], ["ended.txt old", "other.txt old"]);
  });

  await step("with no review on the screen, `redline.accept` only shows one", async () => {
    const call = propose("behind.txt");
    await review();
    await window.openFile("notes.txt");
    await window.press(BARE_ACCEPT);
    await window.shows(PROPOSED, "behind.txt new");
    await reject();
    assert.equal((await call).status, "rejected");
  });

  await step("a review that comes back to the front shows what was typed in its target", async () => {
    const call = propose("typed.txt");
    await review();
    await append("new", " adjusted");
    await window.openFile("typed.txt");
    await window.type("typed ");
    await until("the typing", async () => (await agent.read("typed.txt")).startsWith("typed top"));
    await window.find(".tab", "Replace").click();
    await window.shows(CURRENT, /typed.top/);
    await window.shows(PROPOSED, /typed.top/);
    await until("one review tab", async () => (await window.tabs()).length === 2);
    await button("Accept");
    await call;
    assert.equal(project.read("typed.txt"), "typed top\n\ntyped.txt new adjusted\n");
  });

  await step("the replace panel stays under someone's typing", async () => {
    project.write("form.txt", "red red\n");
    await window.openFile("form.txt");
    await window.press("Control+Shift+ArrowRight");
    await window.codeAction("Search and replace");
    await window.shows('.monaco-editor.focused[data-uri*=".panel."]');
    await window.shows(".view-line", "2 matches");
    await window.type("di");
    await window.restartServer();
    await window.type("sh");
    await window.shows(".view-line", "replace: dish");
    assert.equal(await agent.read("form.txt"), "red red\n");
    await window.command("View: Revert and Close Editor");
  });
});
