// A terminal program under a tmux server of its own.

import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

import { until } from "./project.mjs";

let count = 0;

export class Terminal {
  constructor(project, command, { columns = 100, rows = 30 } = {}) {
    const socket = path.join(project.base, `tmux-${++count}`);
    this.tmux = (...args) => project.run("tmux", ["-u", "-S", socket, "-f", "/dev/null", ...args]);
    // The last screen of a program that has ended stays to be read.
    const options = ["set", "-g", "remain-on-exit", "on", ";", "set", "-s", "escape-time", "0", ";"];
    this.tmux(...options, "new-session", "-d", "-x", `${columns}`, "-y", `${rows}`, "env", ...command);
    project.defer(() => this.tmux("kill-server"));
  }

  /** Sends tmux's key names, such as `Enter` or `C-y`. The pause keeps Escape from reading as Alt. */
  async press(...keys) {
    for (const key of keys) {
      this.tmux("send-keys", key);
      await sleep(key === "Escape" ? 150 : 20);
    }
  }

  type(text) {
    this.tmux("send-keys", "-l", "--", text.replace(/;$/, "\\;"));
  }

  /** Types `text` and presses Enter. */
  enter(text) {
    this.type(text);
    return this.press("Enter");
  }

  screen() {
    return this.tmux("capture-pane", "-p");
  }

  /** Waits for a string or a pattern on the screen. */
  shows(wanted) {
    const isThere = (screen) => (typeof wanted === "string" ? screen.includes(wanted) : wanted.test(screen));
    return until(() => `${wanted} on:\n${this.screen()}`, () => isThere(this.screen()));
  }

  /** Waits until `text` has left the screen. */
  hides(text) {
    return until(() => `no ${text} on:\n${this.screen()}`, () => !this.screen().includes(text));
  }

  ended() {
    return until(() => `the end of:\n${this.screen()}`, () => this.tmux("display", "-p", "#{pane_dead}").trim() === "1");
  }
}
