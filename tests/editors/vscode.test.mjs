// The extension in code-server, installed as docs/vscode.md says.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";

import { until } from "./support/project.mjs";
import { BUTTON, PROPOSED, reviewing } from "./vscode/reviewing.mjs";
import { codeProject, TOAST, Window } from "./vscode/window.mjs";

test("the extension", async (t) => {
  const project = codeProject(t, {
    "app.txt": "\ufeffone\r\ntwo\r\nthree 😀\r\n",
    "keep.txt": "keep\n",
    "odd.txt": "a\rb ␍\u2028c\nold\n",
    "later.txt": "first\n",
    "pets/a.txt": "cat a\n",
    "pets/b.txt": "cat b\n",
    "pets/c.txt": "cat c\n",
    "list.txt": "x1\nx2\n",
    "form.txt": "red red\n",
    "../second/other.txt": "here\n",
    "../both.code-workspace": JSON.stringify({
      folders: [{ path: "project" }, { path: "second" }],
      settings: { "redline.path": "./not-redline" },
    }),
  });
  assert.match(project.run("redline", ["setup", "vscode", "--yes"]), /VS Code is set up/);
  const built = JSON.parse(fs.readFileSync(path.join(project.home, ".redline/vscode/dist/package.json"), "utf8"));
  assert.equal(built.contributes.configurationDefaults["[diff]"]["editor.wordBasedSuggestions"], "off");
  // The editor must find the binary by the setting alone.
  const { PATH } = project.env;
  project.env.PATH = PATH.split(":")
    .filter((folder) => !fs.existsSync(path.join(folder, "redline")))
    .join(":");
  const window = await Window.open(project, { workspace: path.join(project.base, "both.code-workspace") });
  project.env.PATH = PATH;
  const agent = await project.agent("--wait", "250");

  const { button, review, append, step } = reviewing(t, window);
  const replace = (name, old_string, new_string) =>
    project.callOnce("replace", { file_path: project.path(name), old_string, new_string });

  await step("an agent's edit to unsaved text is adjusted, accepted and saved exactly", async () => {
    await window.openFile("app.txt");
    await window.type("unsaved ");
    await until("the unsaved text", async () => (await agent.read("app.txt")).includes("unsaved one"));
    const call = replace("app.txt", "unsaved one\ntwo", "unsaved one\nTWO");
    await window.shows(TOAST, "app.txt");
    await window.type("still ");
    await window.shows(".view-line", /still.one/);
    assert.deepEqual(await window.tabs(), ["app.txt"]);

    await window.find(`${TOAST} a`, "Review").click();
    await window.shows(".tab", "Replace 1 occurrence in app.txt (+1 −1)");
    await append("TWO", " adjusted");
    assert.equal(project.read("app.txt"), "\ufeffone\r\ntwo\r\nthree 😀\r\n");
    await button("Accept");

    const outcome = await call;
    assert.deepEqual([outcome.status, outcome.saved, outcome.modifiedByUser], ["applied", true, true]);
    assert.match(outcome.userEdits, /\+TWO adjusted/);
    assert.equal(project.read("app.txt"), "\ufeffunsaved still one\r\nTWO adjusted\r\nthree 😀\r\n");
  });

  await step("a rejection gives its reason and leaves no trace", async () => {
    const before = project.list();
    const call = project.callOnce("write_to_file", {
      path: "new/folder/a.js",
      content: "```js\nlet a;\n```\n",
      line_count: 3,
    });
    await review();
    await window.shows(".pane .message", "fence");
    await window.find(PROPOSED, "let a").click();
    await window.press("Control+Shift+Backspace");
    await window.answer("Reason", "not needed");

    const outcome = await call;
    assert.equal(outcome.status, "rejected");
    assert.match(outcome.llmContent, /not needed/);
    assert.deepEqual(project.list(), before);
    await window.lacks(".tab");
  });

  await step("the Reject button needs no reason", async () => {
    const call = replace("keep.txt", "keep", "lose");
    await review();
    await button("Reject");
    await window.answer("Reason", "");
    assert.equal((await call).status, "rejected");
    assert.equal(project.read("keep.txt"), "keep\n");
  });

  await step("characters that VS Code would rewrite are carried exactly", async () => {
    const call = replace("odd.txt", "old", "new\rline");
    await review();
    await append("new", "!");
    await window.press("Control+Alt+Enter");
    assert.equal((await call).status, "applied");
    assert.equal(project.read("odd.txt"), "a\rb ␍\u2028c\nnew\rline!\n");
  });

  await step("a doubled key decides one proposal, and Reject the Rest takes one that came meanwhile", async () => {
    const own = await project.agent("--wait", "250");
    const propose = async (name, count) => {
      const call = own.call("write_to_file", { path: `run/${name}`, content: "text\n", line_count: 1 });
      await window.shows(".statusbar-item", `${count} to review`);
      return { call };
    };
    const first = await propose("first.txt", 1);
    await review("first.txt");
    const second = await propose("second.txt", 2);
    await window.press("Control+Alt+Enter", "Control+Alt+Enter");
    assert.equal((await first.call).status, "applied");
    await window.shows(".tab.active", "second.txt");
    await window.shows(BUTTON, "Accept");
    const third = await propose("third.txt", 2);
    await window.command("Redline: Reject the Rest");
    await window.answer("Reason", "wrong way");
    assert.match((await second.call).llmContent, /rejected[^]*wrong way/);
    assert.equal((await third.call).status, "rejected");
    assert.deepEqual(fs.readdirSync(project.path("run")), ["first.txt"]);
  });

  await step("closing keeps the proposal and the adjustments", async () => {
    const call = replace("later.txt", "first", "second");
    await review();
    await append("second", " thoughts");
    await window.find(".tab .codicon-close, .tab .codicon-close-small").click();
    await window.lacks(".tab");
    assert.equal(project.read("later.txt"), "first\n");
    await review();
    await append("second thoughts", " again");
    await button("Accept");
    await call;
    assert.equal(project.read("later.txt"), "second thoughts again\n");
  });

  await step("a view that was only looked at closes when the agent withdraws", async () => {
    const withdrawal = new AbortController();
    const request = {
      name: "replace",
      arguments: { file_path: project.path("keep.txt"), old_string: "keep", new_string: "lose" },
    };
    const call = agent.client.callTool(request, undefined, { signal: withdrawal.signal });
    await review();
    withdrawal.abort();
    await assert.rejects(call);
    await window.lacks(".tab");
    assert.equal(project.read("keep.txt"), "keep\n");
  });

  await step("a notification goes with its proposal, also from under the bell", async () => {
    const withdraw = agent.propose("keep.txt", "keep", "lose");
    await window.shows(`${TOAST} a`, "Review");
    await window.screenshot("notification");
    await window.command("Notifications: Show Notifications");
    await window.shows(".notifications-center a", "Review");
    await withdraw();
    await window.lacks(`${TOAST} a`, "Review");
  });

  await step("one of several files is dropped, and stays so when closed for later", async () => {
    const call = project.callOnce("search_and_replace", { path: "pets", search: "cat", replace: "dog" });
    await review();
    await append("dog a", "!");
    await button("Next file");
    await window.shows(PROPOSED, "dog b");
    await button("Drop file");
    await window.shows(".editor-actions .action-label", "Undo Drop");
    await window.command("View: Close All Editors");
    await window.lacks(".tab");
    await review();
    // A click is lost while the list still has the rows of the review that was closed.
    await until("the third file", async () => {
      await window.find(".pane .monaco-list-row", "pets/c.txt").click();
      return window.find(PROPOSED, "dog c").isVisible();
    });
    await button("Accept");
    assert.match((await call).llmContent, /b\.txt/);
    assert.deepEqual(
      ["a", "b", "c"].map((name) => project.read(`pets/${name}.txt`)),
      ["dog a!\n", "cat b\n", "dog c\n"],
    );
  });

  await step("the panel keeps to the selected lines of one file, and a pattern matches on each", async () => {
    await window.openFile("list.txt");
    await window.press("ArrowDown", "Shift+ArrowDown");
    await window.command("Redline: Search and Replace in File");
    await window.shows('.monaco-editor.focused[data-uri$=".panel.diff"]');
    await window.type("^x(\\d)$");
    await window.press("ArrowDown", "End");
    await window.type("$1y");
    await window.press("ArrowDown", "End");
    await window.type("regex");
    await window.shows(".view-line", "+2: 2y");
    await button("Accept All");
    await until("the saved file", () => project.read("list.txt") === "x1\n2y\n");
  });

  await step("prompts reach a second folder, and show the server's refusal", async () => {
    await window.openFile("../second/other.txt");
    for (const old of ["nowhere", "here"]) {
      await window.command("Redline: Replace Exact Text");
      await window.answer("Exact text", old);
      await window.answer("Replace with", "there");
      if (old === "nowhere") await window.shows(TOAST, "other.txt");
    }
    await button("Accept");
    await until("the saved file", () => project.read("../second/other.txt") === "there\n");
  });

  await step("a selection is written to a new file", async () => {
    await window.openFile("keep.txt");
    await window.press("Control+a");
    await window.command("Redline: Write to File");
    await window.find(".quick-input-list .label-name", "second").click();
    await window.answer("write the selection", "made/copy.txt");
    await window.shows(PROPOSED, "keep");
    assert.ok(!fs.existsSync(project.path("../second/made")));
    await button("Accept");
    await window.shows(TOAST, "copy.txt");
    assert.equal(project.read("../second/made/copy.txt"), "keep\n");
  });

  await step("saving neither changes nor accepts a proposal, whatever the settings", async () => {
    const onSave = {
      "editor.formatOnSave": true,
      "files.trimTrailingWhitespace": true,
      "files.insertFinalNewline": true,
    };
    const settings = path.join(project.base, "both.code-workspace");
    const workspace = JSON.parse(fs.readFileSync(settings, "utf8"));
    Object.assign(workspace.settings, onSave, { "[json]": onSave, "files.autoSave": "onFocusChange" });
    fs.writeFileSync(settings, JSON.stringify(workspace));
    await window.openFile("keep.txt");
    await until("the settings to act on a real file", async () => {
      await window.press("Control+End");
      await window.type("end ");
      await window.press("Control+s");
      return project.read("keep.txt").endsWith("end\n");
    });

    const call = project.callOnce("write_to_file", { path: "loose.json", content: '{"a":1,   \n"b":2}', line_count: 2 });
    await review();
    await append('"b"', "  ");
    await window.press("Control+s");
    await window.command("File: Save All");
    await window.command("View: Close All Editors");
    await window.lacks(".tab");
    assert.ok(!fs.existsSync(project.path("loose.json")));
    await review();
    await button("Accept");
    await call;
    assert.equal(project.read("loose.json"), '{"a":1,   \n"b":2}  ');
  });

  await t.test("doctor sees it, and --remove takes it out", () => {
    assert.match(project.run("redline", ["doctor"]), /vscode +set up/);
    assert.match(project.run("redline", ["setup", "vscode", "--yes"]), /already set up/);
    project.run("redline", ["setup", "vscode", "--remove", "--yes"]);
    assert.doesNotMatch(project.run("code-server", ["--list-extensions"]), /redline/);
  });
});
