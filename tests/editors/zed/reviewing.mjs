// Setting Zed up, and what a person does in its diff tab.

import assert from "node:assert/strict";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

import { installed, LOOK_MS, Project, until } from "../support/project.mjs";
import { settingsWith, Zed } from "./window.mjs";

export const TASK_KEYS = { "redline: replace": "j", "redline: write to file": "k" };

/** Sets Zed up in an empty home folder, and opens the first of `files`. */
export async function start(t, files, settings = {}) {
  const project = new Project(t, files);
  fs.mkdirSync(path.join(project.home, ".config/zed"), { recursive: true });
  fs.writeFileSync(path.join(project.home, ".config/zed/settings.json"), settingsWith(settings));
  const bindings = Object.entries(TASK_KEYS).map(([task_name, key]) => [`ctrl-alt-${key}`, ["task::Spawn", { task_name }]]);
  bindings.push(["ctrl-alt-q", "workspace::ClearAllNotifications"]);
  const keymap = [{ context: "Editor", bindings: Object.fromEntries(bindings) }];
  fs.writeFileSync(path.join(project.home, ".config/zed/keymap.json"), JSON.stringify(keymap));
  // Cargo keeps its registry, its way to the network, and what it has built before.
  const outside = Object.fromEntries(Object.entries(process.env).filter(([name]) => !name.startsWith("XDG_")));
  const env = {
    ...outside,
    ...project.env,
    PATH: `${path.join(installed("rust-wasm"), "bin")}:${project.env.PATH}`,
    CARGO_HOME: process.env.CARGO_HOME ?? path.join(os.homedir(), ".cargo"),
    CARGO_TARGET_DIR: path.join(process.env.REDLINE_EDITORS, "zed-extension"),
  };
  assert.match(project.run("redline", ["setup", "zed", "--yes", "--keys"], { env }), /Zed is set up/);
  assert.match(project.run("redline", ["setup", "zed", "--yes"]), /already set up/);

  const zed = await Zed.start(project);
  project.defer(() => zed.screenshot(t.name.replace(/\W+/g, "-")));
  await zed.attach(Object.keys(files)[0]);
  return { project, zed, agent: await project.agent("--wait", "120") };
}

export async function review(zed) {
  await zed.click("Review");
  await zed.shows("You can adjust");
}

/** Looks at the review that is open or about to open, and presses the key for `Accept` or `Reject`. */
export async function decide(zed, verdict) {
  await zed.isInDiff();
  await zed.shows("You can adjust");
  await sleep(LOOK_MS);
  await zed.press(verdict === "Accept" ? "alt+shift+a" : "alt+shift+x");
}

/** In a diff tab, types at the end of the first hunk's one new line. */
export async function adjust(zed, line, text) {
  await zed.shows(line);
  await zed.press("ctrl+F8", "Down", "End");
  await zed.type(text);
  await zed.shows(line + text);
}

/** Messages that fill the window squeeze a prompt, whose buttons then move whenever one of them expires. */
export async function clearMessages(zed) {
  await zed.press("ctrl+alt+q");
}

/** Closes every tab but the active one. */
export async function closeOthers(zed, project) {
  await zed.press("ctrl+alt+t");
  await until("no proposal is left", () => !fs.existsSync(project.path(".redline")));
}
