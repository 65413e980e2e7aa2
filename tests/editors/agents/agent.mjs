// What the four drivers share. An agent runs in an empty environment, with a dummy key, against a scripted model.

import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

import { redline, repository, until } from "../support/project.mjs";
import { Terminal } from "../support/terminal.mjs";
import { Model } from "./model.mjs";

export const KEY = "dummy-key-for-a-scripted-model";
export const PLATFORM = `${process.platform}-${process.arch}`;

/** A file of an npm package. Platform packages are used directly, so no install script needs to have run. */
export const packaged = (file) => path.join(repository, "tests/editors/node_modules", file);

const isObject = (value) => value?.constructor === Object;

/** `base` with the values of `extra`, at any depth. */
export function merged(base, extra) {
  if (!isObject(base) || !isObject(extra)) return extra;
  return { ...base, ...Object.fromEntries(Object.entries(extra).map(([key, value]) => [key, merged(base[key], value)])) };
}

/**
 * A driver has `static id` (its name in `redline setup`), `api`, `ready` (a sign that its terminal takes a prompt),
 * `configure(settings)`, `command(url, prompt, options)`, and a method for each kind of step.
 *
 * The options of a run are `plan` (plan mode; read-only in Codex), `ask` (no automatic acceptance of edits), `shell`
 * (any command runs unasked), `model` (for Codex and opencode), `args` and `env`.
 */
export class Agent {
  /** Makes `project` a git repository. `settings` go into the agent's user-level config. */
  constructor(project, { settings = {} } = {}) {
    this.project = project;
    this.id = this.constructor.id;
    this.temporary = path.join(project.base, "tmp");
    fs.mkdirSync(this.temporary, { recursive: true });
    project.run("git", ["init", "--quiet"]);
    this.configure(settings);
  }

  /** Runs `redline setup` for this agent, and gives what it printed. */
  setup(...flags) {
    return this.project.run(redline, ["setup", this.id, "--yes", ...flags]);
  }

  /** Writes a string, or anything else as JSON, under the home folder. */
  writeHome(name, content) {
    const file = path.join(this.project.home, name);
    fs.mkdirSync(path.dirname(file), { recursive: true });
    fs.writeFileSync(file, typeof content === "string" ? content : `${JSON.stringify(content, null, 2)}\n`);
  }

  /**
   * Starts a headless run. Gives its `Model`, with `output()`, `interrupt()`, which is Ctrl-C, and `finished()`, which
   * waits for the exit code.
   */
  async start(script, options = {}) {
    const { model, command, env, cwd } = await this.#prepare(script, "Go.", options);
    // A process group of its own lets a signal reach what the agent started, as it does in a terminal.
    const child = spawn(command[0], command.slice(1), { cwd, env, detached: true, stdio: ["ignore", "pipe", "pipe"] });
    await once(child, "spawn");
    let output = "";
    for (const stream of [child.stdout, child.stderr]) stream.setEncoding("utf8").on("data", (text) => (output += text));
    this.project.defer(() => signalGroup(child.pid, "SIGKILL"));
    return Object.assign(model, {
      output: () => output,
      interrupt: () => signalGroup(child.pid, "SIGINT"),
      async finished() {
        await until(() => `the end of the run:\n${output}`, () => child.exitCode !== null || child.signalCode !== null);
        if (model.failure) throw model.failure;
        return child.exitCode;
      },
    });
  }

  /** A headless run to its end, which must be a success. */
  async run(script, options) {
    const run = await this.start(script, options);
    const code = await run.finished();
    if (code !== 0) throw new Error(`${this.id} ended with ${code}:\n${run.output()}`);
    return run;
  }

  /**
   * Opens the agent's terminal interface. Gives its `Model`, with `terminal`, `prompt(text)`, which returns once the
   * model has the prompt, and `interrupt()`, which is Escape. The option `ready` names another first screen to wait for.
   */
  async open(script, options = {}) {
    const { model, command, env, cwd } = await this.#prepare(script, undefined, options);
    const variables = Object.entries(env).map(([name, value]) => `${name}=${value}`);
    const terminal = new Terminal(this.project, ["-C", cwd, ...variables, ...command], { columns: 120, rows: 50 });
    const pid = Number(terminal.tmux("display", "-p", "#{pane_pid}"));
    this.project.defer(() => signalGroup(pid, "SIGKILL"));
    await terminal.shows(options.ready ?? this.ready);
    return Object.assign(model, {
      terminal,
      interrupt: () => this.escape(terminal),
      async prompt(text) {
        const before = model.requests.length;
        terminal.type(text);
        await terminal.shows(text);
        // An Enter soon after fast typing is taken for part of a paste.
        await sleep(300);
        await terminal.press("Enter");
        await until(() => `a request for ${text} from:\n${terminal.screen()}`, () => model.requests.length > before);
      },
    });
  }

  escape(terminal) {
    return terminal.press("Escape");
  }

  /** The calls for one reply's steps. `tools` are the names on offer. */
  calls(steps, tools) {
    return steps.map((step) => this[step.kind](step, tools));
  }

  raw({ name, input }) {
    return { name, input };
  }

  /** The absolute path of a step's file. */
  path(file) {
    return path.resolve(this.project.root, file);
  }

  async #prepare(script, prompt, options) {
    const model = await Model.start(this.project, this.api, script, (steps, tools) => this.calls(steps, tools));
    const { command, env } = this.command(model.url, prompt, { args: [], ...options });
    const cwd = this.project.root;
    return { model, command, cwd, env: { ...this.project.env, TMPDIR: this.temporary, PWD: cwd, ...env, ...options.env } };
  }
}

function signalGroup(pid, signal) {
  try {
    process.kill(-pid, signal);
  } catch (error) {
    if (error.code !== "ESRCH") throw error;
  }
}
