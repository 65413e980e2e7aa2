// What `redline setup` writes and `redline doctor` says, held against the real agents.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import test from "node:test";

import { AGENTS, Claude, Codex, edit, Gemini, Opencode, raw, read, shell } from "./agents/index.mjs";
import { Project, redline, until } from "./support/project.mjs";

const start = (t, Agent, settings) => new Agent(new Project(t, { "a.txt": "one\n" }), { settings });

/**
 * Runs setup from a copy of redline in `folder`, and then puts a script in the copy's place. Gives a function that runs
 * the agent through an edit, and lists the arguments and the event of each hook that ran.
 */
function setUpWithRecorder(agent, folder = "bin") {
  const { project } = agent;
  const [program, log] = [path.join(project.base, folder, "redline"), path.join(project.base, "hooks.log")];
  fs.mkdirSync(path.dirname(program));
  fs.copyFileSync(redline, program);
  project.run(program, ["setup", agent.id, "--yes"]);
  fs.writeFileSync(program, `#!/bin/sh\necho "$* $(grep -o '"hook_event_name":"[^"]*' | cut -d'"' -f4)" >> ${log}\n`);
  return async (options, steps = [read("a.txt"), edit("a.txt", "one", "two"), read("missing.txt")]) => {
    fs.writeFileSync(log, "");
    project.write("a.txt", "one\n");
    await (await agent.start(steps, options)).finished();
    return [...new Set(fs.readFileSync(log, "utf8").split("\n").map((line) => line.trim()).filter(Boolean))].sort();
  };
}

/** Doctor's line for the agent. */
function health({ project, id }, env) {
  const { stdout } = spawnSync(redline, ["doctor"], { cwd: project.root, env: { ...project.env, ...env }, encoding: "utf8" });
  return stdout.match(new RegExp(`^ +(?:PROBLEM: )?${id}:? +(.*)`, "m"))[1];
}

const EVENTS = {
  claude: ["PostToolUse", "PostToolUseFailure", "PreToolUse", "SessionEnd", "Stop", "UserPromptSubmit"],
  codex: ["PostToolUse", "PreToolUse", "SessionEnd", "Stop", "UserPromptSubmit"],
  gemini: ["--ask BeforeTool", "AfterAgent", "AfterTool", "BeforeAgent", "SessionEnd"],
  opencode: [""],
};

for (const Agent of AGENTS) {
  test(`${Agent.id} runs each hook from an odd path, and none after --remove`, async (t) => {
    const agent = start(t, Agent);
    const hooksRun = setUpWithRecorder(agent, `it's "a" $HOME \${HOME} $GEMINI_CWD \`é\` \\n`);
    assert.deepEqual(await hooksRun(), EVENTS[agent.id].map((event) => `hook ${agent.id} ${event}`.trim()));
    if (Agent !== Codex) assert.equal(health(agent), "set up");
    agent.setup("--remove");
    assert.deepEqual(await hooksRun(), []);
  });
}

for (const [Agent, says, { settings, files = {}, home = {}, env }] of [
  [Claude, "disableAllHooks", { settings: { disableAllHooks: true } }],
  [Claude, "settings.local.json", { files: { ".claude/settings.local.json": '{"disableAllHooks": true}' } }],
  [Claude, "CLAUDE_CODE_SIMPLE", { env: { CLAUDE_CODE_SIMPLE: "1" } }],
  [Claude, "CLAUDE_CODE_SAFE_MODE", { env: { CLAUDE_CODE_SAFE_MODE: "1" } }],
  [Codex, "features.hooks", { settings: { features: { hooks: false } } }],
  [Codex, "project/.codex/config.toml", { files: { ".codex/config.toml": "features.hooks = false\n" } }],
  [Gemini, "hooksConfig.enabled", { settings: { hooksConfig: { enabled: false } } }],
  [Gemini, "hooksConfig.disabled", { settings: { hooksConfig: { disabled: ["redline"] } } }],
  [Gemini, "project/.gemini/settings.json", { files: { ".gemini/settings.json": '{"hooksConfig": {"enabled": false}}' } }],
  [Gemini, "does not trust", { home: { ".gemini/trustedFolders.json": {} } }],
  [Opencode, "OPENCODE_PURE", { env: { OPENCODE_PURE: "1" } }],
]) {
  test(`${Agent.id} runs no hook, and doctor says: ${says}`, async (t) => {
    const agent = start(t, Agent, settings);
    Object.entries(files).forEach(([name, text]) => agent.project.write(name, text));
    Object.entries(home).forEach(([name, content]) => agent.writeHome(name, content));
    assert.deepEqual(await setUpWithRecorder(agent)({ env }), []);
    assert.ok(health(agent, env).includes(says), health(agent, env));
  });
}

for (const isMoved of [false, true]) {
  test(`doctor follows Codex's own trust${isMoved ? " under a linked CODEX_HOME" : ""}`, async (t) => {
    const agent = start(t, Codex);
    const { home } = agent.project;
    if (isMoved) {
      agent.project.env.CODEX_HOME = path.join(home, "link");
      fs.symlinkSync(".codex", agent.project.env.CODEX_HOME);
    }
    const theirs = { PreToolUse: [{ matcher: "Bash", hooks: [{ type: "command", command: "true" }] }] };
    agent.writeHome(".codex/hooks.json", { hooks: theirs });
    const hooksRun = setUpWithRecorder(agent, "bin é");
    const options = { checkHookTrust: true };
    assert.deepEqual(await hooksRun(options), []);
    assert.match(health(agent), /until you trust them/);

    const { terminal } = await agent.open([], { ...options, ready: "Trust all and continue" });
    // Its first screen drops a key that comes too soon, and the choices go round.
    const isChosen = () => /› .*Trust all and continue/.test(terminal.screen());
    await until("the choice to trust", () => terminal.press("Down").then(() => until("it", isChosen, 10).catch(() => false)));
    await terminal.press("Enter");
    await terminal.shows(agent.ready);
    assert.equal(health(agent), "set up");
    assert.equal((await hooksRun(options)).length, EVENTS.codex.length);

    const file = path.join(home, ".codex/hooks.json");
    fs.writeFileSync(file, fs.readFileSync(file, "utf8").replace("2000000", "1000000"));
    const others = EVENTS.codex.filter((event) => event !== "PreToolUse").map((event) => `hook codex ${event}`);
    assert.deepEqual(await hooksRun(options, [edit("a.txt", "one", "two")]), others);
    assert.match(health(agent), /changed since you trusted them/);
  });
}

for (const [what, step, question] of [
  ["a fetch", ({ url }) => raw("web_fetch", { prompt: `Read ${url}/page` }), "Do you want to proceed?"],
  ["an allowed command that redirects", shell("echo two > a.txt"), "Allow execution"],
]) {
  test(`in the mode that setup gives it, Gemini CLI still asks before ${what}`, async (t) => {
    const agent = start(t, Gemini, { tools: { allowed: ["run_shell_command(echo)"] } });
    agent.setup();
    const run = await agent.open([step], { ask: true });
    await run.terminal.shows("auto-accept edits");
    await run.prompt("Go on");
    await run.terminal.shows(question);
    assert.deepEqual([run.results, agent.project.read("a.txt")], [[], "one\n"]);
  });
}
