// The plugin in a terminal, while the target changes or the proposal ends.

import assert from "node:assert/strict";
import { test } from "node:test";

import { inTerminal } from "./neovim/editor.mjs";
import { IN_REVIEW, insert, openReview, quit, start } from "./neovim/plugin.mjs";

const TEXT = "one\ntwo\nthree\n";
const STOP_SERVER = ":lua vim.lsp.get_clients()[1]:stop(true)";

/** Opens a review, and adds to its one new line. */
async function adjusted(t) {
  const started = await start(t, { "a.py": TEXT });
  const withdraw = started.agent.propose("a.py", "two", "2");
  await openReview(started.nvim);
  await insert(started.nvim, "A adjusted");
  return { ...started, withdraw };
}

const check = (name) => `def ${name}(user):\n    if user.is_admin:\n        return True\n    return False\n\n`;

for (const [move, keys, order] of [
  ["swapped", ":6,10move 0", ["write", "read"]],
  ["pushed down by a third", ":1,5copy 0 | 1substitute/read/list/", ["list", "read", "write"]],
]) {
  test(`an edit follows its function when look-alikes are ${move}`, async (t) => {
    const { project, nvim, replace } = await start(t, { "a.py": check("read") + check("write") });
    const changed = check("read").replace("True", "user.is_active");
    const call = replace("a.py", check("read"), changed);
    await openReview(nvim);
    await nvim.enter(`gT${keys}`);
    await nvim.enter(":w | tabnext");
    await nvim.shows(IN_REVIEW);
    nvim.type("\\a");
    assert.equal((await call).status, "applied");
    assert.equal(project.read("a.py"), order.map((name) => (name === "read" ? changed : check(name))).join(""));
  });
}

test("a withdrawn review stays under Normal mode's keys, and its adjustments are kept", async (t) => {
  const { project, nvim, withdraw } = await adjusted(t);
  await withdraw();
  await nvim.shows("no longer waits");
  await nvim.shows(await project.keeps("+2 adjusted"));
  nvim.type("ggdd\\a");
  await insert(nvim, "A later");
  await project.keeps("+2 adjusted later");
  await nvim.enter(":q");
  await nvim.shows(TEXT);
  await quit(nvim);
  assert.equal(project.read("a.py"), TEXT);
});

test("a withdrawn review in another tab page closes", async (t) => {
  const { project, nvim, withdraw } = await adjusted(t);
  nvim.type("gT");
  await nvim.hides(IN_REVIEW);
  await withdraw();
  await nvim.shows(/^ *one\n/);
  await nvim.shows(await project.keeps("+2 adjusted"));
  await insert(nvim, "A typed");
  await quit(nvim, ":wq");
  assert.equal(project.read("a.py"), "one typed\ntwo\nthree\n");
});

test("a rejection keeps the adjustments, and says where", async (t) => {
  const { project, nvim, replace } = await start(t, { "a.py": TEXT });
  const call = replace("a.py", "two", "2");
  await openReview(nvim);
  await insert(nvim, "A adjusted");
  await nvim.enter(":Redline reject");
  assert.equal((await call).status, "rejected");
  await nvim.shows(await project.keeps("+2 adjusted"));
  await quit(nvim);
  assert.equal(project.read("a.py"), TEXT);
});

