// The plugin in a terminal, while buffers and their files differ.

import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";

import { inTerminal, pickAction } from "./neovim/editor.mjs";
import { accept, insert, openReview, quit, start } from "./neovim/plugin.mjs";
import { redline, until } from "./support/project.mjs";

const TEXT = "one\ntwo\nthree\nfour\nfive\n";

for (const change of ["echo six >>a.py", "mv a.bak a.py"]) {
  for (const isHidden of [false, true]) {
    test(`a ${isHidden ? "hidden" : "visible"} buffer is reloaded after \`${change}\``, async (t) => {
      const files = { "a.py": TEXT, "a.bak": `${TEXT}six\n`, "b.py": "other\n" };
      const { project, nvim, agent, replace } = await start(t, files, { init: "vim.o.autoread = false" });
      if (isHidden) {
        await nvim.enter(":edit b.py");
        await nvim.shows("other");
      }
      project.run("sh", ["-c", change]);
      assert.equal(await agent.read("a.py"), `${TEXT}six\n`);
      const outcome = await accept(nvim, replace("a.py", "two", "2"));
      const expected = "one\n2\nthree\nfour\nfive\nsix\n";
      assert.deepEqual([outcome.status, outcome.saved, project.read("a.py")], ["applied", true, expected]);
      await until("the reload", async () => {
        await nvim.enter(":echo getbufline('a.py', 2, '$')");
        return nvim.screen().includes("['2', 'three', 'four', 'five', 'six']");
      });
      await nvim.enter(":buffer a.py");
      await nvim.shows(expected);
      await insert(nvim, "Goseven");
      await quit(nvim, ":wq");
      assert.equal(project.read("a.py"), `${expected}seven\n`);
    });
  }
}

test("a reload takes no key, half way through a command, in Insert mode or in the command-line window", async (t) => {
  const { project, nvim, agent } = await start(t, { "a.py": TEXT }, { open: ["new.py"] });
  project.write("new.py", "created\n");
  await agent.sees("new.py", "created");
  await nvim.shows("created");
  await nvim.enter(":edit a.py");
  nvim.type("jd");
  await nvim.shows(/ d +$|^three/m);
  project.write("a.py", `zero\n${TEXT}`);
  await agent.sees("a.py", "zero");
  await nvim.shows("zero");
  await nvim.press("Escape");
  nvim.type("A");
  await nvim.shows("-- INSERT --");
  project.write("a.py", `top\nzero\n${TEXT}`);
  await agent.sees("a.py", "top");
  await nvim.shows("top\n");
  await insert(nvim, " typed");
  await nvim.enter(":w");
  await project.holds("a.py", "top\nzero\none\ntwo typed\nthree\nfour\nfive\n");
  nvim.type("q:");
  await nvim.shows("[Command Line]");
  project.write("a.py", "last\n");
  await agent.sees("a.py", "last");
  await nvim.enter(":q");
  await nvim.shows(/^ *last\n/);
  await quit(nvim);
});

test("the buffers of a deleted and a moved file are not counted, and not written back", async (t) => {
  const files = { "gone.py": "old\n", "moved.py": "old\n", "a.py": "old\n" };
  const { project, nvim, agent, replace } = await start(t, files);
  await nvim.enter(":edit moved.py | edit a.py");
  await nvim.shows(/^a\.py /m);
  project.run("sh", ["-c", "rm gone.py && mv moved.py b.py"]);
  assert.equal((await replace("gone.py", "old", "new")).error.code, "file_not_found");
  const outcome = await accept(nvim, agent.call("search_and_replace", { path: ".", search: "old", replace: "new" }));
  assert.deepEqual([outcome.replacements, project.list(), project.read("a.py"), project.read("b.py")], [2, ["a.py", "b.py"], "new\n", "new\n"]);
  await quit(nvim);
});

test("typing and a change on disk are merged, and the next :w asks nothing", async (t) => {
  const { project, nvim, agent, replace } = await start(t, { "a.py": TEXT });
  await insert(nvim, "A typed");
  await agent.sees("a.py", "typed");
  fs.appendFileSync(project.path("a.py"), "six\n");
  assert.equal(await agent.read("a.py"), "one typed\ntwo\nthree\nfour\nfive\nsix\n");
  const outcome = await accept(nvim, replace("a.py", "three", "3"));
  assert.deepEqual([outcome.status, outcome.saved, project.read("a.py")], ["applied", true, "one\ntwo\n3\nfour\nfive\nsix\n"]);
  await nvim.enter(":checktime");
  await quit(nvim, ":wq");
  assert.equal(project.read("a.py"), "one typed\ntwo\n3\nfour\nfive\nsix\n");
});

