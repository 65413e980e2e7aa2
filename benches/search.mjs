// A folder search beside ripgrep, from the command line and in the replace panel.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";

import { env, layOut, Lsp, read, root, timed } from "./clients.mjs";
import * as corpus from "./corpus.mjs";
import { median, ms, race, rounded, table } from "./timing.mjs";

const FILES = 30_000;
const RIPGREP = "rg --hidden --glob '!.git'";
let isLaidOut = false;

async function project() {
  if (isLaidOut) return;
  layOut(corpus.project(FILES));
  isLaidOut = true;
  // A search does not rely on the stamp of a file that has only just been written.
  await sleep(3000);
}

/** The panel, in an editor that takes every edit at once. */
class Panel {
  #server = new Lsp();
  #version = 1;

  /** @param {string} search */
  constructor(search) {
    this.uri = this.#server.command("redline.panel", [{ selection: search }]).uri;
    this.text = fs.readFileSync(fileURLToPath(this.uri), "utf8");
    this.#server.send({ method: "textDocument/didOpen", params: { textDocument: { uri: this.uri, languageId: "diff", version: 1, text: this.text } } });
  }

  /** @param {string} text */
  #change(text) {
    this.text = text;
    const params = { textDocument: { uri: this.uri, version: ++this.#version }, contentChanges: [{ text }] };
    this.#server.send({ method: "textDocument/didChange", params });
  }

  /** @param {string} letters */
  type(letters) {
    this.#change(this.text.replace("\n", `${letters}\n`));
  }

  /** Takes the server's edits until the list is complete, and gives the number of its matches. */
  list() {
    this.until((text) => !text.includes("# Searching"));
    return Number(/^# ([\d,]+) match/m.exec(this.text)?.[1].replaceAll(",", ""));
  }

  /** Takes the server's edits until one leaves a text that `holds`. @param {(text: string) => boolean} holds */
  until(holds) {
    for (;;) {
      const { id, method, params } = this.#server.receive();
      if (method !== "workspace/applyEdit") continue;
      const [{ textDocument, edits }] = params.edit.documentChanges;
      if (textDocument.version !== this.#version) {
        this.#server.send({ id, result: { applied: false } });
        continue;
      }
      const lines = this.text.split(/(?<=\n)/);
      const offset = (/** @type {any} */ { line, character }) => lines.slice(0, line).join("").length + character;
      let text = this.text;
      for (const { range, newText } of edits.toReversed()) text = text.slice(0, offset(range.start)) + newText + text.slice(offset(range.end));
      this.#change(text);
      this.#server.send({ id, result: { applied: true } });
      if (holds(text)) return;
    }
  }

  /** The milliseconds for which the server's threads have run. */
  processorTime() {
    const ticks = fs.readFileSync(`/proc/${this.#server.child.pid}/stat`, "utf8").split(" ").slice(13, 15);
    return 10 * (Number(ticks[0]) + Number(ticks[1]));
  }

  stop() {
    this.#server.stop();
  }
}

/** @param {string} ours The options of `sub`. @param {string} theirs @param {string} pattern @param {number} count */
async function findingLittle(ours, theirs, pattern, count) {
  await project();
  const found = (/** @type {RegExp} */ line) => () => assert.equal(read("../found").match(line)?.length, count);
  const times = await race(
    {
      sub: { run: () => timed(`"$0" sub --dry-run ${ours} "$1" bench_new >../found 2>/dev/null`, pattern), check: found(/^\+bench_new/gm) },
      ripgrep: { run: () => timed(`${RIPGREP} ${theirs} "$1" . >../found`, pattern), check: found(/:bench_old/g) },
    },
    21,
  );
  return [ms(times.sub), ms(times.ripgrep), `${rounded(times.ripgrep / times.sub)}x`];
}

/** Processor time is compared, as the panel waits for a pause in typing before it writes a list. */
async function oneMoreLetter() {
  await project();
  const [ours, theirs, waits] = [[], [], []];
  for (let round = 10; round < 21; round++) {
    const panel = new Panel(`bench_old ${round}9`);
    assert.equal(panel.list(), 111);
    const [before, started] = [panel.processorTime(), performance.now()];
    panel.type("7");
    assert.equal(panel.list(), 11);
    waits.push(performance.now() - started);
    ours.push(panel.processorTime() - before);
    panel.stop();
    const script = `TIMEFORMAT='%U %S'; { time ${RIPGREP} -F 'bench_old ${round}97' . >../found; } 2>&1`;
    const [user, system] = execFileSync("bash", ["-c", script], { cwd: root, env, encoding: "utf8" }).split(" ").map(Number);
    assert.equal(read("../found").match(/\n/g)?.length, 11);
    theirs.push(1000 * (user + system));
  }
  const [own, ripgrep] = [median(ours), median(theirs)];
  return [`${ms(own)}; listed ${ms(median(waits))} after the key`, ms(ripgrep), `${rounded(ripgrep / own)}x`];
}

/** Types a letter that every file has. With `isRetyped`, more is typed as soon as the first matches show.
 * @param {boolean} isRetyped */
async function whileSearching(isRetyped) {
  await project();
  const [firsts, ends, theirs] = [[], [], []];
  for (let round = 0; round < 5; round++) {
    const panel = new Panel("");
    let started = performance.now();
    panel.type("e");
    panel.until((text) => text.includes("\n@@ "));
    firsts.push(performance.now() - started);
    assert.ok(panel.text.includes("# Searching"));
    if (isRetyped) {
      panel.type("nch_old 1234");
      started = performance.now();
    }
    const count = panel.list();
    ends.push(performance.now() - started);
    panel.stop();
    theirs.push(timed(`${RIPGREP} --count-matches -F "$1" . >../found`, isRetyped ? "ench_old 1234" : "e").ownTime);
    assert.equal(count, read("../found").match(/\d+$/gm)?.reduce((sum, found) => sum + Number(found), 0));
  }
  const [first, end, ripgrep] = [firsts, ends, theirs].map(median);
  const own = isRetyped ? ms(end) : `${ms(first)}; complete after ${ms(end)}`;
  return [own, ms(ripgrep), `${rounded(ripgrep / (isRetyped ? end : first))}x`];
}

export async function search() {
  await table(["Work in 30,000 files", "redline", "ripgrep", "Against that"], {
    "search: a literal with 11 matches, `sub --dry-run`": () => findingLittle("", "-F", "bench_old 1234", 11),
    "search: the same in any case": () => findingLittle("-i", "-iF", "Bench_Old 1234", 11),
    "search: a regex with 10 matches": () => findingLittle("-E", "", String.raw`bench_\w+ 1234\d`, 10),
    "search: one more letter in the panel, processor time": oneMoreLetter,
    "search: the panel's first matches of a common letter": () => whileSearching(false),
    "search: a new list, typed while that search runs": () => whileSearching(true),
  });
}
