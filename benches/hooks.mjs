// What a hook adds to an agent's tool call, beside a bare process start and one durable write.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";

import { layOut, Lsp, read, root, timed, timedBeside } from "./clients.mjs";
import * as corpus from "./corpus.mjs";
import { bareIo } from "./peers.mjs";
import { ms, race, rounded, table } from "./timing.mjs";

const [OLD, NEW] = ["max_bench_retries = 3", "max_bench_retries = 5"];
const hook = (/** @type {string} */ event) => `"$0" hook claude <${event} >reply`;

/** Plays Claude Code, and with `hasEditor` a person who accepts at once. @param {number} bytes @param {boolean} hasEditor */
async function oneEdit(bytes, hasEditor) {
  const text = `${OLD}\n${corpus.text(bytes)}`;
  const file_path = path.join(root, "file");
  const tool_input = { file_path, old_string: OLD, new_string: NEW };
  const payload = (/** @type {string} */ hook_event_name) =>
    JSON.stringify({ session_id: "bench", cwd: root, hook_event_name, tool_name: "Edit", tool_input, tool_use_id: "call" });
  layOut({ file: text, IO: text, PreToolUse: payload("PreToolUse"), PostToolUse: payload("PostToolUse") });
  const editor = hasEditor ? new Lsp({ redlineReview: true }) : undefined;
  editor?.sync();
  const accept = () => {
    let waiting;
    while (editor && !waiting) waiting = editor.receive().params?.waiting?.[0];
    editor?.command("redline.accept", [waiting.id]);
  };
  const replies = (/** @type {RegExp} */ pattern) => () => assert.match(read("reply"), pattern);
  const newestChange = () => timed(`"$0" undo --list >reply`) && read("reply").split("\n")[0];
  const { start, write, ...times } = await race(
    {
      before: {
        before: () => fs.writeFileSync(file_path, text),
        run: () => timedBeside(hook("PreToolUse"), accept),
        check: replies(hasEditor ? /"allow"/ : /^$/),
      },
      after: {
        before: () => fs.writeFileSync(file_path, text.replace(OLD, NEW)),
        run: () => timed(hook("PostToolUse")),
        check: replies(/^$/),
      },
      other: { run: () => timed(hook("PostToolUse")), check: replies(/^$/) },
      start: { run: () => timed("/bin/true <PreToolUse >reply"), check: replies(/^$/) },
      write: { run: () => bareIo(["IO"]), check: () => assert.ok(read("IO") === text) },
    },
    101,
  );
  assert.match(newestChange(), hasEditor ? /\(Claude Code\)/ : /not reviewed/);
  editor?.stop();
  return [...Object.values(times).map(ms), `${ms(start)} + ${ms(write)}`, `${rounded(Math.max(...Object.values(times)) / (start + write))}x`];
}

export const hooks = () =>
  table(["Work", "Before the edit", "After it", "After any other tool", "Process start + durable write", "Slowest against those"], {
    "hook, 16 KB, no editor": () => oneEdit(16 * corpus.KB, false),
    "hook, 16 KB, accepted at once": () => oneEdit(16 * corpus.KB, true),
    "hook, 1 MB, no editor": () => oneEdit(corpus.MB, false),
    "hook, 1 MB, accepted at once": () => oneEdit(corpus.MB, true),
  });
