// A generic client in code-server, which reviews in Refactor Preview.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";

import { repository, until } from "./support/project.mjs";
import { codeProject, dataFolder, TOAST, Window, writeUserFile } from "./vscode/window.mjs";

const ROW = ".bulk-edit-panel .monaco-list-row";
const pets = (first, last) => `${first} one\n${"-\n".repeat(9)}${last} two\n`;

/** Installs the client with the vscode-languageclient that the extension locks. */
function installClient(project) {
  const folder = path.join(dataFolder(project), "extensions/tests.generic-1.0.0");
  for (const name of ["package.json", "package-lock.json"])
    fs.cpSync(path.join(repository, "editors/vscode", name), path.join(folder, name));
  project.run("npm", ["ci", "--omit=dev", "--ignore-scripts", "--no-audit"], { cwd: folder });
  fs.cpSync(new URL("vscode/generic", import.meta.url), folder, { recursive: true });
}

test("a generic client", async (t) => {
  const names = ["full.txt", "part.txt", "discard.txt", "first.txt", "second.txt", "agent.txt", "closed.txt"];
  const project = codeProject(t, Object.fromEntries(names.map((name) => [name, pets("cat", "cat")])));
  project.write("full.txt", `\ufeff${pets("cat", "cat").replaceAll("\n", "\r\n")}`);
  installClient(project);
  const toDogs = (name) => ({ path: name, search: "cat", replace: "dog" });
  writeUserFile(project, "keybindings.json", [
    ...names.map((name, index) => ({
      key: `ctrl+alt+${index + 1}`,
      command: "redline.search_and_replace",
      args: toDogs(name),
    })),
    {
      key: "ctrl+alt+0",
      command: "redline.write_to_file",
      args: { path: "new/made.txt", content: "made\n", line_count: 1 },
    },
  ]);
  const window = await Window.open(project);
  const agent = await project.agent("--wait", "250");

  const propose = (name) => window.press(`Control+Alt+${names.indexOf(name) + 1}`);
  const tick = (text) => window.find(ROW, text).locator("input[type=checkbox]").check();
  const button = (title) => window.find(".bulk-edit-panel .monaco-button", title).click();
  const saveAll = async (name, text) => {
    await window.shows(".tab.dirty", path.basename(name));
    await window.command("File: Save All Files");
    await until(
      () => `${name} to be saved:\n${project.read(name)}`,
      () => project.read(name) === text,
    );
  };

  await window.step(t, "all is accepted, and CRLF and the BOM stay", async () => {
    await window.openFile("full.txt");
    await propose("full.txt");
    await tick("full.txt");
    await button("Apply");
    await window.shows(TOAST, "Replaced 2 occurrences");
    await saveAll("full.txt", `\ufeff${pets("dog", "dog").replaceAll("\n", "\r\n")}`);
  });

  await window.step(t, "a part is accepted, and only that is counted", async () => {
    await propose("part.txt");
    await tick("two");
    await button("Apply");
    await window.shows(TOAST, "Replaced 1 occurrence in part.txt");
    await saveAll("part.txt", pets("cat", "dog"));
  });

  await window.step(t, "Discard leaves no trace", async () => {
    const before = project.list();
    await propose("discard.txt");
    await tick("discard.txt");
    await button("Discard");
    await window.shows(TOAST, "Rejected");
    assert.equal(await agent.read("discard.txt"), pets("cat", "cat"));
    assert.deepEqual(project.list(), before);
  });

  await window.step(t, "a new file is made only on Apply", async () => {
    await window.press("Control+Alt+0");
    await tick("made.txt");
    assert.ok(!fs.existsSync(project.path("new")));
    await button("Apply");
    await saveAll("new/made.txt", "made\n");
  });

  await window.step(t, "a second preview waits for the first", async () => {
    await propose("first.txt");
    await tick("first.txt");
    await propose("second.txt");
    await until("both to wait", () => project.run("redline", ["doctor"]).includes("2 proposals"));
    await button("Apply");
    await tick("second.txt");
    await button("Apply");
    await saveAll("second.txt", pets("dog", "dog"));
    await until("the first to be saved", () => project.read("first.txt") === pets("dog", "dog"));
  });

  await window.step(t, "an agent's proposal waits for the code action, and its answer for the save", async () => {
    await window.openFile("agent.txt");
    await window.type("my ");
    await until("the unsaved text", async () => (await agent.read("agent.txt")).startsWith("my "));
    const call = agent.call("search_and_replace", toDogs("agent.txt"));
    await window.shows(TOAST, "To review");
    assert.equal(await window.find(ROW).count(), 0);
    await window.codeAction("Review proposal");
    await tick("one");
    await button("Apply");
    await window.shows(TOAST, "Save agent.txt");
    await saveAll("agent.txt", `my ${pets("dog", "cat")}`);
    const outcome = await call;
    assert.deepEqual([outcome.status, outcome.saved, outcome.modifiedByUser], ["applied", true, true]);
  });

  await window.step(t, "an agent's proposal for a closed file is reviewed as a file", async () => {
    await window.openFile("discard.txt");
    const call = agent.call("search_and_replace", toDogs("closed.txt"));
    await window.shows(TOAST, "To review");
    await window.codeAction("Review proposal");
    await window.shows('.monaco-editor.focused[data-uri$=".diff"]');
    await window.codeAction("Accept all");
    assert.equal((await call).saved, true);
    assert.equal(project.read("closed.txt"), pets("dog", "dog"));
    await window.shows(".tab.active", /closed\.txt$/);
  });
});
