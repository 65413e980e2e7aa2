// Each real agent's own edit tools, through its hooks, with the review in Neovim.

import assert from "node:assert/strict";
import { describe, test } from "node:test";

import { AGENTS, Claude, Codex, edit, Gemini, Opencode, raw, read, shell, write } from "./agents/index.mjs";
import { startReviewed } from "./agents/reviewed.mjs";
import { IN_REVIEW, openReview } from "./neovim/plugin.mjs";
import { Project, redline, until } from "./support/project.mjs";

const TEXT = "one\ntwo\nthree\nfour\nfive\nsix\nseven\neight\nnine\n";
const crlf = (text) => text.replaceAll("\n", "\r\n");

/** Each agent with each of its kinds of edit tool. */
const VARIANTS = [...AGENTS.map((Agent) => [Agent, {}]), [Codex, { model: "gpt-5.5" }], [Opencode, { model: "gpt-5" }]];

for (const [Agent, options] of VARIANTS) {
  describe(`${Agent.id} ${options.model ?? ""}`, () => {
    test("accept, adjust, and reject with a reason", async (t) => {
      const { project, agent, nvim, person } = await startReviewed(t, Agent, { "a.txt": TEXT });
      const script = [read("a.txt"), edit("a.txt", "one", "1"), edit("a.txt", "five", "MODEL"), edit("a.txt", "nine", "9")];
      const run = await agent.start([...script, edit("a.txt", "eight", "8")], options);
      await openReview(nvim);
      assert.equal(project.read("a.txt"), TEXT);
      nvim.type("\\a");
      await project.holds("a.txt", TEXT.replace("one", "1"));
      assert.doesNotMatch(run.heard, /The reviewer/);
      await person.accepts(":%s/MODEL/PERSON/");
      await run.hears(/-MODEL\n\+PERSON/);
      await person.rejects("Nine is a word.");
      await run.hears(/A person reviewed.*rejected[^]*Nine is a word/);
      await person.accepts();
      assert.equal(await run.finished(), 0);
      const expected = TEXT.replace("one", "1").replace("five", "PERSON").replace("eight", "8");
      assert.equal(project.read("a.txt"), expected);
      await nvim.shows(expected);
      assert.doesNotMatch(nvim.screen(), /\[\+\]/);
      assert.doesNotMatch(run.heard, /does not hold|did not write/);
      project.run(redline, ["undo", "--yes"]);
      assert.equal(project.read("a.txt"), expected.replace("8", "eight"));
    });

    test("a new file, and files with CRLF, mixed endings, a BOM or no last line break", async (t) => {
      const files = { "crlf.txt": crlf(TEXT), "whole.txt": crlf(TEXT), "odd.txt": "\ufeffone\r\ntwo\nthree\r\nfour" };
      const { project, agent, person } = await startReviewed(t, Agent, files);
      const run = await agent.start(
        [
          Object.keys(files).map(read),
          write("new/b.txt", "made\nby MODEL\n"),
          edit("crlf.txt", "two\nthree", "2\n2.5\n3"),
          edit("crlf.txt", "six", "MODEL"),
          write("whole.txt", TEXT.replace("five", "5")),
          edit("odd.txt", "three", "MODEL"),
          edit("odd.txt", "one", "1"),
        ],
        options,
      );
      for (const isAdjusted of [true, false, true, false, true, false]) await person.accepts(isAdjusted && ":%s/MODEL/PERSON $\\&/");
      assert.equal(await run.finished(), 0);
      assert.deepEqual(
        ["new/b.txt", ...Object.keys(files)].map((name) => project.read(name)),
        [
          "made\nby PERSON $&\n",
          crlf(TEXT.replace("two\nthree", "2\n2.5\n3").replace("six", () => "PERSON $&")),
          crlf(TEXT.replace("five", "5")),
          "\ufeff1\r\ntwo\nPERSON $&\r\nfour",
        ],
      );
      assert.doesNotMatch(run.heard, /does not hold|did not write/);
    });

    test("unsaved text stays in the buffer and off the disk", async (t) => {
      const { project, agent, nvim, person } = await startReviewed(t, Agent, { "a.txt": TEXT });
      await person.types("Gohalf a thought");
      const run = await agent.start([read("a.txt"), edit("a.txt", "two", "2"), write("a.txt", TEXT.replace("two", "2").replace("one", "1"))], options);
      await person.accepts();
      await person.accepts();
      assert.equal(await run.finished(), 0);
      const expected = TEXT.replace("two", "2").replace("one", "1");
      assert.equal(project.read("a.txt"), expected);
      await nvim.shows(`${expected}half a thought\n`);
      assert.doesNotMatch(run.heard, /half a thought/);
      await nvim.enter(":w");
      await project.holds("a.txt", `${expected}half a thought\n`);
    });

    test("an edit that does not match exactly is refused with the cause", async (t) => {
      const { project, agent } = await startReviewed(t, Agent, { "a.py": "if a:\n    b('x')\n    c()\n" });
      // Claude Code itself refuses a text that it cannot find, but takes curly quotes for straight ones.
      const [before, cause] = Agent === Claude ? ["b(‘x’)", /no_match/] : ["  b('x')\n  c()", /no_match.*(indent|whitespace)/i];
      const run = await agent.run([read("a.py"), edit("a.py", before, "  d()")], options);
      assert.match(run.results.at(-1), cause);
      assert.equal(project.read("a.py"), "if a:\n    b('x')\n    c()\n");
    });

    test("with no editor the agent's own mode decides, and the edit can be undone", async (t) => {
      const project = new Project(t, { "a.txt": TEXT });
      const agent = new Agent(project);
      agent.setup();
      await agent.run([read("a.txt"), edit("a.txt", "two", "2")], options);
      assert.equal(project.read("a.txt"), TEXT.replace("two", "2"));
      assert.match(project.run(redline, ["undo", "--list"]), /Changed a\.txt \(.*not reviewed\)/);
      if (Agent !== Opencode) await agent.run([read("a.txt"), edit("a.txt", "six", "6")], { ...options, ask: true });
      project.run(redline, ["undo", "--yes"]);
      assert.equal(project.read("a.txt"), TEXT);
    });

    test("Ctrl-C in a headless run withdraws the proposal", async (t) => {
      const { project, agent, nvim } = await startReviewed(t, Agent, { "a.txt": TEXT });
      const run = await agent.start([read("a.txt"), edit("a.txt", "two", "2")], options);
      await openReview(nvim);
      run.interrupt();
      await nvim.shows("Withdrawn");
      await run.finished();
      assert.equal(project.read("a.txt"), TEXT);
    });

    if (!options.model) test("Escape withdraws the proposal, and the next edit needs no second answer in the agent", async (t) => {
      const { project, agent, nvim, person } = await startReviewed(t, Agent, { "a.txt": TEXT });
      const run = await agent.open([read("a.txt"), edit("a.txt", "two", "2")], { ask: Agent === Claude || Agent === Gemini });
      await run.prompt("First job");
      await openReview(nvim);
      await run.interrupt();
      await nvim.shows("Withdrawn");
      await nvim.enter(":q");
      await nvim.hides(IN_REVIEW);
      run.add(edit("a.txt", "six", "6"), "That is all.");
      await run.prompt("Second job");
      await person.accepts();
      await run.terminal.shows("That is all.");
      assert.equal(project.read("a.txt"), TEXT.replace("six", "6"));
    });

    test("plan mode grants nothing", async (t) => {
      const { project, agent, nvim, person } = await startReviewed(t, Agent, { "a.txt": TEXT });
      const run = await agent.start([read("a.txt"), edit("a.txt", "two", "2")], { ...options, plan: true });
      // Codex does not tell its hook that the sandbox is read-only.
      if (Agent === Codex) await person.accepts(":%s/2/II/");
      await run.finished();
      assert.equal(project.read("a.txt"), TEXT);
      if (Agent === Codex) await nvim.shows(/not\W+writ/);
      if (Agent === Codex) await project.keeps("+II");
      else assert.doesNotMatch(nvim.screen(), /review/i);
    });
  });
}

