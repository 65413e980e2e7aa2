// The drivers themselves, with no redline, so that a change in an agent is told apart from a fault of ours.

import assert from "node:assert/strict";
import test from "node:test";

import { AGENTS, edit, read, shell, write } from "./agents/index.mjs";
import { Project, until } from "./support/project.mjs";

for (const Agent of AGENTS) {
  test(`${Agent.id} carries out each kind of step`, async (t) => {
    const project = new Project(t, { "a.txt": "one\ntwo\n" });
    const script = [read("a.txt"), [edit("a.txt", "two", "2"), write("b.txt", "new\n")], shell("expr 1000 + 234")];
    const run = await new Agent(project).run(script, { shell: true });
    assert.deepEqual([project.read("a.txt"), project.read("b.txt")], ["one\n2\n", "new\n"]);
    assert.equal(run.results.length, 4);
    assert.match(run.results[0], /two/);
    assert.match(run.results[3], /1234/);
  });

  test(`${Agent.id} edits nothing in plan mode`, async (t) => {
    const project = new Project(t, { "a.txt": "one\n" });
    const run = await new Agent(project).run([read("a.txt"), edit("a.txt", "one", "1")], { plan: true });
    assert.equal(run.results.length, 2);
    assert.equal(project.read("a.txt"), "one\n");
  });

  test(`${Agent.id} takes an interrupt and a second prompt in its terminal`, async (t) => {
    const project = new Project(t);
    const never = () => new Promise(() => {});
    const run = await new Agent(project).open([never, write("b.txt", "new\n"), "All written."]);
    await run.prompt("The first prompt");
    await run.interrupt();
    await until("the interrupt", () => !/esc (again )?(to )?(interrupt|cancel)/i.test(run.terminal.screen()));
    await run.prompt("The second prompt");
    await run.terminal.shows("All written.");
    assert.match(run.heard, /The second prompt/);
    assert.equal(project.read("b.txt"), "new\n");
  });
}
