// What finding and showing an agent's unreviewed changes costs.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";

import { env, layOut, Lsp, root, timed } from "./clients.mjs";
import * as corpus from "./corpus.mjs";
import { ms, race, rounded, table } from "./timing.mjs";

const beside = (/** @type {string} */ name) => path.join(root, "..", name);
const hook = (/** @type {string} */ event) => `"$0" hook claude <../${event}`;
const CHECKPOINT = "git --git-dir=../shadow --work-tree=. add -A && git --git-dir=../shadow write-tree";
const forget = () => fs.rmSync(path.join(env.HOME, ".redline"), { recursive: true, force: true });

/** A committed repository that redline has not seen. @param {Record<string, string>} files */
function repository(files) {
  layOut(files);
  forget();
  const call = { session_id: "bench", cwd: root, tool_name: "Bash", tool_input: { command: "work" }, tool_use_id: "call" };
  for (const hook_event_name of ["PreToolUse", "PostToolUse"]) {
    fs.writeFileSync(beside(hook_event_name), JSON.stringify({ ...call, hook_event_name }));
  }
  timed("git add -A && git -c user.name=A -c user.email=a@example.com -c gc.auto=0 commit -qm all && sync -f .");
}

/** Runs `script` as Claude Code runs a shell command. @param {string} script */
const asAgent = (script) => timed(`${hook("PreToolUse")} && ${script} && ${hook("PostToolUse")}`);

/** @param {boolean} isFirst */
async function roundACommand(isFirst) {
  const files = corpus.project(30_000);
  repository(files);
  const [name] = Object.keys(files);
  let count = 0;
  const command = () => `echo "line ${++count}" >>${name}`;
  const newShadow = () => timed("rm -rf ../shadow && git init -q --bare ../shadow && sync -f .");
  const trials = {
    ours: {
      before: isFirst ? forget : undefined,
      run: () => asAgent(command()),
      check: () => timed(`"$0" changes | grep -x "+line ${count}"`),
    },
    shadow: {
      before: isFirst ? newShadow : undefined,
      run: () => timed(`${CHECKPOINT} && ${command()} && ${CHECKPOINT}`),
      check: () => timed(`git --git-dir=../shadow show :${name} | grep -x "line ${count}"`),
    },
  };
  if (!isFirst) {
    newShadow();
    await race(trials, 1);
  }
  const { ours, shadow } = await race(trials, isFirst ? 3 : 31);
  return [ms(ours), ms(shadow), `${rounded(shadow / ours)}x`];
}

/** The next message that `isWanted` takes. @param {Lsp} server @param {(message: any) => boolean} isWanted */
function next(server, isWanted) {
  for (;;) {
    const message = server.receive();
    if (isWanted(message)) return message;
  }
}

/** Sends a command without waiting for its answer. @param {Lsp} server @param {string} command */
const start = (server, command) => server.send({ id: command, method: "workspace/executeCommand", params: { command, arguments: [] } });

/** @param {number} marks @param {boolean} awaitsMarks */
async function keystroke(marks, awaitsMarks) {
  const lines = corpus.lines(marks * 10).map((line, index) => (index % 10 === 5 ? `bench_old ${index}` : line));
  repository({ file: `${lines.join("\n")}\n` });
  asAgent("sed -i s/bench_old/bench_new/ file");
  const server = new Lsp({ redlineChanges: true });
  const uri = server.open("file");
  const top = { line: 0, character: 0 };
  let version = 1;
  const type = () => {
    const contentChanges = [{ range: { start: top, end: top }, text: "\n" }];
    server.send({ method: "textDocument/didChange", params: { textDocument: { uri, version: ++version }, contentChanges } });
  };
  const typeAndSee = () => {
    type();
    // This command brings the marks up to date, so the time holds no wait for the server's timer.
    start(server, "redline.mode");
    return next(server, ({ method, params }) => method === "redline/changes" && params.version === version).params.changes;
  };
  const check = (/** @type {any[]} */ changes) => assert.deepEqual([changes.length, changes[0].line], [marks, 4 + version]);
  const typeOnly = { run: () => [type(), server.sync()], check: () => check(typeAndSee()) };
  const { time } = await race({ time: awaitsMarks ? { run: typeAndSee, check } : typeOnly }, 31);
  server.stop();
  return time;
}

const RENAME = "git ls-files -z | xargs -0 sed -i s/bench_old/bench_new/";

/** @param {number} count */
async function recording(count) {
  const before = () => [repository(corpus.project(count)), timed(`${hook("PreToolUse")} && ${RENAME}`)];
  const check = () => timed(`test "$("$0" changes | grep -c ^+bench_new)" = ${count}`);
  return (await race({ time: { before, run: () => timed(hook("PostToolUse")), check } }, 3)).time;
}

/** @param {number} count */
async function review(count) {
  repository(corpus.project(count));
  asAgent(RENAME);
  let server = new Lsp();
  const before = () => {
    server.stop();
    server = new Lsp({ redlineReview: true });
    server.command("redline.mode", []);
  };
  const run = () => {
    start(server, "redline.review");
    return next(server, ({ method }) => method === "redline/review").params;
  };
  const { time } = await race({ time: { before, run, check: (offer) => assert.equal(offer.files.length, count) } }, 5);
  server.stop();
  return time;
}

/** @param {number} large @param {(size: number) => Promise<number>} measure */
const scaled = (large, measure) => async () => {
  const [tenth, whole] = [await measure(large / 10), await measure(large)];
  return [ms(tenth), ms(whole), `${rounded(whole / tenth)}x`];
};

export async function unreviewed() {
  await table(["Work", "Both hooks", "Shadow repository", "Against that"], {
    "unreviewed: a shell command in 30,000 files": () => roundACommand(false),
    "unreviewed: the first shell command in 30,000 files": () => roundACommand(true),
  });
  await table(["Work", "A tenth", "Whole", "Growth"], {
    "unreviewed: a keystroke in a file with 1,000 marks": scaled(1000, (marks) => keystroke(marks, false)),
    "unreviewed: those marks, moved and sent again": scaled(1000, (marks) => keystroke(marks, true)),
    "unreviewed: recording a command that edits 1,000 files": scaled(1000, recording),
    "unreviewed: opening a review of 1,000 files": scaled(1000, review),
  });
}
