// Each real agent in mode `after`: it never waits, all that it changes is listed, and it hears the person's feedback.

import assert from "node:assert/strict";
import test from "node:test";

import { AGENTS, edit, Opencode, read, shell } from "./agents/index.mjs";
import { startReviewed } from "./agents/reviewed.mjs";
import * as task from "./agents/task.mjs";
import { Project, redline, until } from "./support/project.mjs";

const changes = (project) => project.run(redline, ["changes"]);
/** How many reverts, rewrites and comments the model has heard of. */
const reactions = ({ heard }) => heard.match(/The person (reverted|changed|deleted|undid)|The reviewer's comment/g)?.length ?? 0;

for (const Agent of AGENTS) {
  test(`${Agent.id}: a whole task lands with no wait, and the feedback on it is heard once`, async (t) => {
    const { project, agent, nvim } = await startReviewed(t, Agent, task.FILES);
    project.run(redline, ["mode", "after"]);
    let done = 0;
    /** Runs a command of redline's server, as a code action does. */
    const person = async (command, argument) => {
      const request = `{ command = "redline.${command}", arguments = { vim.json.decode([[${JSON.stringify(argument)}]]) } }`;
      project.write("../command.lua", `vim.lsp.get_clients({ name = "redline" })[1]:request("workspace/executeCommand", ${request}, function(failure)
        vim.fn.writefile({ failure and failure.message or "${++done}" }, "../done")
      end)`);
      await nvim.enter(":luafile ../command.lua");
      await project.holds("../done", `${done}\n`);
    };
    const run = await agent.start(
      [
        ...task.STEPS,
        async (model) => {
          assert.deepEqual(task.textsIn(project), task.RESULT);
          assert.equal(reactions(model), 0);
          const diff = changes(project);
          for (const { after, content } of task.EDITS) assert.ok((after ?? content).trimEnd().split("\n").some((line) => diff.includes(`\n+${line}\n`)), after);
          assert.ok(diff.includes(`rename from ${task.MOVED.from}\nrename to ${task.MOVED.to}\n`), diff);
          assert.ok(diff.includes(`--- a/${task.DELETED}\n+++ /dev/null\n`), diff);
          await person("revert", { path: "shop/prices.py" });
          return read("README.md");
        },
        async (model) => {
          assert.match(model.heard, /reverted your change to shop\/prices\.py/);
          await person("comment", { path: "shop/config.py", line: 3, text: "Half is too much." });
          return "I have finished.";
        },
        (model) => {
          assert.match(model.heard, /shop\/config\.py:3 .*: Half is too much\./);
          return edit("shop/config.py", 'DISCOUNTS = {"TEN": 10, "HALF": 50}', 'DISCOUNTS = {"TEN": 10}');
        },
      ],
      { shell: true },
    );
    await until("the end of the task", () => run.failure || run.requests.length > task.STEPS.length, 600);
    assert.equal(await run.finished(), 0);
    assert.deepEqual([reactions(run), project.read("shop/prices.py")], [2, task.FILES["shop/prices.py"]]);
    assert.match(changes(project), /^\+DISCOUNTS = \{"TEN": 10\}$/m);

    await person("comment", { path: "shop/cart.py", line: 1, text: "Sort these." });
    const next = await agent.run([shell("true")], { shell: true });
    assert.deepEqual([reactions(next), next.heard.split("Sort these.").length - 1], [1, 1]);
  });
}

test("opencode: edits that come at once are each recorded, with no editor", async (t) => {
  const project = new Project(t, { "a.txt": "one\ntwo\nthree\n" });
  const agent = new Opencode(project);
  agent.setup();
  project.run(redline, ["mode", "after"]);
  const run = await agent.run([read("a.txt"), [edit("a.txt", "one", "1"), edit("a.txt", "absent", "x"), edit("a.txt", "three", "3")]]);
  assert.match(changes(project), /\n-one\n\+1\n two\n-three\n\+3\n/);
  assert.equal(reactions(run), 0);
  project.run(redline, ["undo", "--yes"]);
  assert.equal(project.read("a.txt"), "1\ntwo\nthree\n");
});
