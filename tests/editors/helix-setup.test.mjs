// What the real Helix makes of the files that `redline setup helix` writes.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import test from "node:test";

import { Helix } from "./helix.mjs";
import { Project, installed, redline, repository, until } from "./support/project.mjs";

const MINE = `# Mine.
[language-server.mine]
command = "mine"

[[language]]
name = "c"
file-types = ["c", "h"] # C++ has h too.

[[language]]
name = "python"
language-servers = [{ name = "ruff", only-features = ["format"] }, "mine"]

[[language]]
name = "own"
scope = "source.own"
file-types = ["own"]
`;

/** A language server that turns any document's first character into an F, and logs that it was opened. */
const FORMATTER = `#!/usr/bin/env node
const reply = (id, result) => {
  const body = JSON.stringify({ jsonrpc: "2.0", id, result });
  process.stdout.write("Content-Length: " + body.length + "\\r\\n\\r\\n" + body);
};
let input = "";
process.stdin.setEncoding("latin1").on("data", (chunk) => {
  input += chunk;
  for (let head; (head = /^Content-Length: (\\d+)\\r\\n\\r\\n/.exec(input)) && input.length >= head[0].length + +head[1]; ) {
    const { id, method, params } = JSON.parse(input.substr(head[0].length, +head[1]));
    input = input.slice(head[0].length + +head[1]);
    const range = { start: { line: 0, character: 0 }, end: { line: 0, character: 1 } };
    if (method === "initialize") reply(id, { capabilities: { textDocumentSync: 1, documentFormattingProvider: true } });
    if (method === "textDocument/formatting") reply(id, [{ range, newText: "F" }]);
    if (method === "textDocument/didOpen") require("fs").writeFileSync(new URL(params.textDocument.uri + ".opened"), "");
  }
});
`;

function writeInHome(project, name, text) {
  const file = path.join(project.home, name);
  fs.mkdirSync(path.dirname(file), { recursive: true });
  fs.writeFileSync(file, text, { mode: 0o700 });
  return file;
}

function addProgram(project, name, text) {
  project.env.PATH = `${path.dirname(writeInHome(project, `bin/${name}`, text))}:${project.env.PATH}`;
}

/** Each language's servers, in order. */
function servers(project) {
  const wide = ["-x", "2000", "-y", "2000"];
  const tmux = (...args) => project.run("tmux", ["-S", path.join(project.base, "health"), "-f", "/dev/null", ...args]);
  // The table is cut to the terminal's width.
  tmux("new-session", "-d", ...wide, "hx --health languages >health; tmux wait-for -S done; cat", ";", "wait-for", "done", ";", "kill-server");
  const table = {};
  let language;
  for (const row of project.read("health").split("\n").slice(1).filter(Boolean)) {
    const [, name, server] = /^(\S*) +(?:[✓✘] (\S+)|None)/.exec(row);
    language = name || language;
    (table[language] ??= []).push(...(server ? [server] : []));
  }
  return table;
}

test("every language keeps its servers and gains redline, and --remove gives the file back", (t) => {
  const project = new Project(t, {}, ["helix"]);
  const file = writeInHome(project, ".config/helix/languages.toml", MINE);
  const before = servers(project);
  assert.ok(Object.keys(before).length > 270);
  assert.deepEqual([before.python, before.go], [["ruff", "mine"], ["gopls", "golangci-lint-lsp"]]);

  const printed = project.run(redline, ["setup", "helix", "--yes"]);
  assert.ok(printed.split("\n").length < 50, printed);
  const gained = Object.entries({ ...before, "plain-text": [] }).map(([name, list]) => [name, [...list, "redline"]]);
  assert.deepEqual(servers(project), Object.fromEntries(gained));
  assert.match(project.run(redline, ["doctor"]), /helix +set up/);

  project.run(redline, ["setup", "helix", "--remove", "--yes"]);
  assert.equal(fs.readFileSync(file, "utf8"), MINE);
});

test("Helix's own server options and the owner of each file type stay, also behind a wrapper", async (t) => {
  const project = new Project(t, { "a.gjs": "gjs\n", "a.js": "js\n", "a.h": "\n", "CMakeLists.txt": "\n" });
  writeInHome(project, ".config/helix/languages.toml", MINE);
  addProgram(project, "hx", `#!/bin/sh\nexec '${installed("helix")}/bin/hx' "$@"\n`);
  addProgram(project, "typescript-language-server", FORMATTER);
  project.run(redline, ["setup", "helix", "--yes", "--keys"]);

  const helix = await Helix.open(project, "a.gjs");
  const format = async (name) => {
    await helix.enter(`:open ${name}`);
    await until(`the other server to open ${name}`, () => project.list().includes(`${name}.opened`));
    await helix.enter(":format");
  };
  // Helix's entry for gjs takes formatting away from this server.
  await format("a.gjs");
  await helix.shows("A formatter isn't available");
  await format("a.js");
  await helix.shows("1  Fs");

  for (const [name, language] of [["a.h", "c"], ["CMakeLists.txt", "cmake"]]) {
    await helix.enter(`:open ${name}`);
    await helix.enter(`:echo "<%{language}>"`);
    await helix.shows(`<${language}>`);
  }
});

test("the files in editors/helix work when copied by hand", async (t) => {
  const project = new Project(t, { "a.txt": "one\n" }, ["helix"]);
  fs.cpSync(path.join(repository, "editors/helix"), path.join(project.home, ".config/helix"), { recursive: true });
  const helix = await Helix.open(project, "a.txt");
  await helix.enter(':lsp-workspace-command redline.write_to_file {"path": "a.txt", "content": "two\\n", "line_count": 1}');
  await helix.isOn(".diff");
  await helix.change("two", "three");
  await helix.decide("Accept");
  await helix.isOn("a.txt [+]");
  await helix.enter(":write-quit");
  await helix.ended();
  assert.equal(project.read("a.txt"), "three\n");
  assert.match(project.run(redline, ["doctor"]), /helix +set up/);
});
