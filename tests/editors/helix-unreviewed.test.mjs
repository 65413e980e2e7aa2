// Changes that are made already, reviewed with Helix's keys.

import assert from "node:assert/strict";
import test from "node:test";

import { Helix } from "./helix.mjs";
import { redline, until } from "./support/project.mjs";

const TEXT = "one\ntwo\nthree\nfour\nfive\n";

/** An agent has made `edits`, each as the arguments of `replace`, with Helix on the first of `files`. */
async function after(t, files, edits) {
  const project = Helix.project(t, files);
  const agent = await project.agent("--yes");
  const helix = await Helix.open(project, Object.keys(files)[0]);
  for (const edit of edits) await agent.replace(...edit);
  const left = () => JSON.parse(project.run(redline, ["changes", "--json"])).files.flatMap((file) => file.changes).length;
  return { project, helix, agent, left };
}

test("changes are kept and reverted across files, whatever their names", async (t) => {
  const odd = `it's "a" $x \`b\` %{c} d:3.txt`;
  const edits = [[odd, "two", "TWO"], [odd, "five", "FIVE"], ["z/LICENSE", "one", "ONE"]];
  const { project, helix, left } = await after(t, { "a.txt": TEXT, [odd]: TEXT, "z/LICENSE": TEXT }, edits);
  await helix.alt("j");
  await helix.shows("3 changes left");
  await helix.isOn(odd);
  await helix.alt("r");
  await helix.shows(/2 +two[^]*Reverted 1 change/);
  assert.doesNotMatch(helix.screen(), /out of date/i);
  await helix.isOn("5:1");
  await helix.alt("y");
  await helix.isOn("LICENSE");
  await helix.alt("y");
  await helix.shows("Nothing is left to review");
  assert.deepEqual([project.read(odd), project.read("z/LICENSE"), left()], [TEXT.replace("five", "FIVE"), TEXT.replace("one", "ONE"), 0]);
  await helix.quit();
});

test("a revert leaves unsaved text in the buffer, and off the disk", async (t) => {
  const { project, helix } = await after(t, { "a.txt": TEXT, "b.txt": TEXT }, [["b.txt", "four", "FOUR"]]);
  await helix.alt("j");
  await helix.isOn("b.txt");
  await helix.change("one", "typed\nmine");
  await helix.alt("j");
  await helix.isOn("5:1");
  await helix.alt("r");
  await helix.shows(/typed[^]*mine[^]*5 +four/);
  assert.doesNotMatch(project.read("b.txt"), /typed/);
  await helix.save();
  await project.holds("b.txt", TEXT.replace("one", "typed\nmine"));
});

test("a comment reaches the agent, and its file closes", async (t) => {
  const { project, helix, agent } = await after(t, { "a.txt": TEXT, "b.txt": TEXT }, [["b.txt", "four", "FOUR"]]);
  await helix.alt("k");
  await helix.isOn("b.txt");
  await helix.alt("m");
  await helix.shows("Your comment on b.txt:4");
  await helix.insert("i", `WHY "CAPITALS", 100%?`);
  await helix.alt("m");
  await helix.shows("The agent will hear your comment");
  await helix.isOn("b.txt");
  assert.match((await agent.call("write_to_file", { path: "c.txt", content: "new\n", line_count: 1 })).llmContent, /b\.txt\D+4[^]*WHY "CAPITALS", 100%\?/);
  await until("the removal of the comment's file", () => !project.list().some((name) => name.includes("comment")));
  await helix.quit();
});

test("a key acts only in the Helix in which it was pressed", async (t) => {
  const { project, helix, agent, left } = await after(t, { "a.txt": TEXT, "b.txt": TEXT }, []);
  const other = await Helix.open(project, "a.txt");
  for (const word of ["one", "five"]) await agent.replace("b.txt", word, word.toUpperCase());
  await other.alt("j");
  await other.shows("2 changes left");
  await other.alt("y");
  await other.shows("1 change left");
  await helix.press("Space", "M");
  await helix.shows("Mode after");
  await helix.isOn("a.txt");
  assert.equal(left(), 1);
});
