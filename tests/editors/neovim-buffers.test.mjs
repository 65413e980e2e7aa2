// The plugin's side of `redline/write` and `redline/reload`, with the test in the server's place.

import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";
import { pathToFileURL } from "node:url";

import { Headless, pluginProject } from "./neovim/editor.mjs";

const HANDLE = "local name, params = ... return vim.lsp.config.redline.handlers[name](nil, params)";
const CHANGED = { error: "it has changed on disk" };

async function start(t, files, init) {
  const project = pluginProject(t, files, init);
  const nvim = new Headless(project);
  await nvim.edit(Object.keys(files)[0]);
  const uri = (name) => pathToFileURL(project.path(name)).href;
  const stamp = (name) => {
    const file = fs.statSync(project.path(name), { bigint: true, throwIfNoEntry: false });
    return file ? { size: Number(file.size), seconds: Number(file.mtimeNs / 10n ** 9n), nanoseconds: Number(file.mtimeNs % 10n ** 9n) } : null;
  };
  const write = (name, text, disk = stamp(name)) => nvim.lua(HANDLE, "redline/write", { uri: uri(name), text, disk });
  const reload = (...names) => nvim.lua(HANDLE, "redline/reload", { uris: names.map(uri) });
  const type = (keys) => nvim.lua("vim.cmd.normal({ vim.keycode(...), bang = true }) vim.bo.undolevels = vim.bo.undolevels", keys);
  return { project, nvim, stamp, write, reload, type };
}

const numbered = (count) => Array.from({ length: count }, (_, index) => `line ${index + 1}\n`).join("");

// The file, the text to write, and the file afterwards. Bytes are written as Latin-1.
const BYTES = [
  ["a\nb", "x\nb", "x\nb"],
  ["a\nb", "a\nb\n", "a\nb\n"],
  ["a\r\nb", "x\r\nb", "x\r\nb"],
  ["a\n", "", ""],
  ["a\n", "\n", "\n"],
  ["", "x\n", "x\n"],
  ["\xef\xbb\xbfa\r\n", "é\r\n\r\n", "\xef\xbb\xbf\xc3\xa9\r\n\r\n"],
  ["a\r\nb\nc\0\n", "x\r\nb\nc\0\n", "x\r\nb\nc\0\n"],
  ["\xe9a\n", "éx\n", "\xe9x\n"],
  ["\xff\xfea\0\n\0", "x\n", "\xff\xfex\0\n\0"],
];

for (const unsaved of [[], ["unsaved"]]) {
  test(`the written bytes are exact, in a hidden buffer with ${unsaved.length} unsaved lines`, async (t) => {
    const files = BYTES.map(([before], row) => [`${row}.txt`, Buffer.from(before, "latin1")]);
    const { project, nvim, write } = await start(t, { home: "\n", ...Object.fromEntries(files) });
    const found = [];
    for (const [row, [before, text]] of BYTES.entries()) {
      await nvim.edit(`${row}.txt`);
      const ending = (await nvim.lua("return vim.bo.fileformat")) === "dos" ? "\r\n" : "\n";
      const lines = [...unsaved, ...text.replace(/\r?\n$/, "").split(ending)];
      await nvim.lua("vim.api.nvim_buf_set_lines(0, 0, -1, true, ...) vim.cmd.buffer('home')", lines);
      assert.deepEqual(await write(`${row}.txt`, text), {});
      await nvim.command(`buffer ${row}.txt`);
      assert.deepEqual([await nvim.lines(), await nvim.lua("return vim.bo.modified")], [lines, unsaved.length > 0], JSON.stringify(text));
      found.push([before, text, fs.readFileSync(project.path(`${row}.txt`), "latin1")]);
    }
    assert.deepEqual(found, BYTES);
  });
}

test("writing past unsaved text keeps the views, the selection, the marks and the undo history", async (t) => {
  const { project, nvim, write, type } = await start(t, { "a.txt": numbered(200) }, "vim.cmd('autocmd BufWritePre * 1delete')");
  await type("5Gd3j100Gotyped<CR>more<Esc>mamB150Gmc");
  await nvim.command("160,170fold | vsplit");
  await type("120Gccaccepted<Esc>");
  await nvim.lua("vim.api.nvim_buf_set_extmark(0, vim.api.nvim_create_namespace('test'), 100, 2, {})");
  await nvim.lua("vim.api.nvim_input(...)", "101Gztlvj");
  await nvim.until("vim.fn.mode() == 'v' and vim.fn.line('.') == 102");
  const state = `return { vim.tbl_map(function(window) return vim.api.nvim_win_call(window, vim.fn.winsaveview) end, vim.api.nvim_list_wins()),
    vim.fn.mode(), vim.tbl_map(vim.fn.getpos, { 'v', "'a", "'B", "'c", "'." }), vim.fn.getjumplist(), vim.fn.getchangelist(), vim.fn.foldclosed(165),
    vim.api.nvim_buf_get_extmarks(0, vim.api.nvim_create_namespace('test'), 0, -1, {}), vim.fn.getline(1, '$'), vim.bo.modified }`;
  const before = await nvim.lua(state);
  const written = numbered(200).replace("line 122", "accepted");
  assert.deepEqual(await write("a.txt", written), {});
  assert.deepEqual(await nvim.lua(state), before);
  assert.equal(project.read("a.txt"), written);

  await nvim.lua("vim.api.nvim_input(...)", "<Esc>");
  await nvim.until("vim.fn.mode() == 'n'");
  await type("u");
  assert.deepEqual(await nvim.lua("return vim.fn.getline(101, 120)").then((lines) => [lines[0], lines.at(-1)]), ["typed", "line 122"]);
  await type("u");
  assert.equal(`${(await nvim.lines()).join("\n")}\n`, numbered(200));
  assert.equal(await nvim.lua("return vim.bo.modified"), true, "the disk has the accepted line");
});