test("a change on disk is merged by a code action, and the next :w asks nothing", async (t) => {
  const { project, nvim, agent } = await start(t, { "a.py": TEXT });
  await insert(nvim, "A typed");
  await agent.sees("a.py", "typed");
  fs.appendFileSync(project.path("a.py"), "six\n");
  await nvim.shows("W one typed");
  await pickAction(nvim, "Merge the change on disk");
  await nvim.shows("Merged");
  assert.equal(project.read("a.py"), `${TEXT}six\n`);
  await quit(nvim, ":wq");
  assert.equal(project.read("a.py"), "one typed\ntwo\nthree\nfour\nfive\nsix\n");
});

test("typing that clashes with a change on disk is a conflict, and both stay", async (t) => {
  const { project, nvim, agent, replace } = await start(t, { "a.py": TEXT });
  await insert(nvim, "A typed");
  await agent.sees("a.py", "typed");
  const onDisk = TEXT.replace("one", "one on disk");
  project.write("a.py", onDisk);
  assert.equal((await replace("a.py", "three", "3")).error.code, "conflict");
  await nvim.shows("one typed");
  assert.equal(project.read("a.py"), onDisk);
});

test("accepting leaves the person's half-typed code unsaved", async (t) => {
  const { project, nvim, agent, replace } = await start(t, { "a.py": TEXT });
  await insert(nvim, "Godef half(");
  await agent.sees("a.py", "def half(");
  const outcome = await accept(nvim, replace("a.py", "two", "2"));
  assert.deepEqual([outcome.status, outcome.saved, project.read("a.py")], ["applied", true, TEXT.replace("two", "2")]);
  await nvim.shows(/^a\.py \[\+\]/m);
  assert.equal((await accept(nvim, replace("a.py", "three", "3"))).saved, true);
  assert.equal(project.read("a.py"), "one\n2\n3\nfour\nfive\n");
  await insert(nvim, "a):");
  await quit(nvim, ":wq");
  assert.equal(project.read("a.py"), "one\n2\n3\nfour\nfive\ndef half():\n");
});

test("what format-on-save changes is reported, anywhere in the file", async (t) => {
  const init = "vim.cmd('autocmd BufWritePre * %substitute/=/ = /e')";
  const { project, nvim, replace } = await start(t, { "a.py": `one\n${"same\n".repeat(12)}far=1\n` }, { init });
  const outcome = await accept(nvim, replace("a.py", "one", "1"));
  assert.equal(project.read("a.py"), `1\n${"same\n".repeat(12)}far = 1\n`);
  assert.deepEqual([outcome.saved, outcome.modifiedByUser], [true, false]);
  assert.match(outcome.llmContent, /\+far = 1/);
  await quit(nvim);
});

test("a file with no final newline gets none", async (t) => {
  const { project, nvim, agent, replace } = await start(t, { "a.py": "one\ntwo\nthree" });
  assert.equal((await accept(nvim, replace("a.py", "three", "3"))).saved, true);
  assert.equal(project.read("a.py"), "one\ntwo\n3");
  await insert(nvim, "ggA typed");
  await agent.sees("a.py", "typed");
  assert.equal((await accept(nvim, replace("a.py", "3", "3\n4"))).saved, true);
  assert.equal(project.read("a.py"), "one\ntwo\n3\n4");
  assert.equal((await accept(nvim, replace("a.py", "4", "4\n5\n"))).saved, true);
  assert.deepEqual([project.read("a.py"), await agent.read("a.py")], ["one\ntwo\n3\n4\n5\n", "one typed\ntwo\n3\n4\n5\n"]);
});

for (const [format, before, after] of [["dos", "\n", "\r\n"], ["unix", "\r\n", "\n"]]) {
  test(`a save after \`:set ff=${format}\` has each line break once`, async (t) => {
    const { project, nvim, replace } = await start(t, { "a.py": TEXT.replaceAll("\n", before) });
    await nvim.enter(`:set ff=${format}`);
    await insert(nvim, "GA typed");
    await accept(nvim, replace("a.py", "two", "2"));
    assert.equal(project.read("a.py"), TEXT.replace("two", "2").replaceAll("\n", after));
  });
}

