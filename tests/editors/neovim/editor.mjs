// Neovim with the plugin or with lsp/redline.lua alone, headless or in a terminal.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import path from "node:path";
import readline from "node:readline";
import { fileURLToPath } from "node:url";

import { Project, redline, repository, until } from "../support/project.mjs";
import { Terminal } from "../support/terminal.mjs";

/** `run` sets this to test the oldest supported release too. */
const NEOVIM = process.env.REDLINE_NEOVIM ?? "nvim";

function configure(project, name, text) {
  const file = path.join(project.home, ".config/nvim", name);
  fs.mkdirSync(path.dirname(file), { recursive: true });
  fs.writeFileSync(file, text);
}

/** A project whose Neovim has only lsp/redline.lua. `settings` is Lua for `vim.lsp.config`. */
export function plainProject(t, files, settings = "{}") {
  const project = new Project(t, files, [NEOVIM]);
  configure(project, "lsp/redline.lua", fs.readFileSync(path.join(repository, "editors/neovim/lsp/redline.lua")));
  configure(project, "init.lua", `vim.lsp.config('redline', ${settings})\nvim.lsp.enable('redline')\n`);
  return project;
}

/** Most tests ask for each review, as a person does who goes on working after a verdict. `STOPPED_CLOCK` is for the others. */
const NEVER_IDLE = `vim.api.nvim_create_autocmd('VimEnter', { callback = function()
  if not vim.g.has_stopped_clock then require('redline.presses').is_idle = function() return false end end
end })
`;

export function pluginProject(t, files, init) {
  const project = new Project(t, files, [NEOVIM]);
  project.run(redline, ["setup", "neovim", "--yes"]);
  configure(project, "plugin/person.lua", NEVER_IDLE);
  if (init) configure(project, "init.lua", init);
  return project;
}

/** Waits until the server runs, and is attached to the first of `files` if there is one. */
export async function inTerminal(project, ...files) {
  const sign = "autocmd LspAttach * call writefile([], $HOME .. '/attached')";
  fs.rmSync(path.join(project.home, "attached"), { force: true });
  const terminal = new Terminal(project, ["nvim", "--cmd", sign, ...files], { columns: 80, rows: 24 });
  await project.editorRunning();
  await until("an attached file", () => files.length === 0 || fs.existsSync(path.join(project.home, "attached")));
  return terminal;
}

export async function pickAction(nvim, title) {
  nvim.type("gra");
  await nvim.shows("Type number and <Enter>");
  const line = nvim.screen().split("\n").find((line) => /^\d+: /.test(line) && line.includes(title));
  assert.ok(line, nvim.screen());
  await nvim.enter(line.split(":")[0]);
}

export class Headless {
  constructor(project) {
    const driver = fileURLToPath(new URL("driver.lua", import.meta.url));
    const options = { cwd: project.root, env: project.env, stdio: ["pipe", "pipe", "ignore"] };
    this.process = spawn("nvim", ["--headless", "-n", "-i", "NONE", "-S", driver], options);
    this.answers = readline.createInterface(this.process.stdout)[Symbol.asyncIterator]();
    const ended = once(this.process, "exit");
    project.defer(() => this.lua("vim.cmd('qall!')").catch(() => ended));
  }

  /** `code` gets `args` as `...`. */
  async lua(code, ...args) {
    this.process.stdin.write(`${JSON.stringify([code, args])}\n`);
    const { value, error } = JSON.parse((await this.answers.next()).value);
    if (error) throw new Error(error);
    return value;
  }

  command(line) {
    return this.lua("vim.cmd(...)", line);
  }

  until(condition) {
    const described = async () => `${condition}, after:${await this.lua("return vim.fn.execute('messages')")}`;
    return until(described, () => this.lua(`return ${condition}`));
  }

  async edit(name) {
    await this.lua("vim.cmd.edit({ vim.fn.fnameescape(...), bang = true })", name);
    await this.until("#vim.lsp.get_clients({ name = 'redline', bufnr = 0 }) == 1");
  }

  /** Runs a command of the server, and gives its outcome. */
  execute(name, parameters) {
    return this.lua("return execute(...)", name, parameters);
  }

  lines() {
    return this.lua("return vim.api.nvim_buf_get_lines(0, 0, -1, true)");
  }

  /** Once a request is answered, the server has every change that was made before it. */
  async flush() {
    await this.lua(`vim.lsp.get_clients({ name = 'redline' })[1]:request_sync('textDocument/codeAction',
      vim.tbl_extend('force', vim.lsp.util.make_range_params(0, 'utf-8'), { context = { only = { 'none' } } }), 60000)`);
  }
}
