// Headless Neovim with only lsp/redline.lua and no review: edits land as exactly the right bytes.

import assert from "node:assert/strict";
import { test } from "node:test";

import { Headless, plainProject } from "./neovim/editor.mjs";

const ENCODINGS = ["utf-8", "utf-16", "utf-32"];

function start(t, files, encoding = "utf-8") {
  const capabilities = `{ general = { positionEncodings = { '${encoding}' } } }`;
  const project = plainProject(t, files, `{ init_options = { review = 'none' }, capabilities = ${capabilities} }`);
  return { project, nvim: new Headless(project) };
}

const whole = (path, content) => ({ path, content, line_count: content.split("\n").length, raw: true });

function assertApplied(outcome) {
  assert.equal(outcome.status, "applied", JSON.stringify(outcome.error));
}

test("the three commands edit unsaved text, closed files and a new file", async (t) => {
  const { project, nvim } = start(t, { "a.py": "one\ntwo\n", "b.py": "two\r\nthree\r\n", "c.py": "old\n" });
  await nvim.edit("a.py");
  await nvim.command("normal! Gounsaved two");
  assertApplied(await nvim.execute("replace", { file_path: project.path("a.py"), old_string: "unsaved", new_string: "typed" }));
  assertApplied(await nvim.execute("search_and_replace", { path: project.root, search: "t(w)o", replace: "$1$1", use_regex: true }));
  assertApplied(await nvim.execute("write_to_file", whole("c.py", "new\n")));
  assertApplied(await nvim.execute("write_to_file", whole("new/folder/d.py", "made\n")));
  assert.equal(project.read("a.py"), "one\ntwo\n");
  await nvim.command("wall");
  assert.deepEqual(
    ["a.py", "b.py", "c.py", "new/folder/d.py"].map((name) => project.read(name)),
    ["one\nww\ntyped ww\n", "ww\r\nthree\r\n", "new\n", "made\n"],
  );
});

// The file, the text to replace (or null for all of it), the new text, and the file after `:w`.
const BYTES = [
  ["a\nb", "a", "x", "x\nb\n"],
  ["a\nb", "b", "b\n", "a\nb\n"],
  ["a\nb", "b", "b\nc", "a\nb\nc\n"],
  ["a\nb", null, "x\ny\n", "x\ny\n"],
  ["a\nb", "\nb", "\n", "a\n"],
  ["a\nb\n", "b\n", "b\nc\n", "a\nb\nc\n"],
  ["a\nb\n", "b", "b\nc", "a\nb\nc\n"],
  ["a\nb\n", "b\n", "b\n\n", "a\nb\n\n"],
  ["a\nb\n", "b\n", "", "a\n"],
  ["a\nb\n", "b\n", "c", "a\nc\n"],
  ["a\nb\n", null, "x\ny\n", "x\ny\n"],
  ["a\nb\n", "a\nb\n", "", ""],
  ["a\nb\n", "a\nb\n", "\n", "\n"],
  ["a\n\n\n", "a\n\n", "a\n", "a\n\n"],
  ["", null, "x\n", "x\n"],
  ["\n", null, "x\n", "x\n"],
  ["a\r\nb\r\n", "a\nb", "x\ny\nz", "x\r\ny\r\nz\r\n"],
  ["a\r\nb\r\n", "b\n", "b\nc\n", "a\r\nb\r\nc\r\n"],
  ["a\r\nb", "a", "x", "x\r\nb\r\n"],
  ["a\r\nb\nc\r\n", "a", "x", "x\r\nb\nc\r\n"],
  ["a\r\nb\nc\r\n", "b", "x\ny", "a\r\nx\ny\nc\r\n"],
  ["a\r\nb\nc\r\n", "c", "x", "a\r\nb\nx\r\n"],
  ["a\rb\nc\n", "b\nc", "x\ny", "a\rx\ny\n"],
  ["a\rb\n", "a\rb", "a\ry", "a\ry\n"],
  ["\ufeffa\r\nb\r\n", "a", "x", "\ufeffx\r\nb\r\n"],
  ["😀é a 😀\n中\n", "a 😀\n中", "𝒳 😁\n文", "😀é 𝒳 😁\n文\n"],
  ["e\u0301 a\f\u2028b\n", "b", "x", "e\u0301 a\f\u2028x\n"],
];

for (const encoding of ENCODINGS) {
  test(`the saved bytes are exact, in ${encoding}`, async (t) => {
    const { project, nvim } = start(t, Object.fromEntries(BYTES.map(([before], row) => [`${row}.py`, before])), encoding);
    const saved = [];
    for (const [row, [before, old_string, new_string]] of BYTES.entries()) {
      const file_path = project.path(`${row}.py`);
      await nvim.edit(file_path);
      const call = old_string === null ? ["write_to_file", whole(file_path, new_string)] : ["replace", { file_path, old_string, new_string }];
      const outcome = await nvim.execute(...call);
      await nvim.command("write");
      saved.push([before, old_string, new_string, outcome.error?.message ?? project.read(`${row}.py`)]);
    }
    assert.deepEqual(saved, BYTES);
  });
}