test("undoing an edit keeps the change on disk that was merged in for it", async (t) => {
  const { project, nvim, agent, replace } = await start(t, { "a.py": TEXT });
  await insert(nvim, "ggA typed");
  await agent.sees("a.py", "typed");
  project.run("sed", ["-i", "s/five/shell/", "a.py"]);
  await accept(nvim, replace("a.py", "three", "3"));
  nvim.type("u");
  await nvim.shows("one typed\ntwo\nthree\nfour\nshell\n");
});

test("an edit that adds only the final newline is saved", async (t) => {
  const { project, nvim, replace } = await start(t, { "a.py": "one\ntwo" });
  const outcome = await accept(nvim, replace("a.py", "two", "two\n"));
  assert.deepEqual([outcome.status, outcome.saved, project.read("a.py")], ["applied", true, "one\ntwo\n"]);
  await quit(nvim);
});

test("edits under --yes at once are all saved, and each is one undo step", async (t) => {
  const { project, nvim, replace } = await start(t, { "a.py": TEXT }, { flags: ["--yes"] });
  const outcomes = [...(await Promise.all([replace("a.py", "one", "1"), replace("a.py", "three", "3")])), await replace("a.py", "five", "5")];
  assert.deepEqual([outcomes.map((outcome) => outcome.saved), project.read("a.py")], [[true, true, true], "1\ntwo\n3\nfour\n5\n"]);
  nvim.type("u");
  await nvim.shows("1\ntwo\n3\nfour\nfive\n");
  nvim.type("u");
  await nvim.shows(/^(one\ntwo\n3|1\ntwo\nthree)\n/);
  nvim.type("u");
  await nvim.shows(TEXT);
});

test("an edit during Insert mode takes no key, and is undone apart from the typing", async (t) => {
  const { project, nvim, agent, replace } = await start(t, { "a.py": TEXT }, { flags: ["--yes"] });
  nvim.type("Gobefore");
  await agent.sees("a.py", "before");
  assert.equal((await replace("a.py", "two", "2\n2b")).saved, true);
  assert.equal(project.read("a.py"), TEXT.replace("two", "2\n2b"));
  await insert(nvim, " after");
  await nvim.shows("2b\nthree\nfour\nfive\nbefore after\n");
  for (const text of ["2b\nthree\nfour\nfive\nbefore\n", `${TEXT}before\n`, `${TEXT}~`]) {
    nvim.type("u");
    await nvim.shows(text);
  }
});

test("of two Neovims on one file, the one in use gets every call", async (t) => {
  const { project, nvim: first, agent, replace } = await start(t, { "a.py": TEXT });
  const second = await inTerminal(project, "a.py");
  await project.editorRunning(2);
  // This also dismisses Neovim's own message about the swap file.
  await second.press("Enter", "g", "g");
  for (const [old, digit] of [["one", "1"], ["two", "2"]]) {
    assert.equal((await accept(second, replace("a.py", old, digit))).saved, true);
    assert.doesNotMatch(first.screen(), /To review/);
  }
  await first.enter(":echo 'in use'");
  await first.shows(/^in use/m);
  assert.equal(await agent.read("a.py"), "1\n2\nthree\nfour\nfive\n");
  assert.equal((await accept(first, replace("a.py", "three", "3"))).saved, true);
  assert.equal(project.read("a.py"), "1\n2\n3\nfour\nfive\n");
  await first.shows("1\n2\n3\n");
  await quit(first);
  await quit(second);
});

test("a sub of unsaved text is undone and redone, and an earlier new file stays", async (t) => {
  const { project, nvim, agent } = await start(t, { "a.py": TEXT });
  const creation = agent.call("write_to_file", { path: "made.py", content: "made\n", line_count: 1 });
  await openReview(nvim);
  nvim.type("\\a");
  await creation;
  await nvim.enter(":edit a.py");
  await insert(nvim, "Gocat");
  await agent.sees("a.py", "cat");
  for (const [command, text] of [[["sub", "--yes", "cat", "dog", "."], "dog"], [["undo", "--yes"], "cat"], [["redo", "--yes"], "dog"]]) {
    project.run(redline, command);
    await nvim.shows(`five\n${text}\n`);
    assert.equal(project.read("made.py"), "made\n");
  }
});
