// From a real agent to Neovim with a real language server, and the server's new errors back to the model.

import assert from "node:assert/strict";
import path from "node:path";
import { test } from "node:test";

import { Claude, edit, read, shell, write } from "./agents/index.mjs";
import { startReviewed } from "./agents/reviewed.mjs";
import { installed, until } from "./support/project.mjs";

const CODE = "def total(items):\n    return sum(items)\n\n\nprint(old_mistake)\n";

async function start(t, files) {
  const ruff = JSON.stringify(path.join(installed("ruff"), "bin/ruff"));
  const init = `vim.lsp.config('ruff', { cmd = { ${ruff}, 'server' }, filetypes = { 'python' }, root_markers = { '.git' } })
    vim.lsp.enable('ruff')`;
  const started = await startReviewed(t, Claude, files, { init });
  await started.nvim.shows("E print(old_mistake)");
  return started;
}

/** On a busy machine an error can be late, and then comes after one of the next tools. */
const untilHeard = (pattern) => {
  const step = (model) => (pattern.test(model.heard) ? undefined : (model.add(step), shell("sleep 0.2")));
  return step;
};

test("a new error comes back, and an old one that has moved does not", async (t) => {
  const { agent, person } = await start(t, { "a.py": CODE });
  const error = /1 new error since your edits:\na\.py:3: Undefined name `amount`/;
  const run = await agent.start([read("a.py"), edit("a.py", "    return sum(items)", "    # Sum.\n    return amount"), untilHeard(error)]);
  await person.accepts();
  await run.finished();
  assert.match(run.heard, error);
  assert.doesNotMatch(run.heard, /Undefined name `old_mistake`/);
});

test("so does one in a closed file and in a new file, which the person can then open as usual", async (t) => {
  const { project, agent, nvim, person } = await start(t, { "a.py": CODE, "closed.py": CODE });
  const error = /closed\.py:2: Undefined name `amount`[^]*new\.py:1: Undefined name `nothing`/;
  const script = [read("closed.py"), edit("closed.py", "    return sum(items)", "    return amount"), write("new.py", "print(nothing)\n")];
  const run = await agent.start([...script, untilHeard(error)]);
  await person.accepts();
  await person.accepts();
  await run.finished();
  assert.match(run.heard, error);
  assert.doesNotMatch(run.heard, /Undefined name `old_mistake`/);

  project.write("closed.py", "changed = 1\n");
  await nvim.enter(":edit closed.py");
  await nvim.shows("changed = 1");
  await until(() => nvim.screen(), async () => {
    await nvim.enter(":echo &ft &swapfile luaeval('#vim.lsp.get_clients({ bufnr = 0 })') len(getbufinfo({'buflisted': 1}))");
    return nvim.screen().includes("python 1 2 2");
  });
});
