// What a verdict carries, and the proposal that follows it.

import assert from "node:assert/strict";
import { test } from "node:test";

import { IN_REVIEW, Person, STOPPED_CLOCK, insert, openReview, start } from "./neovim/plugin.mjs";

const FILES = { "a.txt": "one\ntwo\nthree\n", "b.txt": "four\n", "c.txt": "five\n" };
const STATUS = "vim.o.statusline = '%f [%{g:redline_status}]'\n";
const TOO_SOON = "That key came too soon";

async function begin(t) {
  const started = await start(t, FILES, { init: STOPPED_CLOCK + STATUS });
  return { ...started, person: new Person(started.project, started.nvim) };
}

/** Two agents' proposals wait, so that they are two reviews. */
async function withTwo(t) {
  const started = await begin(t);
  const first = started.replace("a.txt", "two", "2");
  await started.nvim.shows("[1 to review]");
  const second = (await started.project.agent()).replace("b.txt", "four", "4");
  await started.nvim.shows("[2 to review]");
  return { ...started, first, second };
}

for (const [verdict, key, status] of [["an acceptance", "Enter", "applied"], ["a rejection", "BSpace", "rejected"]]) {
  test(`${verdict} carries the note, the comments and the adjustments, also after the review was put off`, async (t) => {
    const { nvim, replace, person } = await begin(t);
    const call = replace("a.txt", "two", "2");
    await openReview(nvim);
    await nvim.enter("\\mWHY THIS");
    await nvim.enter("\\nMY NOTE");
    await insert(nvim, "ggOADJUSTED");
    await nvim.enter(":q");
    await nvim.shows("Kept for later");
    await openReview(nvim);
    await nvim.shows(/Your note: MY NOTE[^]* 3 2\n +↳ WHY THIS/);
    await person.presses(key);
    const outcome = await call;
    assert.equal(outcome.status, status);
    for (const heard of [/MY NOTE/, /a\.txt\D+3\b[^]*WHY THIS/, /\+ADJUSTED/]) assert.match(outcome.llmContent, heard);
  });
}

test("a doubled or held key does not decide the proposal that follows", async (t) => {
  const { project, nvim, person, first, second } = await withTwo(t);
  await openReview(nvim);
  await nvim.press("Enter");
  await nvim.shows(TOO_SOON);
  await person.presses("Enter", "Enter");
  assert.equal((await first).status, "applied");
  await nvim.shows(/\+ +1 4\n/);
  // A keyboard waits this long before it repeats a key.
  for (const pause of [660, 30]) {
    person.waits(pause);
    await nvim.press("Enter");
    await nvim.shows(TOO_SOON);
  }
  await nvim.enter("\\nSEEN");
  await nvim.shows("Your note: SEEN");
  assert.equal(project.read("b.txt"), "four\n");
  await person.presses("Enter");
  assert.match((await second).llmContent, /SEEN/);
  assert.equal(project.read("b.txt"), "4\n");
});

test("the agent's next proposal opens by itself, and takes no verdict at first", async (t) => {
  const { project, nvim, replace, person } = await begin(t);
  const first = replace("a.txt", "two", "2");
  await openReview(nvim);
  await person.presses("Enter");
  await first;
  person.waits(5000);
  const second = replace("b.txt", "four", "4");
  await nvim.shows(/\+ +1 4\n/);
  nvim.type("\\a");
  await nvim.shows(TOO_SOON);
  await person.presses("Enter");
  await second;
  assert.equal(project.read("b.txt"), "4\n");
});

test("it does not open once the person has gone on with their own work", async (t) => {
  const { nvim, replace, person, agent } = await begin(t);
  const first = replace("a.txt", "two", "2");
  await openReview(nvim);
  await person.presses("Enter");
  await first;
  await nvim.enter(":echo 'at' 'work'");
  await nvim.shows("at work");
  const withdraw = agent.propose("b.txt", "four", "4");
  await nvim.shows(/To review: .*\(open with :Redline\)/);
  assert.ok(!nvim.screen().includes(IN_REVIEW));
  await withdraw();
});

test("the list opens any proposal", async (t) => {
  const { nvim, person, first, second } = await withTwo(t);
  await nvim.enter(":Redline list");
  await nvim.shows(/1: .*a\.txt.*\n2: .*b\.txt/);
  await nvim.enter("2");
  await nvim.shows(/\+ +1 4\n/);
  await person.presses("Enter");
  assert.equal((await second).status, "applied");
  await nvim.shows(/\+ +2 2\n/);
  await person.presses("BSpace");
  await nvim.shows("Reject, because");
  await nvim.press("Enter");
  assert.equal((await first).status, "rejected");
});

test("rejecting the rest takes a proposal that came meanwhile", async (t) => {
  const { project, nvim, replace, person } = await begin(t);
  const first = replace("a.txt", "two", "2");
  await openReview(nvim);
  const second = replace("b.txt", "four", "4");
  await nvim.shows("To review");
  await person.presses("\\", "R");
  await nvim.shows("Reject the rest, because");
  await nvim.enter("WRONG WAY");
  assert.match((await first).llmContent, /WRONG WAY/);
  assert.equal((await second).status, "rejected");
  assert.deepEqual([project.read("a.txt"), project.read("b.txt")], [FILES["a.txt"], FILES["b.txt"]]);
});

test("the key that starts a review exists only while one waits, and never takes the person's", async (t) => {
  const { nvim, agent } = await begin(t);
  const mapped = async (expected) => (await nvim.enter(":echo 'is' maparg('\\v') '.'"), nvim.shows(`is ${expected} .`));
  let withdraw = agent.propose("a.txt", "two", "2");
  await nvim.shows("[1 to review]");
  await mapped("<Plug>(redline-start)");
  await withdraw();
  await nvim.shows("[]");
  await mapped("");
  await nvim.enter(":nnoremap \\v mine");
  await mapped("mine");
  withdraw = agent.propose("a.txt", "one", "1");
  await nvim.shows("[1 to review]");
  await withdraw();
  await nvim.shows("[]");
  await mapped("mine");
});
