// The real agents on the MCP server that `redline setup NAME --mcp` registers.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import test from "node:test";

import { AGENTS, Claude, Codex, Gemini, mcp, Opencode, raw } from "./agents/index.mjs";
import { startReviewed } from "./agents/reviewed.mjs";
import { Project } from "./support/project.mjs";

/** How a user lets each agent call redline's tools unasked. opencode does so by default. */
const ALLOWED = {
  claude: ["--allowedTools", "mcp__redline,EnterWorktree"],
  codex: ["-c", "mcp_servers.redline.default_tools_approval_mode=approve"],
  gemini: ["--allowed-tools", "mcp_redline_search_and_replace,mcp_redline_write_to_file"],
  opencode: [],
};

const search = (file, old, replace) => mcp("search_and_replace", { path: file, search: old, replace });
const allowed = ({ id }, ...args) => ({ args: [...args, ...ALLOWED[id]] });

/** An agent with no editor. With `yes`, the user has an entry of their own that skips the review. */
function start(t, Agent, { yes = false } = {}) {
  const project = new Project(t, { "a.txt": "one\n" });
  const entry = { command: "redline", args: ["mcp", "--yes"] };
  const own = {
    codex: { mcp_servers: { redline: entry } },
    gemini: { mcpServers: { redline: entry } },
    opencode: { mcp: { redline: { command: [entry.command, ...entry.args] } } },
  };
  const agent = new Agent(project, { settings: yes ? own[Agent.id] : {} });
  if (yes && Agent === Claude) {
    const file = path.join(project.home, ".claude.json");
    agent.writeHome(".claude.json", { ...JSON.parse(fs.readFileSync(file)), mcpServers: { redline: entry } });
  }
  agent.setup("--mcp");
  return { project, agent };
}

for (const Agent of AGENTS) {
  test(`${Agent.id} sees the tools at once, and gets little back for a large new file`, async (t) => {
    const { project, agent } = start(t, Agent, { yes: true });
    const content = "a line of the new file\n".repeat(4000);
    const seesTools = ({ tools }) => assert.ok(tools.some((name) => /redline.+write_to_file$/.test(name)), `${tools}`);
    const run = await agent.run([seesTools, mcp("write_to_file", { path: "b.txt", content, line_count: 4000 })], allowed(agent));
    assert.equal(project.read("b.txt"), content);
    assert.match(run.results[0], /applied|b\.txt/);
    assert.ok(run.results[0].length < 300, run.results[0]);
  });

  test(`${Agent.id} hears the person's adjustment and reason`, async (t) => {
    const { project, agent, person } = await startReviewed(t, Agent, { "a.txt": "one\n" });
    agent.setup("--mcp");
    const run = await agent.start([search("a.txt", "one", "MODEL"), search("a.txt", "PERSON", "again")], allowed(agent));
    await person.accepts(":%s/MODEL/PERSON/");
    await run.hears(/-MODEL(\n|\\n)\+PERSON/);
    await person.rejects("Mine reads better.");
    assert.equal(await run.finished(), 0);
    assert.equal(project.read("a.txt"), "PERSON\n");
    assert.match(run.results[1], /rejected[^]*Mine reads better/);
  });
}

for (const Agent of [Claude, Codex, Gemini]) {
  test(`${Agent.id} has no tool pre-approved`, async (t) => {
    const { project, agent } = start(t, Agent, { yes: true });
    const run = await agent.run([search("a.txt", "one", "two")]);
    assert.deepEqual([run.results.length, project.read("a.txt")], [1, "one\n"]);
  });
}

test("a relative path follows Claude Code into a worktree", async (t) => {
  const { project, agent } = start(t, Claude, { yes: true });
  project.run("git", ["add", "."]);
  project.run("git", ["-c", "user.name=Test", "-c", "user.email=test@example.com", "commit", "--quiet", "--message=Start"]);
  await agent.run([search("a.txt", "one", "main"), raw("EnterWorktree", { name: "w" }), search("a.txt", "one", "tree")], allowed(agent));
  assert.deepEqual([project.read("a.txt"), project.read(".claude/worktrees/w/a.txt")], ["main\n", "tree\n"]);
});

for (const [Agent, flag] of [[Claude, "--add-dir"], [Gemini, "--include-directories"]]) {
  test(`${Agent.id} edits in an added folder, and in no other`, async (t) => {
    const { project, agent } = start(t, Agent, { yes: true });
    const files = ["../added/b.txt", "../other/b.txt"];
    files.forEach((file) => project.write(file, "one\n"));
    const run = await agent.run(files.map((file) => search(project.path(file), "one", "two")), allowed(agent, flag, project.path("../added")));
    assert.deepEqual(files.map((file) => project.read(file)), ["two\n", "one\n"]);
    assert.match(run.results[1], /outside_workspace/);
  });
}

for (const [Agent, ...args] of [[Claude], [Codex], [Codex, "-c", "approval_policy=never"]]) {
  test(`headless ${[Agent.id, ...args].join(" ")} hears that no one reviewed, not that someone rejected`, async (t) => {
    const { project, agent } = start(t, Agent);
    const run = await agent.run([search("a.txt", "one", "two")], allowed(agent, ...args));
    assert.match(run.results[0], /no_reviewer.*closed unanswered/);
    assert.doesNotMatch(run.results[0], /reject/);
    assert.equal(project.read("a.txt"), "one\n");
  });
}

for (const [Agent, accept, decline] of [[Claude, ["Down", "Enter"], ["Down", "Right", "Enter"]], [Codex, ["Enter"], ["F6"]]]) {
  test(`${Agent.id}'s prompt shows all that it asks about, in 80 columns`, async (t) => {
    const { project, agent } = start(t, Agent);
    const widest = `${"word ".repeat(13)}ending`;
    const script = [search("a.txt", "one", "1\n2"), search("a.txt", "one", "declined"), search("a.txt", "one", widest), "Finished."];
    const run = await agent.open(script, allowed(agent));
    run.terminal.tmux("resize-window", "-x", "80", "-y", "24");
    await run.prompt("Go on");
    for (const [line, keys] of [["declined", decline], [widest, accept]]) {
      await run.terminal.shows(new RegExp(`Change a.txt:1\\?\\n +-one\\n +\\+${line}\\n`));
      // A person reads before they answer.
      await sleep(1000);
      await run.terminal.press(...keys);
    }
    await run.terminal.shows("Finished.");
    [/cannot show this whole diff/, /The reviewer rejected/, /applied/].forEach((pattern, index) => assert.match(run.results[index], pattern));
    assert.equal(project.read("a.txt"), `${widest}\n`);
  });
}

for (const [Agent, refusal] of [[Codex, /read-only mode/], [Opencode, /unavailable tool/]]) {
  test(`${Agent.id} does not edit through redline where it may only read`, async (t) => {
    const { project, agent } = start(t, Agent, { yes: true });
    const run = await agent.run([mcp("read_file", { path: "a.txt" }), search("a.txt", "one", "two")], { ...allowed(agent), plan: true });
    assert.match(run.results[0], /one/);
    assert.match(run.results[1], refusal);
    assert.equal(project.read("a.txt"), "one\n");
  });
}
