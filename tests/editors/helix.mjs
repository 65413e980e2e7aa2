// The real Helix under tmux, set up as docs/helix.md says.

import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";

import { LOOK_MS, Project, redline, until } from "./support/project.mjs";
import { Terminal } from "./support/terminal.mjs";

const ANSWER = /No proposal is waiting|not supported for any language server/;
const SPACE_MENU = "Open file picker";
const MENU_CHOICE = "7m\x1b[38;5;0m\x1b[48;5;15m";

export class Helix extends Terminal {
  /** How many keys `alt` has pressed. */
  keys = 0;
  /** Whether `review` has opened the proposal on the screen. One that opens by itself takes no key at first. */
  #isAsked = false;

  /** A project whose home folder has had the setup, and nothing else. */
  static project(t, files) {
    const project = new Project(t, files, ["helix"]);
    project.run(redline, ["setup", "helix", "--yes", "--keys"]);
    return project;
  }

  /** Resolves once redline has answered from the buffer of `name`. Only a shell can suspend it. */
  static async open(project, name, { inShell = false } = {}) {
    const helix = new Helix(project, inShell ? ["PS1=$ ", "HISTFILE=", "bash", "--norc"] : ["hx", "--", name], { columns: 140 });
    if (inShell) await helix.enter(`hx ${name}`);
    await helix.isOn(name);
    await project.editorRunning();
    await until("an answer from redline", async () => {
      await helix.press("Escape");
      await until("an empty message line", () => !ANSWER.test(helix.screen()));
      await helix.press("Space", "v");
      await helix.shows(ANSWER);
      return helix.screen().includes("No proposal is waiting");
    });
    return helix;
  }

  /** A project with Helix on the first of `files`, and an agent that waits for each verdict. */
  static async start(t, files, options) {
    const project = Helix.project(t, files);
    const helix = await Helix.open(project, Object.keys(files)[0], options);
    return { project, helix, agent: await project.agent("--wait", "280") };
  }

  /** Waits for `text` in the status line, which names the current buffer. */
  isOn(text) {
    return until(() => `${text} in the status line of:\n${this.screen()}`, () => this.screen().split("\n").at(-3).includes(text));
  }

  /** Selects the next match of the regular expression `pattern`. */
  select(pattern) {
    return this.enter(`/${pattern}`);
  }

  /** Types `text` after `key`, which starts insert mode, and goes back to normal mode. */
  async insert(key, text) {
    await this.press(key);
    await this.isOn("INS");
    this.type(text);
    await this.press("Escape");
    await this.isOn("NOR");
  }

  async change(pattern, text) {
    await this.select(pattern);
    await this.insert("c", text);
  }

  /** Picks the code action whose title holds `title`. */
  async action(title) {
    // The proposal's header has such words too, but only the menu has a row in reverse video.
    const highlighted = () => this.tmux("capture-pane", "-p", "-e").split("\n").find((row) => row.includes(MENU_CHOICE));
    await this.press("Space", "a");
    let row = await until(() => `a menu on:\n${this.screen()}`, highlighted);
    for (const seen = new Set(); !row.includes(title); ) {
      assert.ok(!seen.has(row), `no action ${title} on:\n${this.screen()}`);
      seen.add(row);
      const last = row;
      await this.press("Down");
      row = await until(() => `${title} on:\n${this.screen()}`, () => highlighted() !== last && highlighted());
    }
    await this.press("Enter");
  }

  /** Opens the oldest proposal, once it has been announced. */
  async review(by = "key") {
    await this.shows("To review: ");
    await (by === "key" ? this.press("Space", "v") : this.action("Review proposal"));
    await this.isOn(".diff");
    this.#isAsked = true;
  }

  /** Reviews the proposal of `call`, accepts it as it is, and gives its outcome. */
  async accept(call) {
    await this.review();
    await this.decide("Accept");
    return call;
  }

  async save() {
    await this.enter(":w");
    await this.shows(" written, ");
  }

  /** `:quit` is refused while any buffer has unsaved text. */
  async quit() {
    await this.enter(":quit");
    await this.ended();
  }

  /** Looks at the screen for longer than a held key takes to repeat, then presses Alt and `letter`. */
  async alt(letter, times = 1) {
    this.#isAsked = false;
    await sleep(LOOK_MS);
    this.keys += times;
    this.tmux("send-keys", ...Array(times).fill(`M-${letter}`));
  }

  /** `verdict` is `Accept` or `Reject`. */
  async decide(verdict, by = "key") {
    const isAsked = this.#isAsked;
    this.#isAsked = false;
    if (by !== "key") return this.action(`${verdict} all`);
    if (!isAsked) await sleep(LOOK_MS);
    await this.press("Space");
    await this.shows(SPACE_MENU);
    await this.press(verdict === "Accept" ? "A" : "X");
    // Helix is frozen until the key's commands have run, and would take later keys before the server's messages.
    await this.hides(SPACE_MENU);
    await sleep(300);
  }
}
