// Blocking JSON-RPC clients, so that Node's event loop is no part of a time.

import { execFileSync, spawn } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { text } from "node:stream/consumers";
import { pathToFileURL } from "node:url";

const target = process.env.CARGO_TARGET_DIR ?? path.join(import.meta.dirname, "../target");
export const redline = process.env.REDLINE_BINARY ?? "";
export const filesystemServer = path.join(import.meta.dirname, "node_modules/@modelcontextprotocol/server-filesystem/dist/index.js");

// On the disk that holds the build, as /tmp may be in memory.
const scratch = fs.mkdtempSync(path.join(fs.realpathSync(target), "bench-"));
export const root = path.join(scratch, "workspace");
export const env = { PATH: process.env.PATH, HOME: path.join(scratch, "home") };
process.setMaxListeners(0);
process.on("exit", () => fs.rmSync(scratch, { recursive: true }));

/** Replaces the workspace, and leaves nothing for the disk to catch up on. @param {Record<string, string>} files */
export function layOut(files) {
  fs.rmSync(root, { recursive: true, force: true });
  fs.rmSync(path.join(env.HOME, ".redline/projects"), { recursive: true, force: true });
  execFileSync("git", ["init", "--quiet", root], { env });
  for (const [name, text] of Object.entries(files)) {
    fs.mkdirSync(path.dirname(path.join(root, name)), { recursive: true });
    fs.writeFileSync(path.join(root, name), text);
  }
  execFileSync("sync", ["--file-system", root]);
}

/** @param {string} name */
export const read = (name) => fs.readFileSync(path.join(root, name), "utf8");

/** Runs a shell script in the workspace, with redline as `$0`. The shell times it, as forking this process is slow.
 * @param {string} script @param {string[]} args */
export function timed(script, ...args) {
  return timeIn(execFileSync("bash", ["-c", timing(script), redline, ...args], { cwd: root, env, encoding: "utf8" }));
}

/** As `timed`, while this process does something else. @param {string} script @param {() => void} meanwhile */
export async function timedBeside(script, meanwhile) {
  const shell = spawn("bash", ["-c", `sleep 0.01; ${timing(script)}`, redline], { cwd: root, env, stdio: ["ignore", "pipe", "inherit"] });
  meanwhile();
  return timeIn(await text(shell.stdout));
}

const timing = (/** @type {string} */ script) => `start=$EPOCHREALTIME; { ${script}; } >/dev/null && echo $start $EPOCHREALTIME`;

/** @param {string} output */
function timeIn(output) {
  const [start, end] = output.split(" ").map(Number);
  return { ownTime: (end - start) * 1000 };
}

class Server {
  #unread = Buffer.alloc(0);
  #chunk = Buffer.alloc(1 << 20);
  #id = 0;

  /** @param {string[]} command */
  constructor(command) {
    const pipes = fs.mkdtempSync(path.join(scratch, "pipes-"));
    const names = ["in", "out"].map((name) => path.join(pipes, name));
    execFileSync("mkfifo", names);
    // Opened twice, as a Node server makes its own ends non-blocking.
    const open = () => names.map((name) => fs.openSync(name, "r+"));
    [this.input, this.output] = open();
    const ends = open();
    // A shell waits for the word to start, as forking this large process takes longer than the start itself.
    this.child = spawn("sh", ["-c", 'echo; read go; exec "$@"', "sh", ...command], { cwd: root, env, stdio: [...ends, "ignore"] });
    ends.forEach((end) => fs.closeSync(end));
    // It holds its own input open, so it would outlive a failed check.
    process.prependListener("exit", () => this.child.kill("SIGKILL"));
    this.take("\n");
    this.started = performance.now();
    fs.writeSync(this.input, "\n");
  }

  /** Takes bytes up to and with `end`, or `end` bytes. @param {string | number} end */
  take(end) {
    const lengthIn = (/** @type {Buffer} */ bytes, before = 0) => {
      if (typeof end === "number") return before + bytes.length >= end ? end : 0;
      return bytes.includes(end) ? before + bytes.indexOf(end) + end.length : 0;
    };
    const parts = [this.#unread];
    let [length, total] = [lengthIn(this.#unread), this.#unread.length];
    while (!length) {
      const part = Buffer.from(this.#chunk.subarray(0, fs.readSync(this.output, this.#chunk)));
      parts.push(part);
      length = lengthIn(part, total);
      total += part.length;
    }
    const all = Buffer.concat(parts);
    this.#unread = all.subarray(length);
    return all.toString("utf8", 0, length);
  }

  /** @param {string} body */
  frame(body) {
    return `${body}\n`;
  }

  receive() {
    return JSON.parse(this.take("\n"));
  }

  /** @param {object} message */
  encode(message) {
    return this.frame(JSON.stringify({ jsonrpc: "2.0", ...message }));
  }

  /** @param {object} message */
  send(message) {
    fs.writeFileSync(this.input, this.encode(message));
  }

  /** @param {string} method @param {object} params @param {(message: any) => void} [serve] @returns {any} */
  request(method, params, serve) {
    const id = ++this.#id;
    this.send({ id, method, params });
    for (;;) {
      const message = this.receive();
      if (message.id === id && !message.method) return message.result ?? message.error?.data;
      serve?.(message);
    }
  }

  /** @param {"VmRSS" | "VmHWM"} field */
  megabytes(field) {
    return Number(fs.readFileSync(`/proc/${this.child.pid}/status`, "utf8").split(`${field}:`)[1].split("kB")[0]) / 1024;
  }

  stop() {
    this.child.kill("SIGKILL");
    this.child.unref();
    [this.input, this.output].forEach((pipe) => fs.closeSync(pipe));
  }
}

export class Mcp extends Server {
  constructor(command = [redline, "mcp", "--yes"]) {
    super(command);
    this.request("initialize", { protocolVersion: "2025-06-18", capabilities: {}, clientInfo: { name: "benchmark", version: "1" } });
    this.firstAnswer = performance.now() - this.started;
    this.send({ method: "notifications/initialized" });
  }

  /** @param {string} name @param {object} args */
  call(name, args) {
    return this.request("tools/call", { name, arguments: args });
  }
}

export class Lsp extends Server {
  /** @param {object} [experimental] What a plugin declares. */
  constructor(experimental) {
    super([redline, "lsp"]);
    const capabilities = {
      workspace: { applyEdit: true, workspaceEdit: { documentChanges: true } },
      window: { showDocument: { support: true } },
      textDocument: { codeAction: { dataSupport: true, resolveSupport: { properties: ["edit"] } } },
    };
    this.request("initialize", { rootUri: pathToFileURL(root), capabilities: { ...capabilities, experimental } });
    this.send({ method: "initialized", params: {} });
  }

  /** @param {string} body */
  frame(body) {
    return `Content-Length: ${Buffer.byteLength(body)}\r\n\r\n${body}`;
  }

  receive() {
    return JSON.parse(this.take(Number(this.take("\r\n\r\n").split(":")[1])));
  }

  /** @param {string} name */
  open(name) {
    const uri = pathToFileURL(path.join(root, name)).href;
    this.send({ method: "textDocument/didOpen", params: { textDocument: { uri, languageId: "text", version: 1, text: read(name) } } });
    this.sync();
    return uri;
  }

  sync() {
    this.request("textDocument/hover", {});
  }

  /** @param {string} command @param {unknown[]} args */
  command(command, args) {
    const show = (/** @type {any} */ message) => {
      if (message.method === "window/showDocument") this.send({ id: message.id, result: { success: true } });
    };
    return this.request("workspace/executeCommand", { command, arguments: args }, show);
  }
}