for (const Agent of AGENTS) {
  test(`${Agent.id}: an error that comes late goes with the next prompt`, async (t) => {
    const { agent, nvim, person } = await startReviewed(t, Agent, { "a.txt": TEXT });
    const run = await agent.open([read("a.txt"), edit("a.txt", "two", "2"), "All done."]);
    await run.prompt("First job");
    await person.accepts();
    await run.terminal.shows("All done.");
    await nvim.enter(":lua vim.diagnostic.set(vim.api.nvim_create_namespace('linter'), 0, { { lnum = 1, col = 0, message = 'Late' } })");
    await nvim.shows("E 2");
    await run.prompt("Second job");
    await run.hears(/Second job[^]*a\.txt:2: Late/);
  });
}

test("claude: a deleted line goes with its line break, and the end of a line without", async (t) => {
  const { project, agent, person } = await startReviewed(t, Claude, { "a.txt": "one\ntwo\nx = 1 # note\ny\n" });
  const run = await agent.start([read("a.txt"), edit("a.txt", "two", ""), edit("a.txt", " # note", "")]);
  await person.accepts();
  await person.accepts();
  await run.finished();
  assert.equal(project.read("a.txt"), "one\nx = 1\ny\n");
});

test("codex: a patch through the shell is reviewed, in the folder that it runs in", async (t) => {
  const { project, agent, person } = await startReviewed(t, Codex, { "sub/a.txt": TEXT, "a.txt": TEXT });
  const patch = "*** Begin Patch\n*** Update File: a.txt\n@@\n-two\n+MODEL\n*** End Patch";
  const run = await agent.start([shell(`cd sub && apply_patch <<'EOF'\n${patch}\nEOF\n`)]);
  await person.accepts(":%s/MODEL/PERSON/");
  await run.finished();
  assert.deepEqual([project.read("sub/a.txt"), project.read("a.txt")], [TEXT.replace("two", "PERSON"), TEXT]);
  assert.match(run.heard, /\+PERSON/);
  assert.deepEqual(JSON.parse(project.run(redline, ["changes", "--json"])).files, []);
});

