// The plugin as `redline setup neovim` installs it, in a terminal of 80 columns, with an agent beside it.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";

import { until } from "../support/project.mjs";
import { inTerminal, pluginProject } from "./editor.mjs";

export const IN_REVIEW = "Proposed (you can edit it)";

/** Removed lines would come between a buffer's own, which most tests read off the screen. `STOPPED_CLOCK` brings them back. */
const NO_MARKS = `vim.api.nvim_create_autocmd('VimEnter', { callback = function()
  if not vim.g.has_stopped_clock then require('redline.changes').draw = function() end end
end })
`;

/** Opens the first of `files` unless `open` names others. `flags` are the agent's. */
export async function start(t, files, { open = Object.keys(files).slice(0, 1), init, flags = [] } = {}) {
  const project = pluginProject(t, files, NO_MARKS + (init ?? ""));
  const nvim = await inTerminal(project, ...open);
  const agent = await project.agent(...flags);
  return { project, nvim, agent, replace: agent.replace };
}

/** Lua for `init` that stops the clock by which the plugin times keys. Only `Person` moves it on. */
export const STOPPED_CLOCK = `vim.g.has_stopped_clock = true
vim.api.nvim_create_autocmd('VimEnter', { callback = function()
  require('redline.presses').now = function() return (vim.uv.fs_stat(vim.env.HOME .. '/clock') or { size = 0 }).size end
end })
`;

/** Presses keys in a Neovim that has `STOPPED_CLOCK`, and counts them. */
export class Person {
  keys = 0;

  constructor(project, nvim) {
    Object.assign(this, { nvim, clock: path.join(project.home, "clock") });
  }

  waits(milliseconds) {
    fs.appendFileSync(this.clock, " ".repeat(milliseconds));
  }

  /** Looks at the screen for a second, then presses `keys`. */
  presses(...keys) {
    this.waits(1000);
    this.keys += keys.length;
    return this.nvim.press(...keys);
  }
}

/** Types `keys`, which start Insert mode, and goes back to Normal mode. */
export async function insert(nvim, keys) {
  nvim.type(keys);
  await nvim.shows("-- INSERT --");
  await nvim.press("Escape");
  await nvim.hides("-- INSERT --");
}

export async function openReview(nvim) {
  await nvim.shows("(open with :Redline)");
  await nvim.enter(":Redline");
  await until(() => nvim.screen(), async () => {
    // A test can ask again before the server has heard that the review was closed.
    if (nvim.screen().includes("open already")) await nvim.enter(":Redline");
    return nvim.screen().includes(IN_REVIEW);
  });
}

/** Reviews the proposal of `call`, accepts it as it is, and gives its outcome. */
export async function accept(nvim, call) {
  await openReview(nvim);
  nvim.type("\\a");
  return call;
}

/** `:q` fails on unsaved text, and a question would take its keys. */
export async function quit(nvim, command = ":q") {
  await nvim.hides(IN_REVIEW);
  assert.doesNotMatch(nvim.screen(), /Press ENTER/);
  await nvim.enter(command);
  await nvim.ended();
}