test("quitting keeps the last adjustment and what was said, and the next Neovim says where", async (t) => {
  const { project, nvim, replace } = await start(t, { "a.py": TEXT });
  const call = replace("a.py", "two", "2");
  await openReview(nvim);
  await nvim.enter("\\mWHY THIS");
  await nvim.enter("\\nMY NOTE");
  await nvim.enter(":substitute/2/2 adjusted/ | qall");
  await nvim.ended();
  assert.notEqual((await call).status, "applied");
  const kept = await project.keeps("+2 adjusted");
  assert.match(project.read(kept), /^# Reason: MY NOTE\n# Reason: At a\.py:2: WHY THIS\n/);
  project.run("git", ["apply", "--check", kept]);
  await (await inTerminal(project, "a.py")).shows(kept);
  assert.equal(project.read("a.py"), TEXT);
});

test("when the server ends, adjustments stay on screen and then in a buffer", async (t) => {
  const { project, nvim, replace } = await start(t, { "a.py": TEXT });
  replace("a.py", "two", "2").catch(() => {});
  await openReview(nvim);
  await nvim.enter(STOP_SERVER);
  await nvim.shows("redline has stopped");
  await insert(nvim, "A adjusted");
  await nvim.enter(":qall");
  await nvim.shows("E37");
  await nvim.press("Enter");
  await nvim.enter(":q");
  await nvim.shows(/Your adjusted text is in buffer \d+/);
  await nvim.enter(`:buffer ${/in buffer (\d+)/.exec(nvim.screen())[1]}`);
  await nvim.shows("one\n2 adjusted\nthree\n");
  assert.equal(project.read("a.py"), TEXT);
});

test("a review shows what was typed since the proposal", async (t) => {
  const { project, nvim, replace } = await start(t, { "a.py": TEXT });
  const call = replace("a.py", "three", "3");
  await nvim.shows("To review");
  await insert(nvim, "A typed");
  await nvim.enter(":Redline");
  await nvim.shows(/ 1 one typed\n.*two\n- +three\n\+ +3 3\n/);
  nvim.type("\\a");
  assert.deepEqual([(await call).status, (await call).modifiedByUser, project.read("a.py")], ["applied", false, "one\ntwo\n3\n"]);
});

for (const [how, keys, line] of [["\\p", "\\p", "2"], ["\\c", "\\c", "two typed"], ["editing", ":.,+4substitute/\\_.*>>>.*/2 typed/\r", "2 typed"]]) {
  test(`a clash is shown first, and resolved by ${how}`, async (t) => {
    const filler = "same\n".repeat(40);
    const { project, nvim, agent } = await start(t, { "b.py": `two\n${filler}two\n`, "a.py": "two\n" });
    const call = agent.call("search_and_replace", { path: ".", search: "two", replace: "2" });
    await nvim.shows("To review");
    await insert(nvim, "GA typed");
    await nvim.enter(":w | Redline");
    await nvim.shows(/\\c take current +\\p take proposed[^]*2\/2 b\.py[^]*<<<<<<<[^]*two typed[^]*>>>>>>>/);
    nvim.type("]f\\a");
    await nvim.shows(/2\/2 b\.py[^]*Resolve this conflict first/);
    nvim.type(keys);
    await nvim.hides("<<<<<<<");
    await nvim.hides("take proposed");
    nvim.type("\\a");
    assert.equal((await call).status, "applied");
    assert.deepEqual([project.read("a.py"), project.read("b.py")], ["2\n", `2\n${filler}${line}\n`]);
    await quit(nvim);
  });
}

test("a clash that arises while the review is open comes back to be resolved", async (t) => {
  const { project, nvim, replace } = await start(t, { "a.py": TEXT });
  const call = replace("a.py", "two", "2");
  await openReview(nvim);
  await insert(nvim, "A adjusted");
  await insert(nvim, "gT2GA typed");
  nvim.type("gt");
  await nvim.shows(/<<<<<<<[^]*two typed[^]*2 adjusted[^]*>>>>>>>/);
  nvim.type("\\p\\a");
  assert.equal((await call).status, "applied");
  assert.equal(project.read("a.py"), "one\n2 adjusted\nthree\n");
});

test("a review catches up with its target when the person comes back to it", async (t) => {
  const { project, nvim, replace } = await start(t, { "a.py": TEXT });
  const call = replace("a.py", "one", "1");
  await openReview(nvim);
  await insert(nvim, "A adjusted");
  await insert(nvim, "jgTGA typed");
  nvim.type("gt");
  await nvim.shows(/1 adjusted[^]*\n +3 three typed/);
  await insert(nvim, "A!");
  nvim.type("\\a");
  assert.deepEqual([(await call).status, project.read("a.py")], ["applied", "1 adjusted\ntwo!\nthree\n"]);
});

test("a proposal waits for a Neovim that is deaf at Press ENTER", async (t) => {
  const { project, nvim, agent } = await start(t, { "a.py": TEXT }, { flags: ["--wait", "3"] });
  await insert(nvim, "A typed");
  await nvim.enter(":version");
  await nvim.shows("Press ENTER");
  assert.equal((await agent.replace("a.py", "two", "2")).status, "pending");
  await nvim.press("Enter");
  await openReview(nvim);
  nvim.type("\\a");
  await project.holds("a.py", "one\n2\nthree\n");
  await nvim.shows("one typed\n2\n");
});