test("codex: a rejection that comes after its script has given up goes with the next prompt", async (t) => {
  const { agent, person } = await startReviewed(t, Codex, { "a.txt": TEXT });
  const run = await agent.open([edit("a.txt", "two", "2"), "I will not wait."]);
  await run.prompt("First job");
  await run.terminal.shows("I will not wait.");
  await person.rejects("Two is a word.");
  await run.prompt("Second job");
  await run.hears(/Second job[^]*Two is a word/);
});

test("opencode: edits that come at once to adjacent lines all land", async (t) => {
  const { project, agent, nvim } = await startReviewed(t, Opencode, { "a.txt": TEXT });
  const run = await agent.start([read("a.txt"), [edit("a.txt", "two", "2"), edit("a.txt", "three", "3"), edit("a.txt", "four", "4")]]);
  const waiting = () => Number(project.run(redline, ["doctor"]).match(/(\d+) proposals? waiting/)[1]);
  await until("three proposals", () => waiting() === 3);
  // The first and the last line are not adjacent, so their edits may share a review.
  for (let left = 3; left > 0; left = waiting()) {
    await nvim.enter(":Redline");
    await nvim.shows(IN_REVIEW);
    nvim.type("\\a");
    await until("the verdict", () => waiting() < left);
    await nvim.hides(IN_REVIEW);
  }
  await run.finished();
  assert.equal(project.read("a.txt"), TEXT.replace("two\nthree\nfour", "2\n3\n4"));
  assert.doesNotMatch(run.heard, /does not hold|did not write/);
});

const DENY_RULES = [
  [Claude, { permissions: { deny: ["Edit(a.txt)"] } }],
  [Opencode, { permission: { edit: { "*": "allow", "a.txt": "deny" } } }],
];
for (const [Agent, settings] of DENY_RULES) {
  test(`${Agent.id}: an acceptance does not pass a deny rule`, async (t) => {
    const { project, agent, nvim, person } = await startReviewed(t, Agent, { "a.txt": TEXT }, { settings });
    const run = await agent.start([read("a.txt"), edit("a.txt", "two", "2"), shell("true")]);
    // Claude Code looks at its rules before the hook, and opencode after.
    if (Agent === Opencode) await person.accepts();
    await run.finished();
    assert.equal(project.read("a.txt"), TEXT);
    if (Agent === Opencode) await nvim.shows(/not\W+writ/);
  });
}

test("claude: a file outside the project is not granted", async (t) => {
  const { project, agent } = await startReviewed(t, Claude, { "a.txt": TEXT });
  const run = await agent.run([write("../outside.txt", "x\n")], { ask: true });
  assert.match(run.results[0], /permission/i);
  assert.throws(() => project.read("../outside.txt"), /ENOENT/);
});

test("gemini: a plan with a bare name goes to the folder of plans, unreviewed", async (t) => {
  const { project, agent } = await startReviewed(t, Gemini, { "a.txt": TEXT });
  const run = await agent.run([raw("write_file", { file_path: "plan.md", content: "# Plan\n" })], { plan: true });
  assert.match(run.results[0], /created.*plans\/plan\.md/);
  assert.ok(!project.list().includes("plan.md"));
});

for (const [Agent, options] of VARIANTS.filter(([, { model }]) => model)) {
  test(`${Agent.id}: a patch that edits, moves and deletes is adjusted, written and undone`, async (t) => {
    const files = { "a.txt": TEXT, "gone.txt": "gone\n", "moved.txt": "x\ny\nx\ny\n" };
    const { project, agent, person } = await startReviewed(t, Agent, files);
    const sections = "*** Update File: a.txt\n@@\n-two\n+MODEL\n*** Delete File: gone.txt\n*** Update File: moved.txt\n*** Move to: new/place.txt\n@@\n y\n x\n-y\n+z\n";
    const patch = `*** Begin Patch\n${sections}*** End Patch\n`;
    const run = await agent.start([raw("apply_patch", Agent === Codex ? patch : { patchText: patch })], options);
    await person.accepts(":%s/MODEL/PERSON/");
    assert.equal(await run.finished(), 0);
    const texts = () => project.list().filter((name) => name.endsWith(".txt")).map((name) => [name, project.read(name)]);
    assert.deepEqual(texts(), [["a.txt", TEXT.replace("two", "PERSON")], ["new/place.txt", "x\ny\nx\nz\n"]]);
    project.run(redline, ["undo", "--yes"]);
    assert.deepEqual(texts(), Object.entries(files));
  });
}
