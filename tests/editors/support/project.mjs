// A scratch workspace with an empty home folder, and the official MCP client on it.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";

import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";

export const repository = fileURLToPath(new URL("../../..", import.meta.url));
export const redline = path.join(process.env.CARGO_TARGET_DIR ?? path.join(repository, "target"), "debug/redline");

/** A verdict key counts once its proposal has been on the screen this long, and the key before it is this long ago. */
export const LOOK_MS = 800;

/** The folder that `run` installed `name` in. */
export function installed(name) {
  const prefix = path.join(process.env.REDLINE_EDITORS ?? "", name);
  if (!fs.existsSync(prefix)) throw new Error(`${name} is not installed: use tests/editors/run`);
  return prefix;
}

/** Polls until `probe` gives something truthy, and returns that. `what` may be a function. */
export async function until(what, probe, seconds = Number(process.env.REDLINE_PATIENCE ?? 60)) {
  for (const deadline = Date.now() + seconds * 1000; Date.now() < deadline; await sleep(50)) {
    const found = await probe();
    if (found) return found;
  }
  throw new Error(`never happened: ${typeof what === "function" ? await what() : what}`);
}

export class Project {
  #cleanups = [];

  /** `programs` are the names that `installed` takes, to put on PATH. All is cleaned up after the test `t`. */
  constructor(t, files = {}, programs = []) {
    this.base = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "redline-")));
    this.root = path.join(this.base, "project");
    this.home = path.join(this.base, "home");
    [this.root, this.home].forEach((folder) => fs.mkdirSync(folder));
    const folders = [path.dirname(redline), ...programs.map((name) => path.join(installed(name), "bin")), process.env.PATH];
    this.env = { HOME: this.home, PATH: folders.join(":"), LANG: "C.UTF-8", TERM: "xterm-256color", SHELL: "/bin/sh" };
    Object.entries(files).forEach(([name, bytes]) => this.write(name, bytes));
    t.after(async () => {
      for (const cleanup of this.#cleanups.reverse()) await cleanup();
      // An editor that was hung up on still writes its state, so the first try can fail.
      await until(`the removal of ${this.base}`, () => fs.promises.rm(this.base, { recursive: true, force: true }).then(() => true, () => false));
    });
  }

  /** Runs `cleanup` before the folders go, last added first. */
  defer(cleanup) {
    this.#cleanups.push(cleanup);
  }

  path(name) {
    return path.join(this.root, name);
  }

  write(name, bytes) {
    fs.mkdirSync(path.dirname(this.path(name)), { recursive: true });
    fs.writeFileSync(this.path(name), bytes);
  }

  /** A BOM stays, as U+FEFF. */
  read(name) {
    return fs.readFileSync(this.path(name), "utf8");
  }

  /** Waits until the file has exactly `text`. */
  holds(name, text) {
    const found = () => (fs.existsSync(this.path(name)) ? this.read(name) : null);
    return until(() => `${JSON.stringify(text)} in ${name}, which has ${JSON.stringify(found())}`, () => found() === text);
  }

  /** Waits until a file of kept adjustments has `text`, and gives its name. */
  keeps(text) {
    const kept = () => this.list().filter((name) => /^\.redline\/kept-.+\.diff$/.test(name));
    return until(() => `${text} in one of [${kept()}]`, () => kept().find((name) => this.read(name).includes(text)));
  }

  /** Every file and folder in the workspace. */
  list() {
    return fs.readdirSync(this.root, { recursive: true }).sort();
  }

  run(program, args, options = {}) {
    return execFileSync(program, args, { cwd: this.root, env: this.env, encoding: "utf8", ...options });
  }

  /** Waits until an editor's server can be reached for this workspace. */
  editorRunning(count = 1) {
    const cards = path.join(this.home, ".redline/editors");
    return until("a running editor", () => fs.existsSync(cards) && fs.readdirSync(cards).filter((name) => name.endsWith(".json")).length >= count);
  }

  /** One call by an agent of its own, which joins no other proposal and does not open after an earlier verdict. */
  async callOnce(name, args) {
    return (await this.agent("--wait", "250")).call(name, args);
  }

  /** `call(tool, arguments)` resolves to the outcome, and `read(name)` to the text. */
  async agent(...flags) {
    const client = new Client({ name: "editor-tests", version: "1" });
    await client.connect(new StdioClientTransport({ command: redline, args: ["mcp", ...flags], cwd: this.root, env: { HOME: this.home } }));
    this.defer(() => client.close());
    const callTool = (name, args) => client.callTool({ name, arguments: args }, undefined, { timeout: 300_000 });
    const call = async (name, args) => (await callTool(name, args)).structuredContent;
    const read = async (name) => (await callTool("read_file", { path: name })).content[0].text;
    const replacing = (name, old_string, new_string) => ({ file_path: this.path(name), old_string, new_string });
    return {
      client,
      call,
      read,
      replace: (...args) => call("replace", replacing(...args)),
      /** Waits until the editor's server has `text` in the file. */
      sees: (name, text) => until(`${text} in ${name}`, async () => (await read(name)).includes(text)),
      /** Starts a `replace`, and returns the function that cancels it. */
      propose: (...args) => {
        const cancelling = new AbortController();
        const request = { name: "replace", arguments: replacing(...args) };
        const cancelled = assert.rejects(client.callTool(request, undefined, { signal: cancelling.signal }));
        return () => (cancelling.abort(), cancelled);
      },
    };
  }
}
