// What a hook adds to an agent's tool call, beside a bare process start and one durable write.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";

import { layOut, Lsp, read, root, timed, timedBeside } from "./clients.mjs";
import * as corpus from "./corpus.mjs";
import { bareIo } from "./peers.mjs";
import { ms, race, rounded, table } from "./timing.mjs";

const line = (/** @type {number} */ count) => `max_bench_retries = ${count};`;
const hook = (/** @type {string} */ event) => `"$0" hook claude <${event} >reply`;

/** Plays Claude Code, which edits one line again and again. With `hasEditor`, a person accepts at once.
 * @param {number} bytes @param {boolean} hasEditor @param {"before" | "after"} mode */
async function oneEdit(bytes, hasEditor, mode) {
  let count = 0;
  const rest = corpus.text(bytes);
  const text = `${line(count)}\n${rest}`;
  const file_path = path.join(root, "file");
  const writePayloads = () => {
    const tool_input = { file_path, old_string: line(count), new_string: line(++count) };
    for (const hook_event_name of ["PreToolUse", "PostToolUse"]) {
      const payload = { session_id: "bench", cwd: root, hook_event_name, tool_name: "Edit", tool_input, tool_use_id: "call" };
      fs.writeFileSync(path.join(root, hook_event_name), JSON.stringify(payload));
    }
  };
  layOut({ file: text, IO: text });
  if (mode === "after") timed(`"$0" mode after >reply`);
  const isReviewed = hasEditor && mode === "before";
  const editor = hasEditor ? new Lsp({ redlineReview: true }) : undefined;
  editor?.sync();
  const accept = () => {
    let waiting;
    while (isReviewed && !waiting) waiting = editor?.receive().params?.waiting?.[0];
    if (waiting) editor?.command("redline.accept", [waiting.id]);
  };
  const replies = (/** @type {RegExp} */ pattern) => () => assert.match(read("reply"), pattern);
  const newestChange = () => timed(`"$0" undo --list >reply`) && read("reply").split("\n")[0];
  const { start, write, ...times } = await race(
    {
      before: {
        before: writePayloads,
        run: () => timedBeside(hook("PreToolUse"), accept),
        check: replies(hasEditor || mode === "after" ? /"allow"/ : /^$/),
      },
      after: {
        before: () => fs.writeFileSync(file_path, `${line(count)}\n${rest}`),
        run: () => timed(hook("PostToolUse")),
        check: replies(/^$/),
      },
      other: { run: () => timed(hook("PostToolUse")), check: replies(/^$/) },
      start: { run: () => timed("/bin/true <PreToolUse >reply"), check: replies(/^$/) },
      write: { run: () => bareIo(["IO"]), check: () => assert.ok(read("IO") === text) },
    },
    101,
  );
  assert.match(newestChange(), isReviewed ? /\(Claude Code\)/ : /not reviewed/);
  editor?.stop();
  return [...Object.values(times).map(ms), `${ms(start)} + ${ms(write)}`, `${rounded(Math.max(...Object.values(times)) / (start + write))}x`];
}

export const hooks = () =>
  table(["Work", "Before the edit", "After it", "After any other tool", "Process start + durable write", "Slowest against those"], {
    "hook, 16 KB, no editor": () => oneEdit(16 * corpus.KB, false, "before"),
    "hook, 16 KB, accepted at once": () => oneEdit(16 * corpus.KB, true, "before"),
    "hook, 16 KB, mode after, no editor": () => oneEdit(16 * corpus.KB, false, "after"),
    "hook, 1 MB, no editor": () => oneEdit(corpus.MB, false, "before"),
    "hook, 1 MB, accepted at once": () => oneEdit(corpus.MB, true, "before"),
    "hook, 1 MB, mode after, no editor": () => oneEdit(corpus.MB, false, "after"),
  });
