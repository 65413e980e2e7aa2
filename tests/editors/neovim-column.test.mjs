// The review in one column, as a narrow terminal gets it.

import assert from "node:assert/strict";
import { test } from "node:test";

import { insert, openReview, start } from "./neovim/plugin.mjs";

const numbered = (word, count) => Array.from({ length: count }, (_, index) => `${word} ${index + 1}\n`).join("");

async function review(t, old, text) {
  const { project, nvim, agent } = await start(t, { "a.txt": old });
  const call = agent.call("write_to_file", { path: "a.txt", content: text, line_count: text.split("\n").length, raw: true });
  await openReview(nvim);
  const accepted = async () => (nvim.type("\\a"), await call, project.read("a.txt"));
  return { nvim, accepted };
}

test("removed lines stand in their place, at both ends too, and follow typing", async (t) => {
  const middle = numbered("same", 20);
  const { nvim, accepted } = await review(t, `first\n${middle}old\n${middle}last\n`, `${middle}new\n${middle}`);
  await nvim.shows(/\n- +first\n +1 same 1\n[^]* 14 unchanged lines [^]*\n- +old\n\+ +21 new\n/);
  await nvim.press("Tab", "Tab");
  await nvim.shows(/ 41 same 20\n- +last\n/);
  await nvim.press("Tab");
  await nvim.shows("That was the last change.");
  await nvim.press("BTab");
  await insert(nvim, "jA typed");
  await nvim.shows(/\n- +old\n- +same 1\n\+ +21 new\n\+ +22 same 1 typed\n/);
  assert.equal(await accepted(), `${middle}new\n${middle.replace("1", "1 typed")}`);
});

for (const [kind, old, text] of [
  ["a removal at the start", "a\nb\nc\n", "c\n"],
  ["a removal at the end", "a\nb\nc\n", "a\n"],
  ["the removal of everything", "a\nb\n", ""],
  ["the filling of an empty file", "", "a\nb\n"],
  ["a final line break", "a", "a\n"],
]) {
  test(`dropping ${kind} gives the old text`, async (t) => {
    const { nvim, accepted } = await review(t, old, text);
    await insert(nvim, "\\hggA!");
    assert.equal(await accepted(), old === "" ? "!\n" : old.replace("a", "a!"));
  });
}

test("no removed text hides past an edge, and two columns show the rest", async (t) => {
  const long = `\t${"word ".repeat(20)}END\n`;
  const { nvim, accepted } = await review(t, `${long}${numbered("gone", 60)}kept\n`, "kept\n");
  await nvim.shows(/\n- {13}word .*\n- .*END\n[^]*… \d+ more removed\. \\s shows both sides\.\n +1 kept/);
  await insert(nvim, "A adjusted");
  nvim.type("\\s");
  await nvim.shows(/a\.txt \(now\) +│Proposed/);
  nvim.type("\\s");
  await nvim.hides("│");
  assert.equal(await accepted(), "kept adjusted\n");
});

test("the columns follow the terminal's width", async (t) => {
  const { nvim, accepted } = await review(t, "one\n", "two\n");
  nvim.tmux("resize-window", "-x", "160");
  await nvim.shows(/1 one +│ +1 two/);
  nvim.tmux("resize-window", "-x", "80");
  await nvim.shows(/\n- +one\n\+ +1 two\n/);
  assert.equal(await accepted(), "two\n");
});