test("what Neovim cannot do is refused, and nofixeol keeps a missing final break", async (t) => {
  const { project, nvim } = start(t, { "a.py": "a\nb\n", "b.py": "a\nb" });
  await nvim.edit("a.py");
  for (const new_string of ["b", "b\rc\n"]) {
    const refused = await nvim.execute("replace", { file_path: project.path("a.py"), old_string: "b\n", new_string });
    assert.equal(refused.error.code, "not_applied");
  }
  assert.deepEqual(await nvim.lines(), ["a", "b"]);
  await nvim.edit("b.py");
  assertApplied(await nvim.execute("replace", { file_path: project.path("b.py"), old_string: "b", new_string: "c" }));
  await nvim.command("setlocal nofixeol | write");
  assert.equal(project.read("b.py"), "a\nc");
});

test("text typed just before a command is not lost", async (t) => {
  const { project, nvim } = start(t, { "a.py": "first\nname\n" });
  // A request that names buffer 0 flushes nothing, so the typing is still held back when it arrives.
  const typeThenCall = `local keys, parameters = ...
    local caller = coroutine.running()
    vim.cmd.normal({ keys, bang = true })
    vim.lsp.get_clients()[1]:request('workspace/executeCommand', { command = 'redline.replace', arguments = { parameters } },
      function(failure, outcome) coroutine.resume(caller, failure and failure.data or outcome) end, 0)
    return coroutine.yield()`;
  await nvim.edit("a.py");
  assert.equal(await nvim.lua("return vim.lsp.util.buf_versions[vim.fn.bufnr()]"), 0);
  for (const [old_string, new_string] of [["name", "second"], ["second", "third"]]) {
    assertApplied(await nvim.lua(typeThenCall, `ggOtyped ${new_string.length}`, { file_path: project.path("a.py"), old_string, new_string }));
  }
  assert.deepEqual(await nvim.lines(), ["typed 5", "typed 6", "first", "third"]);
});

function randomBelow(seed) {
  return (limit) => {
    seed = (Math.imul(seed, 1664525) + 1013904223) >>> 0;
    return Math.floor((seed / 2 ** 32) * limit);
  };
}

test("100,000 replacements give the right text", async (t) => {
  const below = randomBelow(1);
  const even = "let old = 1\n".repeat(100_000);
  const scattered = Array.from({ length: 100_000 }, () => `old${" ".repeat(below(30))}${"\n".repeat(below(4))}`).join("") + "\n";
  const { project, nvim } = start(t, { "even.py": even, "scattered.py": scattered });
  for (const [path, text] of [["even.py", even], ["scattered.py", scattered]]) {
    await nvim.edit(path);
    const count = await nvim.lua("return execute(...).replacements", "search_and_replace", { path, search: "old", replace: "newer" });
    assert.equal(count, 100_000);
    await nvim.command("write");
    assert.ok(project.read(path) === text.replaceAll("old", "newer"), path);
  }
});

const OPERATIONS = [
  "%delete", "undo", "undo", "redo", "join", "%join", "sort", "sort!", "edit!", "write", "delete", "yank", "put", "0put", "move 0",
  "copy $", "global/^$/delete", "%substitute/a/😀\\r/ge", "%substitute/\\n//e", "normal! x", "normal! D", "normal! p", "normal! ggVGp",
  "normal! ggcG", "normal! oé😀 a", "normal! O", "normal! A中", "normal! vjd", "normal! ggvG$d", "normal! >>",
];
const WORDS = ["", "", "a", "b a", "😀", "é中", "  c", "e\u0301"];

for (const [seed, encoding] of ENCODINGS.entries()) {
  test(`the server's copy follows random changes, in ${encoding}`, async (t) => {
    const ending = seed === 1 ? "\r\n" : "\n";
    const { project, nvim } = start(t, { "a.py": ["b", "a 😀", "c", ""].join(ending) }, encoding);
    const below = randomBelow(seed + 1);
    const pick = (list) => list[below(list.length)];
    await nvim.edit("a.py");
    await project.editorRunning();
    const agent = await project.agent();
    for (let step = 0; step < 300; step++) {
      const before = await nvim.lines();
      let done = pick(OPERATIONS);
      if (below(12) === 0) {
        const lines = Array.from({ length: 1 + below(4) }, () => pick(WORDS));
        done = `write_to_file ${JSON.stringify(lines)}`;
        const outcome = await nvim.execute("write_to_file", whole("a.py", [...lines, ""].join((await nvim.lua("return vim.bo.fileformat")) === "dos" ? "\r\n" : "\n")));
        assert.deepEqual(await nvim.lines(), lines, `${done} on ${JSON.stringify(before)}: ${outcome.summary}`);
        assert.ok(outcome.status === "applied" || outcome.error.code === "no_change", outcome.summary);
      } else {
        await nvim.command(`call cursor(${1 + below(before.length)}, ${1 + below(4)}) | let &l:undolevels = &l:undolevels | silent! ${done}`);
        await nvim.until("#vim.lsp.get_clients({ bufnr = 0 }) == 1");
      }
      await nvim.flush();
      const [lines, copy] = [await nvim.lines(), (await agent.read("a.py")).replaceAll("\r\n", "\n")];
      // To a server, Neovim's one empty line is both an empty file and a lone line break.
      assert.equal(copy || "\n", `${lines.join("\n")}\n`, `step ${step}: ${done} on ${JSON.stringify(before)}`);
    }
  });
}