test("unsaved text survives a write with undo turned off, and with thousands of changed lines", async (t) => {
  const { project, nvim, write } = await start(t, { "a.txt": numbered(5000) }, "vim.o.undolevels = -1");
  await nvim.command("%substitute/[05]$/& typed/");
  const lines = await nvim.lines();
  assert.deepEqual(await write("a.txt", `new\n${numbered(5000)}`), {});
  assert.deepEqual([await nvim.lines(), project.read("a.txt")], [lines, `new\n${numbered(5000)}`]);
});

test("a buffer with the same text is formatted on save, and the cursor stays on its line", async (t) => {
  const { project, nvim, write, type } = await start(t, { "a.txt": "a\nb\nc\n" }, "vim.cmd([[autocmd BufWritePre * %substitute/a/x\\ry/]])");
  await type("GA!<Esc>");
  assert.deepEqual(await write("a.txt", "a\nb\nc!\n"), {});
  assert.deepEqual([project.read("a.txt"), await nvim.lua("return vim.fn.getline('.')")], ["x\ny\nb\nc!\n", "c!"]);
});

test("only a file with the given stamp is written, however old Neovim's own is", async (t) => {
  const { project, nvim, stamp, write } = await start(t, { "a.txt": "one\n" });
  const old = stamp("a.txt");
  project.write("a.txt", "from elsewhere\n");
  for (const text of ["one\n", "two\n"]) {
    assert.deepEqual([await write("a.txt", text, old), await write("a.txt", text, null)], [CHANGED, CHANGED]);
  }
  await nvim.command("autocmd BufWritePre * ++once call writefile(['while formatting'], 'a.txt')");
  assert.deepEqual(await write("a.txt", "one\n"), CHANGED);
  assert.equal(project.read("a.txt"), "while formatting\n");
  assert.deepEqual(await write("a.txt", "one\n"), {});
  assert.equal(project.read("a.txt"), "one\n");

  await nvim.edit("new/folder/b.txt");
  assert.deepEqual(await write("new/folder/b.txt", "made\n"), {});
  assert.equal(project.read("new/folder/b.txt"), "made\n");
});

test("a write that would do harm is refused with its cause", async (t) => {
  const { project, nvim, write } = await start(t, { "a.txt": Buffer.from("\xe9\n", "latin1") });
  assert.deepEqual(await write("a.txt", "中\n"), { error: "it has a character that latin1 cannot hold" });
  await nvim.command("autocmd BufWritePre * ++once substitute/missing//");
  assert.deepEqual(await write("a.txt", "é\n"), { error: "E486: Pattern not found: missing" });
  await nvim.command("setlocal readonly");
  assert.deepEqual(await write("a.txt", "x\n"), { error: "it is read-only" });
  assert.deepEqual(await write("closed.txt", "x\n"), { error: "its buffer was closed" });
  assert.deepEqual([project.list(), fs.readFileSync(project.path("a.txt"), "latin1")], [["a.txt"], "\xe9\n"]);
});

test("a reload takes the disk's text and endings, but never unsaved text", async (t) => {
  const { project, nvim, reload, type } = await start(t, { "hidden.txt": "one\r\n", "typed.txt": "one\n", "gone.txt": "one\n", "a.txt": numbered(50) });
  for (const name of ["new.txt", "gone.txt", "typed.txt"]) await nvim.edit(name);
  await type("A typed<Esc>");
  await nvim.command("hide edit a.txt | setlocal shiftwidth=7 | 30");
  const names = ["hidden.txt", "typed.txt", "new.txt", "a.txt"];
  names.forEach((name) => project.write(name, `top\n${numbered(50)}`));
  fs.rmSync(project.path("gone.txt"));
  await reload(...names, "gone.txt", "closed.txt");
  const tops = "return vim.tbl_map(function(name) return { vim.fn.getbufoneline(name, 1), vim.fn.getbufvar(name, '&fileformat') } end, ...)";
  assert.deepEqual((await nvim.lua(tops, [...names, "gone.txt"])).map(String), ["top,unix", "one typed,unix", "top,unix", "top,unix", "one,unix"]);
  assert.deepEqual(await nvim.lua("return { vim.fn.getline('.'), vim.bo.shiftwidth, vim.fn.execute('setlocal autoread?') }"), ["line 30", 7, "\n--autoread"]);
  await type("u");
  assert.equal((await nvim.lines())[0], "line 1");
});
